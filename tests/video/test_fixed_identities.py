import numpy as np
import pytest

from keras_paf import InputError, Tracker, skeletons
from keras_paf.video.fixed_identities import Chosen, Numbered
from tests.helpers import people_at

RED, BLUE, GREY = (200, 40, 40), (40, 40, 200), (120, 120, 120)


def kept(identities, frames):
    """From each frame's colours by x, each number's x and segment."""
    tracker, random, seen = Tracker(smooth=False), np.random.default_rng(0), []
    offset = people_at([0, 0], skeletons.COCO).keypoints[0, 0, 0]
    for number, colours in enumerate(frames):
        poses = people_at([[x, 100] for x in colours], skeletons.COCO)
        pixels = np.zeros((300, 1400, 3), np.uint8)
        for box, colour in zip(poses.body_boxes.astype(int), colours.values(), strict=True):
            pixels[:, box[0] : box[2]] = colour
        poses = poses.replace(scores=random.random(len(poses)), image_size=(1400, 300))
        poses = identities.keep(tracker.update(poses, number / 10, pixels), tracker.appearances)
        seen.append({pose.id: (round(pose["nose"][0] - offset), pose.segment) for pose in poses})
    return seen


def chosen_xs(frames, follow=(300, 100)):
    return [one[1][0] if one else None for one in kept(Chosen(1, follow), frames)]


def test_the_chosen_one_is_kept_through_hiding_and_taken_up_after_a_long_absence():
    both, other = {100: BLUE, 300: RED}, {100: BLUE}
    frames = [both] * 5 + [other] * 4 + [both] * 2 + [other] * 20 + [other | {700: RED}] * 5
    assert chosen_xs(frames) == [300] * 5 + [None] * 4 + [300] * 2 + [None] * 23 + [700] * 2


@pytest.mark.parametrize(
    "later",
    [
        [{500: RED}] * 30,  # Their double, who was in view beside them.
        [{}] * 15 + [{500: RED}] * 9,  # The same, as a new track.
        [{}] * 3 + [{300: BLUE}] * 30,  # A stranger in their place.
    ],
)
def test_the_identity_passes_to_nobody_else(later):
    assert chosen_xs([{300: RED, 500: RED}] * 3 + later) == [300] * 3 + [None] * len(later)


def test_a_point_waits_for_someone_to_be_there():
    assert chosen_xs([{}, {700: BLUE}, {700: BLUE, 300: RED}]) == [None, None, 300]


@pytest.mark.parametrize(
    ("follow", "cause"),
    [("tallest", "largest"), ((0.5, 0.4), "pixels"), ((5000, 9), "outside"), ((-4, 9), "outside")],
)
def test_a_choice_that_cant_be_met_is_refused(follow, cause):
    with pytest.raises(InputError, match=cause):
        chosen_xs([{}], follow)


def test_the_largest_is_first_in_line():
    poses, tracker = people_at([[0, 0], [300, 0]], skeletons.COCO), Tracker()
    poses.keypoints[1, :, :2] *= 2
    chosen = Chosen(1, "largest").keep(tracker.update(poses), tracker.appearances)
    assert np.array_equal(chosen.keypoints, poses.keypoints[1:])


def test_in_a_cage_a_lost_number_goes_to_the_nearest_newcomer_in_a_new_segment():
    frames = [[100, 500, 900]] * 3 + [[500]] * 2 + [[1100, 500, 250]]
    first, *_, last = kept(Numbered(3, 1), [dict.fromkeys(xs, GREY) for xs in frames])
    after = {100: (250, 1), 500: (500, 0), 900: (1100, 1)}
    assert last == {number: after[x] for number, (x, _) in first.items()}


def test_a_number_goes_to_a_bystander_only_after_the_gap_and_in_a_new_segment():
    seen = kept(Numbered(1, 1), [{300: RED}, {300: RED, 700: BLUE}] + [{700: BLUE}] * 12)
    assert (seen[1], seen[9], seen[-1]) == ({1: (300, 0)}, {}, {1: (700, 1)})
