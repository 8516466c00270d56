"""Generated movements of someone 200 pixels tall, whose true joints are known."""

import numpy as np

from keras_paf import Poses, skeletons

COCO = skeletons.COCO


def walk(frames, rate=30):
    """(frames, 17, 3), from the side, at one stride a second."""
    return stride(np.arange(frames) / rate)


def stride(time, reach=24):
    """`time` counts strides, and `reach` is the thighs' swing in degrees."""
    hip = 100 + 130 * time + 1j * (200 + 2 * np.sin(4 * np.pi * time))
    joints = {"nose": hip + 10 - 85j}
    for side, lag, depth in (("left", 0, 2), ("right", np.pi, -2)):
        phase = 2 * np.pi * time + lag
        thigh = np.radians(8 + reach * np.sin(phase))
        knee = np.radians(6 + 55 / 24 * reach * np.exp(2.2 * (np.cos(phase + 0.5) - 1)))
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


def spin(turns):
    """On the spot, with the arms out."""
    keypoints = stride(0 * turns)
    widths = np.r_[0, np.outer([3, 8, 22, 50, 78, 13, 15, 16], [1, -1]).ravel()]
    keypoints[..., 0] = 100 + np.outer(np.cos(2 * np.pi * turns), widths)
    return keypoints


def kick(phase):
    """The left shin snaps out and back while `phase` goes from 0 to 1."""
    keypoints = spin(0 * phase)
    bend = np.radians(110 - 105 * np.sin(np.pi * phase.clip(0, 1)) ** 2)
    keypoints[:, 13, :2] = keypoints[:, 11, :2] + (50, 0)
    keypoints[:, 15, :2] = keypoints[:, 13, :2] + 50 * np.c_[np.cos(bend), np.sin(bend)]
    return keypoints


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


def as_poses(keypoints, rate=30, times=None):
    times = np.arange(len(keypoints)) / rate if times is None else times
    return [
        Poses([one], [0.8], COCO, (640, 480), [1], number, time)
        for number, (one, time) in enumerate(zip(keypoints, times, strict=True))
    ]


def side_on(knee=0, hip=0, ankle=0, shoulder=0, elbow=0, trunk=0, skeleton=COCO):
    """(frames, joints, 3) of someone who faces right, from flexions in degrees."""
    knee, hip, ankle, shoulder, elbow, trunk = np.broadcast_arrays(
        *np.atleast_1d(knee, hip, ankle, shoulder, elbow, trunk)
    )

    def limb(length, forwards):
        return length * 1j * np.exp(-1j * np.radians(forwards - trunk))

    body = {"hip": 320 + 240j + 0 * knee}
    for name, parent, length, forwards in (
        ("shoulder", "hip", 62, 180),
        ("ear", "shoulder", 24, 180),
        ("eye", "ear", 9, 110),
        ("nose", "ear", 12, 90),
        ("knee", "hip", 50, hip),
        ("ankle", "knee", 48, hip - knee),
        ("heel", "ankle", 8, hip - knee + ankle - 30),
        ("big_toe", "heel", 26, hip - knee + ankle + 90),
        ("elbow", "shoulder", 34, shoulder),
        ("wrist", "elbow", 30, shoulder + elbow),
    ):
        body[name] = body[parent] + limb(length, forwards)
    xy = np.stack([body[name.split("_", 1)[-1]] for name in skeleton.names], axis=1)
    return np.dstack([xy.real, xy.imag, np.full(xy.shape, 0.8)])


def mirrored(keypoints, skeleton=COCO):
    return keypoints[:, skeleton.mirror_order] * [-1, 1, 1] + [640, 0, 0]


def bends(sizes, seconds=2, rest=1, rate=30):
    """An angle that goes from 0 to each size and back, with a rest before each and at the end."""
    once, still = (
        np.sin(np.pi * np.arange(seconds * rate) / (seconds * rate)) ** 2,
        [0] * round(rest * rate),
    )
    return np.concatenate([np.r_[still, size * once] for size in sizes] + [still, [0]])
