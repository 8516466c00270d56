import numpy as np
import pandas
import pytest

from keras_paf import InputError, Poses, Skeleton, Tracks, results, skeletons
from tests.gait import COCO, as_poses, mirrored, side_on, spin, spoil, walk
from tests.helpers import people_at

FEET = skeletons.COCO_FEET
RANGES = {
    "knee": (-10, 150),
    "hip": (-30, 140),
    "ankle": (-50, 30),
    "shoulder": (-60, 190),
    "elbow": (-10, 150),
    "trunk": (-100, 200),
}


def flexion(keypoints, skeleton=COCO):
    return Poses(keypoints, [1], skeleton)[0].flexion()


@pytest.mark.parametrize("seed", range(20))
def test_any_pose_gives_its_own_angles_facing_either_way(seed):
    random = np.random.default_rng(seed)
    true = {part: random.uniform(*span) for part, span in RANGES.items()}
    keypoints = side_on(**true, skeleton=FEET)
    for one in (keypoints, mirrored(keypoints, FEET), keypoints * [-1, 1, 1]):
        found = flexion(one, FEET)
        assert len(found) == 11
        assert found == pytest.approx({name: true[name.split("_")[-1]] for name in found}, abs=0.01)


def test_standing_straight_is_zero_and_only_feet_give_an_ankle():
    found = flexion(side_on())
    assert found == pytest.approx(dict.fromkeys(found, 0), abs=1e-3)
    assert "left_ankle" not in found
    with pytest.raises(KeyError, match="they are left_knee"):
        Tracks(as_poses(side_on())).flexion()["left_ankle"]


def test_the_front_and_the_back_give_no_sign():
    for turns in (0, 0.1, 0.5):
        assert np.isnan(list(flexion(spin(np.array([turns]))).values())).all()
    assert np.isnan(Tracks(as_poses(spin(np.zeros(9)))).flexion()["trunk"]).all()


def test_a_part_of_a_body_is_enough():
    curl, legs = side_on(elbow=100), side_on(knee=60)
    curl[:, 11:, 2] = legs[:, :11, 2] = 0
    assert flexion(curl)["right_elbow"] == pytest.approx(100)
    assert flexion(mirrored(legs))["left_knee"] == pytest.approx(60)
    assert np.isnan(flexion(legs)["left_hip"])


def test_the_clip_settles_what_one_frame_cannot():
    keypoints = side_on(knee=np.r_[[50] * 5, [0] * 60], hip=-10)
    keypoints[:, :5, 2] = 0  # With no face, straight legs don't tell.
    assert np.isnan(flexion(keypoints[-1:])["left_hip"])
    assert np.allclose(Tracks(as_poses(keypoints)).flexion()["left_hip"], -10, atol=1e-3)


def test_a_glance_back_turns_nobody_round():
    keypoints = side_on(hip=[20] * 90)
    keypoints[40:50, 0, 0] -= 24
    assert flexion(keypoints[45:46])["left_hip"] == pytest.approx(-20)
    assert np.allclose(Tracks(as_poses(keypoints)).flexion()["left_hip"], 20, atol=1e-3)


@pytest.mark.parametrize("between", [0, 3, 30])
def test_someone_who_turns_round_keeps_their_signs(between):
    true = walk(60)
    there_and_back = np.concatenate([true, spin(np.zeros(between)), mirrored(true)])
    hips = Tracks(as_poses(there_and_back)).flexion()["left_hip"][:, 0]
    thighs = 8 + 24 * np.sin(2 * np.pi * np.arange(60) / 30 + np.array([[0], [np.pi]]))
    assert np.allclose([hips[:54], hips[-54:]], [thighs[0, :54], thighs[1, 6:]], atol=1e-2)


def test_each_segment_has_its_own_facing():
    one = side_on(hip=[20] * 3)
    tracked = as_poses(np.concatenate([one, mirrored(one)]))
    tracks = Tracks(poses.replace(segments=[poses.frame // 3]) for poses in tracked)
    assert np.allclose(tracks.flexion()["left_hip"], 20, atol=1e-3)


def test_a_spoilt_walk_always_faces_forwards():
    assert (Tracks(as_poses(spoil(walk(300), 0))).sightings.facing == 1).all()


def test_an_animal_has_no_flexion():
    bee = people_at([0, 0], Skeleton(["head", "thorax", "tail"], [(0, 1), (1, 2)]))
    with pytest.raises(InputError, match="a person's joints"):
        bee[0].flexion()


def test_tables_have_each_clips_flexion_after_their_other_columns(tmp_path):
    clips = [as_poses(walk(20)), as_poses(mirrored(walk(5)))]
    with results.open_table(tmp_path / "a.csv", "angles", COCO) as write:
        for poses in (*clips[0], *clips[1], Poses(side_on(hip=-15), [1], COCO)):
            write(poses, "same name")
    table = pandas.read_csv(tmp_path / "a.csv")
    hips = [*np.concatenate([Tracks(clip).flexion()["left_hip"][:, 0] for clip in clips]), -15]
    assert np.allclose(table["left_hip_flexion"], hips, atol=1e-3)
    assert np.allclose(Tracks(clips[0]).to_dataframe()["left_hip_flexion"], hips[:20])
    assert list(table)[12:15] == ["filled", "segment", "left_knee_flexion"]
