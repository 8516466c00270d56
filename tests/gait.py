"""A generated walk, seen from the side, whose true angles are known."""

import numpy as np

from keras_paf import Poses, skeletons

COCO = skeletons.COCO


def walk(frames, rate=30, start=0.0):
    """(frames, 17, 3) of someone 200 pixels tall, at one stride a second."""
    time = start + np.arange(frames) / rate
    hip = 100 + 130 * time + 1j * (200 + 2 * np.sin(4 * np.pi * time))
    joints = {"nose": hip + 10 - 85j}
    for side, lag, depth in (("left", 0, 2), ("right", np.pi, -2)):
        phase = 2 * np.pi * time + lag
        thigh = np.radians(8 + 24 * np.sin(phase))
        knee = np.radians(6 + 55 * np.exp(2.2 * (np.cos(phase + 0.5) - 1)))
        arm = np.radians(-25 * np.sin(phase))
        body = {"hip": hip + depth, "shoulder": hip + depth - 62j}
        body |= {"eye": hip + 7 + depth - 89j, "ear": hip - 2 + depth - 86j}
        for name, parent, length, angle in (
            ("knee", "hip", 50, thigh),
            ("ankle", "knee", 48, thigh - knee),
            ("elbow", "shoulder", 34, arm),
            ("wrist", "elbow", 30, arm + 0.5),
        ):
            body[name] = body[parent] + length * 1j * np.exp(-1j * angle)
        joints |= {f"{side}_{name}": place for name, place in body.items()}
    xy = np.stack([joints[name] for name in COCO.names], axis=1)
    return np.dstack([xy.real, xy.imag, np.full(xy.shape, 0.8)])


def spoil(keypoints, seed, noise=2.0):
    """Noise, a tenth of the joints missing in short runs, swapped legs, and a few spikes."""
    random, keypoints = np.random.default_rng(seed), keypoints.copy()
    frames = len(keypoints)
    keypoints[..., :2] += random.normal(0, noise, (frames, 17, 2))
    for start in random.integers(frames, size=frames // 30):
        run = slice(start, start + random.integers(1, 6))
        keypoints[run, 11:] = keypoints[run, COCO.mirror_order[11:]]
    for start, joint in random.integers([frames, 17], size=(frames * 17 // 30, 2)):
        keypoints[start : start + 3, joint, 2] = 0
    for start, joint in random.integers([frames, 17], size=(frames // 10, 2)):
        keypoints[start, joint, :2] += random.choice([-60, 60], 2)
    return keypoints


def as_poses(keypoints, rate=30):
    return [
        Poses([one], [0.8], COCO, (640, 480), [1], number, number / rate)
        for number, one in enumerate(keypoints)
    ]
