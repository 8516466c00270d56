import numpy as np
import pytest
from scipy.signal import lfilter

import keras_paf
from keras_paf import InputError, Poses, Skeleton, Tracks
from keras_paf.core.errors import Note
from keras_paf.results.cycles import find_cycles
from keras_paf.video import read_frames
from tests.gait import as_poses, bends, side_on, spin, spoil, stride, walk
from tests.helpers import SHARED, needs_data


def count(name=None, rate=30, **flexions):
    return Tracks(as_poses(side_on(**flexions), rate)).repetitions(name)


@pytest.mark.parametrize("rate", [10, 30, 120])
def test_squats_have_their_times_and_ranges(rate):
    knee = bends([70, 60, 110, 120], rate=rate)
    found = count(rate=rate, knee=knee, hip=1.1 * knee, shoulder=knee)
    assert {(one.id, one.name, one.measure) for one in found} == {(1, "right_knee", "flexion")}
    times = [[one.start, one.turn, one.end] for one in found]
    assert np.allclose(times, np.arange(4)[:, None] * 3 + [1, 2, 3], atol=0.16)
    assert np.allclose(
        [[one.least, one.most] for one in found], [[0, 70], [0, 60], [0, 110], [0, 120]], atol=3.5
    )


def test_curls_are_counted_by_the_elbow_and_sways_are_not():
    elbow = bends([130] * 5)
    assert [one.name for one in count(elbow=elbow, knee=elbow / 8)] == ["right_elbow"] * 5


def test_standing_up_from_a_chair_starts_and_ends_bent():
    found = count("left_knee", knee=90 - bends([90] * 5))
    assert np.allclose([one.turn for one in found], 2 + 3 * np.arange(5))


def test_strides_adjoin_and_the_knees_dip_at_landing_is_none():
    phase = 2 * np.pi * np.arange(271) / 30
    knee = 60 * np.exp(-3 * np.cos(phase) - 3) + 20 * np.exp(8 * np.cos(phase - 0.3) - 8)
    found = count("left_knee", knee=knee)[1:-1]
    assert np.allclose([one.end - one.start for one in found], [1] * 7, atol=0.04)
    assert len(Tracks(as_poses(spoil(walk(300), 0))).clean().repetitions("left_knee")) == 10


@pytest.mark.parametrize("seed", range(12))
def test_noisy_repetitions_at_any_tempo_are_counted(seed):
    random = np.random.default_rng(seed)
    rate, size, number = (
        random.choice([15, 30, 60, 240]),
        random.uniform(15, 130),
        random.integers(3, 12),
    )
    values = np.concatenate(
        [
            bends([size * random.uniform(0.8, 1.2)], *random.uniform([1, 0], [4, 1]), rate)
            for _ in range(number)
        ]
    )
    values += random.normal(0, size / 25, len(values))
    assert len(find_cycles(np.arange(len(values)) / rate, values)[0].turn) == number


@pytest.mark.parametrize(("noise", "memory"), [(3, 0), (15, 0), (8, 0.5), (3, 0.95)])
def test_jitter_has_no_cycles(noise, memory):
    white = np.random.default_rng(0).normal(0, noise, 18_000)
    values = lfilter([np.sqrt(1 - memory**2)], [1, -memory], white)
    assert not any(len(cycles.turn) for cycles in find_cycles(np.arange(18_000) / 30, values) or [])


def test_someone_still_and_a_joint_that_jumps_have_none():
    assert Tracks(as_poses(spoil(stride(np.full(600, 0.1)), 1))).repetitions() == []
    assert count(knee=np.tile(np.repeat([0, 60], 20), 8)) == []
    assert Tracks(poses[:0] for poses in as_poses(walk(9))).repetitions() == []


@pytest.mark.parametrize(("hidden", "expected"), [(6, 3), (27, 2), (45, 2)])
def test_a_long_gap_is_never_spanned(hidden, expected):
    keypoints = side_on(knee=bends([90] * 3))
    keypoints[150 - hidden // 2 : 150 + hidden // 2, 15, 2] = 0
    assert len(Tracks(as_poses(keypoints)).repetitions("left_knee")) == expected


def test_none_spans_two_segments_or_a_cut_end():
    tracked = as_poses(side_on(knee=bends([90] * 4)))[:-50]
    tracks = Tracks(poses.replace(segments=[poses.frame >= 150]) for poses in tracked)
    assert [one.turn for one in tracks.repetitions()] == [2, 8]


def test_from_the_front_it_is_the_plain_angle():
    raised = np.radians(bends([80] * 3))
    keypoints = spin(0 * raised)
    keypoints[:, 9, :2] = keypoints[:, 7, :2] + 30 * np.c_[np.cos(raised), -np.sin(raised)]
    keypoints[:, 7, 1] = keypoints[:, 5, 1] = keypoints[0, 9, 1]
    found = Tracks(as_poses(keypoints)).repetitions()
    assert [(one.name, one.measure) for one in found] == [("left_elbow", "angle")] * 3
    assert np.allclose([[one.least, one.most] for one in found], [100, 180], atol=1)


def test_any_skeleton_any_triple_and_each_individual():
    bee, wag = Skeleton(["head", "thorax", "tail"], [(0, 1), (1, 2)]), np.radians(bends([40] * 4))

    def at(turn):
        return [[-20, 0, 1], [0, 0, 1], [20 * np.cos(turn), 20 * np.sin(turn), 1]]

    tracks = Tracks(
        Poses([at(turn), at(turn * (n < 190) / 2)], [1, 1], bee, None, [7, 3], n, n / 30)
        for n, turn in enumerate(wag)
    )
    assert [(one.id, one.name) for one in tracks.repetitions()] == [(7, "head-thorax-tail")] * 4
    own = {"wag": ("tail", "thorax", "head")}
    found = tracks.repetitions(triples=own, min_range=15)
    assert [(one.id, one.name) for one in found] == [(3, "wag")] * 2 + [(7, "wag")] * 4
    with pytest.raises(InputError, match="they are head-thorax-tail"):
        tracks.repetitions("wag")


def test_the_hidden_side_is_not_taken_for_a_still_one():
    keypoints = side_on(knee=bends([90] * 2))
    keypoints[:, 15, 2] = 0
    with pytest.warns(Note, match="left_knee can't be measured in 100%"):
        assert Tracks(as_poses(keypoints)).repetitions("left_knee") == []


def test_a_plot_numbers_them():
    tracks = Tracks(as_poses(side_on(knee=bends([70, 90]))))
    axes = tracks.plot("left_knee", flexion=True, repetitions=tracks.repetitions())
    assert [text.get_text() for text in axes.texts] == ["1\n0° to 70°", "2\n0° to 90°"]
    assert np.allclose(axes.lines[0].get_ydata(), bends([70, 90]), atol=1e-3)


@needs_data
@pytest.mark.slow
@pytest.mark.parametrize(("way", "knee"), [(1, "right_knee"), (-1, "left_knee")])
def test_real_squats_and_their_mirror_image(way, knee):
    frames = (frame.pixels[:, ::way] for frame in read_frames(SHARED / "video/squats.mp4"))
    found = Tracks(keras_paf.track(frames, smooth=False)).clean().repetitions()
    assert [(one.name, one.measure) for one in found] == [(knee, "flexion")] * 6
    by_mediapipe = [72, 73, 109, 114, 112, 112]
    assert np.allclose([one.most for one in found], by_mediapipe, rtol=0, atol=8)
