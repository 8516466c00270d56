import json

import numpy as np
import pandas
import pytest

from keras_paf import InputError, Poses, Skeleton, Tracks, results
from keras_paf.results import swaps
from tests.gait import COCO, as_poses, kick, spin, spoil, stride, walk
from tests.helpers import people_at

ARM = Skeleton(["a", "b", "c"], [(0, 1), (1, 2)])


def angle_error(tracks, truth):
    names = ["left_knee", "right_knee", "left_hip", "right_hip"]
    errors = [tracks.angles()[name] - truth.angles()[name] for name in names]
    return np.sqrt(np.nanmean(np.square(errors)))


@pytest.fixture
def visitors():
    frames = [([[0, 0]], [7]), ([], []), ([[90, 0], [2, 0]], [3, 7])]
    tracked = [
        people_at(centres, COCO).replace(ids=ids, frame=5 + n, time=n / 25, image_size=(99, 99))
        for n, (centres, ids) in enumerate(frames)
    ]
    tracked[0].keypoints[0, 4, 2] = 0
    return tracked


def test_the_array_has_nan_where_someone_is_absent(visitors):
    tracks = Tracks(visitors)
    assert (tracks.ids.tolist(), tracks.frames.tolist()) == ([3, 7], [5, 6, 7])
    assert np.isnan(tracks.keypoints).all((2, 3)).tolist() == [[1, 0], [1, 1], [0, 0]]
    assert np.array_equal(tracks.keypoints[0, 1, 4], [np.nan, np.nan, 0], equal_nan=True)
    assert np.array_equal(tracks.select(3).keypoints[2, 0], visitors[2].keypoints[0])
    assert list(map(results.to_dict, tracks)) == list(map(results.to_dict, visitors))
    table = tracks.to_dataframe()
    assert table[["frame", "id"]].to_numpy().tolist() == [[5, 7], [7, 3], [7, 7]]
    assert table["right_ear_x"].isna().tolist() == [True, False, False]
    assert len(tracks.plot().lines) == 4


def test_angles_of_ones_own_are_plotted(visitors):
    tracks, own = Tracks(visitors), {"trunk": ("nose", "left_hip", "left_knee")}
    plots = tracks.plot(own), tracks.plot(tracks.angles(own)), tracks.plot("trunk", triples=own)
    for axes in plots:
        drawn = sorted(line.get_ydata()[2] for line in axes.lines)
        assert drawn == sorted(tracks.angles(own)["trunk"][2])
    with pytest.raises(InputError, match="as triples="):
        tracks.plot("trunk")
    with pytest.raises(InputError, match="an angle is a name"):
        tracks.plot(own["trunk"])


@pytest.mark.parametrize(
    ("old", "new", "refusal"),
    [
        ('"frame": 7', '"frame": 7.0', None),
        ('"id": 7', '"id": 7.0', None),
        ('"width": 99', '"width": 99.0', None),
        ('"frame": 7', '"frame": 7.5', "frame must be a whole number"),
        ('"id": 7', '"id": 7.5', "id must be a whole number"),
        ('"id": 3', '"id": 7', "frame 7 has identity 7 twice"),
        ('"time": 0.08', '"time": 0.01', "time must go forward"),
    ],
)
def test_results_that_another_program_has_rewritten(visitors, tmp_path, old, new, refusal):
    entries = list(map(results.to_dict, visitors))
    (tmp_path / "a.json").write_text(json.dumps(entries).replace(old, new))
    if refusal:
        with pytest.raises(InputError, match=f"a.json: {refusal}"):
            Tracks.load(tmp_path / "a.json")
    else:
        loaded = map(results.to_dict, Tracks.load(tmp_path / "a.json"))
        assert json.dumps(list(loaded)) == json.dumps(entries)


@pytest.mark.parametrize("ids", [[1], [1, 2]])
def test_pandas_keeps_a_deeplabcut_files_empty_first_frame(tmp_path, ids):
    people = people_at([[0, 0]] * len(ids), COCO).replace(ids=ids, frame=2)
    with results.open_table(tmp_path / "a.csv", "deeplabcut", COCO) as write:
        write(people, "a.mp4")
    table = pandas.read_csv(tmp_path / "a.csv", header=[*range(2 + len(ids))], index_col=0)
    assert table.index.tolist() == [0, 1, 2]
    assert table.to_numpy()[:, 2::3].mean(1).tolist() == [0, 0, 1]


def test_angles_have_three_times_the_room_of_joints(monkeypatch):
    tracks = Tracks(poses.replace(ids=[poses.frame]) for poses in as_poses(walk(3)))
    monkeypatch.setattr(results.formats, "MOST_PADDING", 2)
    assert np.isnan(tracks.flexion()["trunk"]).sum() == 6
    monkeypatch.setattr(results.formats, "MOST_PADDING", 1)
    with pytest.raises(InputError, match="limit of 3 empty"):
        tracks.angles()["left_knee"]


def test_a_long_clip_of_passers_by_is_refused_with_the_way_round(tmp_path):
    one = people_at([[0, 0]], COCO)
    tracked = [one.replace(ids=[n + 1], frame=n, time=n / 25) for n in range(2000)]
    tracks = Tracks(tracked)
    with pytest.raises(InputError, match=r"2000 identities .* select"):
        _ = tracks.keypoints
    assert tracks.select(1, 2).keypoints.shape == (2000, 2, 17, 3)
    with (
        pytest.raises(InputError, match=r"1716 identities .* --max-people"),
        results.open_table(tmp_path / "a.csv", "deeplabcut", COCO) as write,
    ):
        for poses in tracked:
            write(poses, "a.mp4")


@pytest.mark.parametrize("kind", ["json", "jsonl", "indented"])
def test_it_reads_the_products_own_json(visitors, tmp_path, kind):
    path, cleaned = tmp_path / "a", Tracks(visitors).clean()
    with results.open_table(path, kind.replace("indented", "json"), COCO) as write:
        for name in ("in/a.mp4", "in/b.mp4"):
            for poses in cleaned:
                write(poses, name)
    if kind == "indented":
        path.write_text(json.dumps(json.loads(path.read_text()), indent=2), "utf-8-sig")
    loaded = Tracks.load(path, "b.mp4")
    assert np.allclose(loaded.keypoints, cleaned.keypoints, atol=1e-3, equal_nan=True)
    assert (loaded.skeleton, loaded.filled.sum()) == (COCO, 16)
    with pytest.raises(InputError, match=r"both in/a\.mp4 and in/b\.mp4"):
        Tracks.load(path)


def test_angles_are_between_the_limbs_at_a_joint():
    arms = [
        [[10, 0, 1], [0, 0, 1], [x, y, found]]
        for x, y, found in ([-5, 0, 1], [0, -5, 1], [5, 5, 1], [1, 1, 0])
    ]
    tracks = Tracks([Poses(arms, np.ones(4), ARM, ids=[1, 2, 3, 4], time=0)])
    for angles in (tracks.angles()["a-b-c"], tracks.angles({"elbow": ("c", "b", "a")})["elbow"]):
        assert np.allclose(angles, [[180, 90, 45, np.nan]], equal_nan=True)


@pytest.mark.parametrize(("rate", "share"), [(25, 0.36), (30, 1 / 3), (60, 1 / 3)])
def test_cleaning_leaves_about_a_third_of_the_angle_error(rate, share):
    true = walk(10 * rate, rate)
    truth = Tracks(as_poses(true, rate))
    walks = [Tracks(as_poses(spoil(true, seed), rate)) for seed in range(6)]
    assert (
        np.mean([angle_error(one.clean(), truth) / angle_error(one, truth) for one in walks])
        < share
    )


def test_a_clean_walk_is_left_alone_and_does_not_lag():
    true = walk(120)
    cleaned = Tracks(as_poses(true)).clean()
    assert np.abs(cleaned.keypoints[:, 0] - true).mean() < 0.1
    assert not cleaned.filled.any()


@pytest.mark.parametrize("seed", range(60))
def test_a_right_track_comes_out_right(seed):
    random = np.random.default_rng(seed)
    rate, speed = random.choice([10, 15, 25, 30, 60, 120, 240]), random.uniform(0.3, 2.4)
    times = np.arange(3 * rate) / rate
    times = times[random.random(len(times)) >= random.choice([0, 0.1, 0.3])]
    times[times > random.uniform(2, 4)] += 1  # A stall.
    true = [
        stride(speed * times, random.uniform(20, 45)),
        spin(speed * times),
        kick((times - random.uniform(1, 1.5)) / random.uniform(0.2, 0.5)),
    ][seed % 3]
    noise = random.choice([0, 0.5, 1])
    noisy = true + random.normal(0, noise, true.shape) * [1, 1, 0]
    cleaned = Tracks(as_poses(noisy, times=times)).clean()
    assert not cleaned.filled.any()
    assert np.linalg.norm(cleaned.keypoints[:, 0] - true, axis=2).max() < 4 + 5 * noise


@pytest.mark.parametrize("rate", [30, 120, 240, 1000])
@pytest.mark.parametrize("smooth", [False, True])
def test_a_gap_in_a_still_joint_stays_still(rate, smooth):
    true = spin(np.zeros(2 * rate))
    noisy = true + np.random.default_rng(0).normal(0, 1, true.shape) * [1, 1, 0]
    noisy[rate : int(1.28 * rate), 9, 2] = 0
    cleaned = Tracks(as_poses(noisy, rate)).clean(smooth=smooth)
    assert np.abs(cleaned.keypoints[rate : int(1.28 * rate), 0, 9, :2] - true[0, 9, :2]).max() < 3


def test_nothing_is_filled_or_smoothed_across_segments(tmp_path):
    true = spin(np.zeros(40))
    true[20:, :, 0] += 9
    tracked = [one.replace(segments=[one.frame // 20]) for one in as_poses(true)]
    tracked[19] = tracked[19][:0]
    with results.open_table(tmp_path / "a", "jsonl", COCO) as write:
        for poses in tracked:
            write(poses, "a.mp4")
    cleaned = Tracks.load(tmp_path / "a").clean()
    true[19] = np.nan
    assert np.allclose(cleaned.keypoints[:, 0], true, atol=0.01, equal_nan=True)
    assert cleaned.select(1).segments[:, 0].tolist() == [0] * 20 + [1] * 20
    assert cleaned.to_dataframe()["segment"].sum() == 20


@pytest.mark.parametrize("kind", ["csv", "angles"])
def test_every_table_marks_what_was_filled(tmp_path, kind):
    tracked = as_poses(walk(9))
    tracked[2].keypoints[0, 15, 2], tracked[5] = 0, tracked[5][:0]
    cleaned = Tracks(tracked).clean()
    with results.open_table(tmp_path / "a", kind, COCO) as write:
        for poses in cleaned:
            write(poses, "a.mp4")
    for table in (pandas.read_csv(tmp_path / "a"), cleaned.to_dataframe()):
        assert np.flatnonzero(table["filled"]).tolist() == [2, 5]
    assert results.formats.mot_rows(list(cleaned)[5])[0][6] == 0.001


def test_legs_take_turns_even_if_the_leading_one_is_always_called_left():
    true = walk(110)
    named = true.copy()
    behind = true[:, 15, 0] < true[:, 16, 0]
    named[behind, 11:] = true[behind][:, COCO.mirror_order[11:]]
    ankles = Tracks(as_poses(named)).clean().keypoints[:, 0, 15:, 0]
    assert min(np.abs(ankles - true[:, order, 0]).max() for order in ([15, 16], [16, 15])) < 4


def test_a_swap_does_not_reach_into_another_segment():
    offsets = np.r_[[0.3] * 9, -0.3, np.nan, np.nan, -0.3, [0.3] * 9][:, None] + 0j
    seconds = np.full(len(offsets), 1 / 30)
    seconds[[0, 10, 12]] = np.inf
    assert np.flatnonzero(swaps.find_swaps(offsets, seconds)).tolist() == [9, 12]


def test_a_long_clip_is_repaired_across_its_pieces(monkeypatch):
    monkeypatch.setattr(swaps, "CHUNK", 100)
    true = walk(900)
    truth, spoilt = Tracks(as_poses(true)), Tracks(as_poses(spoil(true, 0)))
    assert angle_error(spoilt.clean(), truth) < angle_error(spoilt, truth) / 3


def test_short_gaps_are_filled_and_marked_and_long_ones_are_not():
    true = walk(90)
    tracked = as_poses(true)
    for number in (*range(10, 14), *range(40, 70)):
        tracked[number] = tracked[number][:0]
    tracked[25].keypoints[0, 9, :2] += 80
    cleaned = Tracks(tracked).clean()
    assert np.flatnonzero(cleaned.filled[:, 0, 9]).tolist() == [10, 11, 12, 13, 25]
    assert np.isnan(cleaned.keypoints[40:70]).all()
    assert np.nanmax(np.abs(cleaned.keypoints[:, 0, 9, :2] - true[:, 9, :2])) < 6
    assert np.array_equal(cleaned.clean().filled, cleaned.filled)


def test_poses_that_are_not_a_clip_are_refused(visitors):
    for tracked in ([], [people_at([0, 0], COCO)], visitors[::-1]):
        with pytest.raises(InputError):
            Tracks(tracked)
    assert Tracks(visitors[1:2]).clean().keypoints.shape == (1, 0, 17, 3)
