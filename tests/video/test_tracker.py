import numpy as np
import pytest

from keras_paf import InputError, Tracker, skeletons
from tests.helpers import people_at, random_skeleton


def test_identities_survive_crossing_shuffling_and_hiding():
    random, tracker = np.random.default_rng(0), Tracker()
    skeleton, seen = random_skeleton(random), [set(), set(), set()]
    for frame in range(90):
        centres = np.array([[4 * frame, 100], [360 - 4 * frame, 112], [500 + 3 * frame, 100]])
        order = [n for n in random.permutation(3) if not (n == 2 and 40 < frame < 55)]
        poses = people_at(centres[order] + random.normal(0, 1, (len(order), 2)), skeleton)
        for person, identity in zip(order, tracker.update(poses).ids, strict=True):
            seen[person].add(int(identity))
    assert sorted(map(tuple, seen)) == [(1,), (2,), (3,)]


def test_a_long_absence_or_a_leap_is_someone_new():
    tracker, here = Tracker(), people_at([0, 0], skeletons.COCO)
    steps = [(here, 0), (here[:0], 0.5), (here, 3), (people_at([900, 0], skeletons.COCO), 3.04)]
    assert [tracker.update(*step).ids.tolist() for step in steps] == [[1], [], [2], [3]]
    with pytest.raises(InputError, match="forward"):
        tracker.update(here, 1)


def follow(xs, rate, **options):
    tracker, still = Tracker(**options), people_at([0, 0], skeletons.COCO, size=150)
    results = [
        tracker.update(people_at([x, 0], skeletons.COCO, size=150), n / rate)
        for n, x in enumerate(xs)
    ]
    return np.array([poses.keypoints[0, 0, 0] - still.keypoints[0, 0, 0] for poses in results])


@pytest.mark.parametrize("rate", [15, 30, 60])
def test_smoothing_halves_jitter_and_lags_under_a_frame(rate):
    noise = np.random.default_rng(0).normal(0, 1, 200)
    assert np.diff(follow(noise, rate)).std() < 0.5 * np.diff(noise).std()
    walk = np.arange(60) * 150 / rate
    assert 0 < (walk - follow(walk, rate))[-1] < 150 / rate
    assert np.allclose(follow(noise, rate, smooth=False), noise, atol=1e-4)


def test_missing_joints_and_people_with_none():
    tracker, whole = Tracker(), people_at([200, 200], skeletons.COCO)
    partial = whole.keypoints.copy()
    partial[0, :5] = np.nan
    for keypoints in (whole.keypoints, partial, whole.keypoints):
        poses = tracker.update(whole.replace(keypoints=keypoints))
    assert np.allclose(poses.keypoints, whole.keypoints)
    assert poses.ids.tolist() == [1]
    assert tracker.update(whole.replace(keypoints=0 * whole.keypoints)).ids.tolist() == [2]


def test_sides_named_the_other_way_round_keep_the_identity():
    tracker, poses = Tracker(), people_at([200, 200], skeletons.COCO)
    poses.keypoints[:, 1::2, 2] = 0
    renamed = poses.replace(keypoints=poses.keypoints[:, skeletons.COCO.mirror_order])
    assert [tracker.update(one).ids.tolist() for one in (poses, renamed, poses)] == [[1]] * 3


@pytest.mark.parametrize("colours", [(200, 40), (120, 120)])
def test_two_who_meet_unseen_are_told_apart_by_colour_or_else_marked(colours):
    tracker = Tracker(smooth=False)
    for time, centres in (
        (0, [[100, 200], [200, 200]]),
        (0.2, []),
        (0.4, [[150, 130], [150, 270]]),
    ):
        poses, pixels = people_at(centres, skeletons.COCO), np.zeros((400, 400, 3), np.uint8)
        for (left, top, right, bottom), colour in zip(
            poses.boxes.astype(int), colours, strict=False
        ):
            pixels[top:bottom, left:right] = colour
        tracked = tracker.update(poses[::-1] if time else poses, time, pixels)
    if colours[0] == colours[1]:
        assert tracked.segments.tolist() == [1, 1]
    else:
        assert (tracked.ids.tolist(), tracked.segments.tolist()) == ([2, 1], [0, 0])
