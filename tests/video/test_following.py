import itertools
import time

import cv2
import numpy as np
import pytest

import keras_paf
from keras_paf import InputError, Predictor, Tracks, skeletons
from keras_paf.core.errors import Note
from keras_paf.inference.first_pass import FirstPass
from keras_paf.inference.second_pass import RefinerPass
from keras_paf.media import images
from keras_paf.media.frames import Frame
from keras_paf.video.changes import Cuts
from keras_paf.video.following import FEWEST_LOOKS, Follower
from keras_paf.video.searching import Shot, schedule
from tests.helpers import ROOT, SOCCER, assert_same_people, tiny_network


@pytest.fixture(scope="module")
def scene():
    """Makes a frame with a copy of one player at each x."""
    photo = images.read(SOCCER).pixels
    people = keras_paf.predict(photo)
    left, top, right, bottom = people.body_boxes[people.boxes[:, 2].argmax()].astype(int)
    player = cv2.resize(photo[top:bottom, left:right], (130, 200), interpolation=cv2.INTER_AREA)

    def with_players(*xs, width=640):
        frame = np.full((300, width, 3), player.mean((0, 1)), np.uint8)
        for x in xs:
            frame[50:250, x : x + 130] = player
        return frame

    return with_players


@pytest.fixture
def calls(monkeypatch):
    """Counts the searches and the looks."""
    counted = {"parse": [], "look": []}

    def counting(real):
        def call(*inputs, **options):
            counted[real.__name__].append(1)
            return real(*inputs, **options)

        return call

    monkeypatch.setattr(FirstPass, "parse", counting(FirstPass.parse))
    monkeypatch.setattr(RefinerPass, "look", counting(RefinerPass.look))
    return counted


def track(frames, **options):
    return list(keras_paf.track(frames, smooth=False, **options))


def test_one_person_is_followed_as_well_as_searched_for(scene, calls):
    frames = [scene(100 + 5 * n) for n in range(12)]
    tracked = track(frames)
    assert (len(calls["parse"]), len(calls["look"])) == (2, 12)
    assert all(poses.ids.tolist() == [1] for poses in tracked)
    assert_same_people(tracked[-1], keras_paf.predict(frames[-1]), 8, sure=0.6)


def test_results_do_not_depend_on_the_cores_or_the_pace(scene):
    frames = [scene(100 + 5 * n, *[400] * (n > 3)) for n in range(9)]

    def slowly():
        for frame in frames:
            time.sleep(0.01)
            yield frame

    slow = track(slowly(), threads=1)
    for one, other in zip(slow, track(frames), strict=True):
        assert np.allclose(one.keypoints, other.keypoints, atol=0.01)


def test_a_newcomer_is_found_within_a_fifth_of_a_second(scene):
    tracked = track([scene(50), *[scene(50, 400)] * 6])
    assert [len(poses) for poses in tracked] == [1] * 6 + [2]


def test_someone_who_has_left_is_gone_at_once(scene):
    tracked = track([scene(50, 400)] * 2 + [scene(50)] * 2 + [scene()] * 2)
    assert [len(poses) for poses in tracked] == [2, 2, 1, 1, 0, 0]


def test_a_pose_that_only_the_refiner_believes_in_wears_away(scene, monkeypatch):
    real, searches = FirstPass.parse, itertools.count()

    def blind_after_the_first(*inputs, **options):
        return real(*inputs, **options)[: int(not next(searches))]

    monkeypatch.setattr(FirstPass, "parse", blind_after_the_first)
    counts = [len(poses) for poses in track([scene(100 + n) for n in range(12)], fps=15)]
    assert counts == sorted(counts, reverse=True) and (counts[4], counts[-1]) == (1, 0)


def test_a_pose_does_not_move_to_a_neighbour(scene):
    tracked = track([scene(100, 200)] * 2 + [scene(200)] * 3)
    neighbour = tracked[0][tracked[0].boxes[:, 0].argmax()]
    assert [poses.ids.tolist() for poses in tracked[2:]] == [[neighbour.id]] * 3
    assert np.abs(tracked[-1].boxes[0] - neighbour.box).max() < 15


def test_two_identities_do_not_settle_on_one_body(scene):
    frames = [scene(200, 200 + apart) for apart in (*range(130, 0, -13), 0, 0)]
    tracked = track(frames)
    assert (len(tracked[0]), len(tracked[-2]), len(tracked[-1])) == (2, 1, 1)


@pytest.mark.parametrize(("fps", "step"), [(5, 120), (15, 60), (30, 120)])
def test_fast_motion_is_searched_for(scene, fps, step):
    tracked = track([scene(10 + step * n) for n in range(4)], fps=fps)
    noses = [poses[0]["nose"][0] - step * n for n, poses in enumerate(tracked)]
    assert np.ptp(noses) < 6 and all(len(poses) == 1 for poses in tracked)


@pytest.mark.parametrize("noise", [0, 2])
def test_a_still_picture_gives_one_pose_for_one_look(photo, calls, noise):
    frames = photo + np.random.default_rng(0).normal(0, noise, (15, *photo.shape))
    tracked = track(frames.round().clip(0, 255).astype(np.uint8))
    assert all(np.array_equal(poses.keypoints, tracked[0].keypoints) for poses in tracked)
    assert (len(calls["parse"]), len(calls["look"])) == (1, 3)


def test_a_repeated_frame_amid_movement_gives_the_same_pose(scene):
    tracked = track([scene(100 + 5 * n) for n in (0, 1, 1, 2, 3, 4, 4, 4, 5)])
    same = [np.array_equal(a.keypoints, b.keypoints) for a, b in itertools.pairwise(tracked)]
    assert np.flatnonzero(same).tolist() == [1, 5, 6]


def test_new_looks_at_someone_still_only_jitter(photo, calls):
    tracks = Tracks(track([cv2.add(photo, (12 * (n % 2),) * 3) for n in range(14)]))
    assert len(calls["look"]) >= 3 * 14
    assert np.nanmax([np.ptp(one, axis=0) for one in tracks.angles().values()]) < 20


def test_a_small_or_dim_movement_is_not_taken_for_stillness(scene):
    for light in (1, 0.25):
        tracked = track([np.uint8(light * scene(100 + n)) for n in range(9)], fps=60)
        moved = tracked[-1].keypoints[0, 5:13, 0] - tracked[0].keypoints[0, 5:13, 0]
        assert np.median(moved) == pytest.approx(8, abs=2)


def test_a_cut_is_searched_at_once_and_ends_every_identity(photo):
    crew = cv2.resize(images.read(ROOT / "examples/apollo11_crew.jpg").pixels, photo.shape[1::-1])
    frames = [photo, photo, crew, crew]
    with pytest.warns(Note, match="cut at frame 2"):
        tracked = track(frames)
    assert np.allclose(tracked[2].keypoints, keras_paf.predict(crew).keypoints, atol=0.01)
    assert tracked[2].ids.min() > tracked[1].ids.max()
    with pytest.warns(Note, match="nobody is followed"):
        assert [len(poses) for poses in track(frames, follow="largest")] == [1, 1, 0, 0]
    with pytest.warns(Note, match="new segments"):
        tracks = Tracks(track(frames, max_people=2, refine=False))
    assert (tracks.ids.tolist(), tracks.segments.T.tolist()) == ([1, 2], [[0, 0, 1, 1]] * 2)


def test_a_pan_a_flash_and_a_blank_frame_are_no_cuts(photo):
    cuts, view = Cuts(), photo[:, :440]
    frames = view, photo[:, 70:510], *[view] * 2, cv2.add(view, (70,) * 3), view, 0 * view, view
    assert not any(map(cuts.is_at, frames))
    assert cuts.is_at(view[::-1]) and cuts.is_at(view[::-1, 1:])


def test_a_cut_between_black_bars_is_a_cut(photo):
    crew = images.read(ROOT / "examples/apollo11_crew.jpg").pixels
    cuts, bars = Cuts(), ((0, 0), (220, 220), (0, 0))
    frames = [np.pad(cv2.resize(one, (200, 360)), bars) for one in (photo, photo, crew)]
    assert list(map(cuts.is_at, frames)) == [False, False, True]


def test_searches_fall_by_time_and_at_cuts():
    times, pixels = [0, 0.08, 0.16, 0.2, 0.24, 0.34, 0.38, 0.42], np.zeros((4, 4, 3), np.uint8)
    shots = [Shot(Frame(pixels, 0, at), is_cut=at > 0.4) for at in times]
    assert [shot.frame.time for shot in schedule(shots, 0.2) if shot.is_due] == [0, 0.2, 0.34, 0.42]


def test_only_the_chosen_are_followed(scene, calls):
    tracked = track([scene(30 + n, 250 + 3 * n, 470 + n) for n in range(5)], follow=(300, 150))
    assert len(calls["look"]) == 3 + 4
    assert all(250 < poses[0]["nose"][0] < 380 for poses in tracked)


def test_the_chosen_one_is_taken_up_again_and_no_bystander_before(scene):
    both, bystander = scene(30, 400), scene(400)
    both[:, 300:], bystander[:, 300:] = (one[:, 300:, ::-1] for one in (both, bystander))
    tracked = track([both] * 3 + [bystander] * 20 + [both] * 7, follow=(95, 150), fps=15)
    assert [len(poses) for poses in tracked[:23]] == [1] * 3 + [0] * 20
    assert tracked[-1].ids.tolist() == [1] and tracked[-1][0]["nose"][0] < 200


def test_a_live_crowd_is_refined_only_as_far_as_time_allows(scene, calls):
    crowd = scene(*range(0, 1040, 130), width=1040)
    follower = Follower(Predictor(size=832), budget=1e-6)
    for number in range(3):
        calls["look"].clear()
        frame = Frame(np.roll(crowd, 2 * number, axis=0), number, number / 30)
        poses = follower.people_in(Shot(frame, is_due=not number))
        assert len(poses) == 8 and len(calls["look"]) == FEWEST_LOOKS


def test_every_frame_is_searched_when_asked_or_when_the_refiner_lacks_a_joint(scene):
    frames = [scene(50), scene(50, 400)]
    assert [len(poses) for poses in track(frames, search_every=0)] == [1, 2]
    assert [len(poses) for poses in track(frames, refine=False)] == [1, 2]
    assert not Predictor(tiny_network(skeletons.MPII), refine=True).second_pass.places_every_joint
    with pytest.raises(InputError, match="search_every"):
        track(frames, search_every=-1)
