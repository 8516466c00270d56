"""Video: the rate in a street, and smoothing.

python -m benchmarks.video
"""

import itertools
from collections import deque
from functools import partial

import cv2
import numpy as np

import keras_paf
from benchmarks.common import DATA, crowd, race, seconds, show, three_people
from keras_paf import Poses, Predictor, Tracker
from keras_paf.media.video_reader import read_frames

STREET = DATA / "video/street.avi"


def street():
    """A clip that nothing was tuned on, with about ten people in each frame."""
    options = {
        "default": {},
        "search_every=0": {"search_every": 0},
        "max_people=1": {"max_people": 1},
        "refine=False": {"refine": False},
    }
    count = sum(1 for _ in read_frames(STREET))
    rates = {
        name: count / seconds(partial(deque, keras_paf.track(STREET, **chosen), 0))
        for name, chosen in options.items()
    }
    show("track on street.avi, 1280x720", rates, "frames a second")


def smoothing():
    random, photo, predictor = np.random.default_rng(0), three_people(), Predictor(max_people=1)

    def raw_and_smooth(frames):
        tracker, raw = Tracker(), predictor(frames)
        smooth = [tracker.update(poses) for poses in raw]
        sure = np.all([poses.keypoints[0, :, 2] > 0.3 for poses in raw], axis=0)
        return [
            np.array([poses.keypoints[0, sure, :2] for poses in run])[10:] for run in (raw, smooth)
        ]

    photo[:, :120] = photo[:, 420:] = 128  # Leaves one player.
    noisy = [
        (photo + random.normal(0, 5, photo.shape)).clip(0, 255).astype(np.uint8) for _ in range(100)
    ]
    raw, smooth = raw_and_smooth(noisy)
    figures = {
        "jitter left, as distance from the mean": smooth.std(0).mean() / raw.std(0).mean(),
        "jitter left, as change between frames": np.abs(np.diff(smooth, axis=0)).mean()
        / np.abs(np.diff(raw, axis=0)).mean(),
    }
    step = 7  # Pixels a frame: about 1.3 m/s for this player at 30 frames a second.
    raw, smooth = raw_and_smooth(
        [
            cv2.warpAffine(photo, np.float32([[1, 0, step * n - 100], [0, 1, 0]]), (640, 480))
            for n in range(45)
        ]
    )
    show(
        "Smoothing",
        figures | {"frames of lag at walking speed": (raw - smooth)[..., 0].mean() / step},
    )

    tracker, poses = Tracker(), predictor(photo)
    still = crowd(poses[0].keypoints[:, :2], 10)
    frames = itertools.cycle(
        [
            Poses(still + random.normal(0, 0.1, still.shape), np.ones(10), poses.skeleton)
            for _ in range(50)
        ]
    )
    show("Tracker and smoother", race({"10 people": lambda: tracker.update(next(frames))}), "ms")


if __name__ == "__main__":
    street()
    smoothing()
