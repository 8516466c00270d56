"""Choosing the input size and the crop from the labels."""

import itertools

import numpy as np

from keras_paf.core import grid
from keras_paf.core.errors import InputError
from keras_paf.core.refiner_description import PATCH, RefinerDescription
from keras_paf.data import Records

SHORT_LIMB_PIXELS = 16  # Two cells.
SIZES = (256, 1024)
CROPS = (192, 384)
PATCHES = (8, 12)
STEP = 32
SAMPLED_PHOTOS = 2000


def choose_size_and_crop(records: Records, size: int | None = None) -> tuple[int, int]:
    """A size at which the shortest kind of limb spans two cells, and a crop that holds a body.

    Photos are never enlarged past their own resolution, which would add time and no detail.
    """
    long_sides, relative = [], []
    for photo, _ in itertools.islice(records.photos(), SAMPLED_PHOTOS):
        keypoints = photo.keypoints(len(records.skeleton))
        long_sides.append(max(photo.size))
        relative.append(
            np.where(keypoints[..., 2:] > 0, keypoints[..., :2], np.nan) / max(photo.size)
        )
    points = np.ma.masked_invalid(np.concatenate(relative))
    starts, ends = records.skeleton.limb_ends.T
    lengths = np.ma.sqrt(((points[:, ends] - points[:, starts]) ** 2).sum(axis=2))
    if not lengths.count():
        raise InputError(f"{records.folder}: no limb has both of its joints labelled")
    if size is None:
        shortest = max(np.ma.median(lengths, axis=0).min(), 1e-6)
        size = _stepped(min(SHORT_LIMB_PIXELS / shortest, np.median(long_sides)), SIZES)
    extent = np.ma.median((points.max(axis=1) - points.min(axis=1)).max(axis=1))
    return size, min(_stepped(1.5 * extent * size, CROPS), size)


def choose_patches(sets: list[Records]) -> tuple[int, int]:
    """A square crop for a refiner, with about as many pixels as a typical body has to give."""
    photos = itertools.chain.from_iterable(records.photos() for records in sets)
    extents = [
        np.ptp(one.keypoints[one.keypoints[:, 2] > 0, :2], axis=0).max()
        for photo, _ in itertools.islice(photos, SAMPLED_PHOTOS)
        for one in photo.labelled
    ]
    side = int(
        np.clip(np.ceil((1 + RefinerDescription.margin) * np.median(extents) / PATCH), *PATCHES)
    )
    return side, side


def _stepped(pixels: float, limits: tuple[int, int]) -> int:
    return grid.round_up(int(np.clip(pixels, *limits)), STEP)
