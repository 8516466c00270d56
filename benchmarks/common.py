"""What the benchmarks share. Run each from the repository's root, as a module."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from keras_paf import labels
from keras_paf.media import images

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("KERAS_PAF_DATA", ROOT.parent / "shared/data"))
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

# The three that users choose between.
SETTINGS = {
    "keras_paf, fast": {"refine": False},
    "keras_paf, default": {},
    "keras_paf, most accurate": {"scales": (0.5, 1, 1.5), "mirror": True},
}


def coco(split="val"):
    return labels.load(DATA / f"coco/{split}.json", DATA / "coco/images")


def three_people(width=640, height=480):
    return cv2.resize(
        images.read(ROOT / "examples/soccer.jpg").pixels,
        (width, height),
        interpolation=cv2.INTER_AREA,
    )


def thirty_people():
    """Ten copies of the three, in a photo that is nearly square."""
    tiles = np.tile(three_people(480, 320), (4, 3, 1))
    tiles[960:, 480:] = 128
    return tiles


def one_person_clip(path, frames=150):
    """H.264 in 1280x720 at 30 frames a second: one player, under a swaying camera, with grain."""
    from keras_paf.video import open_video

    photo, random = images.read(ROOT / "examples/soccer.jpg").pixels, np.random.default_rng(0)
    photo = photo.copy()
    photo[:, : photo.shape[1] * 2 // 3] = photo[:, -1:]  # Paints over the other two.
    grain = random.integers(0, 6, (7, 720, 1280, 3), np.uint8)
    with open_video(path) as write:
        for number in range(frames):
            matrix = cv2.getRotationMatrix2D((0, 0), 3 * np.sin(number / 17), 0.8)
            matrix[:, 2] += [200 * np.sin(number / 30) - 150, 40]
            view = cv2.warpAffine(photo, matrix, (1280, 720), borderMode=cv2.BORDER_REPLICATE)
            write(cv2.add(view, grain[number % 7]), number / 30)
    return path


def race(entries, rounds=12, calls=8):
    """Each entry's median milliseconds. They take turns, so a slow spell hits all."""
    times = {name: [] for name in entries}
    for _ in range(rounds):
        for name, call in entries.items():
            time.sleep(0.05)  # Lets the last entry's threads stop spinning.
            call()
            times[name] += [1000 * seconds(call) for _ in range(calls)]
    return {name: statistics.median(values) for name, values in times.items()}


def seconds(call):
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def run_python(*args):
    done = subprocess.run(
        [sys.executable, *map(str, args)], capture_output=True, text=True, cwd=ROOT
    )
    if done.returncode:
        raise RuntimeError(done.stderr[-2000:])
    return done.stdout


def command(*args):
    return run_python("-m", "keras_paf", *args)


def peak_megabytes(code, *args):
    """The most memory that a new process holds while running `code`. For Linux."""
    report = "print(next(l for l in open('/proc/self/status') if 'VmHWM' in l).split()[1])"
    return (
        int(run_python("-c", f"import sys, keras_paf\n{code}\n{report}", *args).split()[-1]) / 1024
    )


def crowd(pose, count, width=512, height=384):
    """(count, joints, 3): copies of one pose, side by side in rows that fill the image."""
    rows = int(np.ceil(np.sqrt(count / 3)))
    columns = -(-count // rows)
    xy = (
        (pose - pose.min(0))
        / np.ptp(pose, axis=0)
        * [min(width / columns, 110), height / rows]
        * 0.8
    )
    corners = (
        np.array(list(np.ndindex(columns, rows))[:count]) * [width / columns, height / rows] + 5
    )
    return np.dstack([corners[:, None] + xy, np.ones((count, len(pose)))])


def show(title, figures, unit=""):
    print(f"\n{title}")
    for name, value in figures.items():
        print(f"  {name:<58}{value:10.2f} {unit}", flush=True)
