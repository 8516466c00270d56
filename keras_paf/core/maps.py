"""A network's maps with their place in the photo, and the averaging of several passes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from keras_paf.core import grid
from keras_paf.core.description import Description

WARP_CHANNELS = 4  # The most that OpenCV's cubic warp takes at once.


@dataclass(frozen=True, eq=False)
class Maps:
    """The last stage's maps for one photo.

    Attributes:
        heatmaps: (rows, columns, joints), and a background channel if the model has one.
        pafs: (rows, columns, 2 * limbs), x then y for each limb.
        scale: Photo pixels to a network pixel, in x and y.
        image_size: The photo's width and height.
    """

    heatmaps: np.ndarray
    pafs: np.ndarray
    scale: np.ndarray
    image_size: tuple[int, int]
    description: Description = field(repr=False)

    @property
    def cell_size(self) -> np.ndarray:
        return self.scale * self.description.stride

    def cells_to_photo(self, mirrored: bool = False) -> np.ndarray:
        """The 3x3 matrix from (column, row, 1) to the photo's (x, y, 1)."""
        matrix = np.diag([*self.cell_size, 1.0])
        matrix[:2, 2] = grid.rescale(0, self.cell_size)
        if mirrored:
            matrix[0] = [0, 0, self.image_size[0] - 1] - matrix[0]
        return matrix


def average(passes: Sequence[Maps], mirrored_passes: Sequence[Maps] = ()) -> Maps:
    """The mean of passes over one photo, on the finest one's cells."""
    finest = max(passes, key=lambda maps: maps.heatmaps.size)
    if len(passes) == 1 and not mirrored_passes:
        return finest
    heatmap_order, paf_order, paf_signs = _mirror_channels(finest.description)
    heatmaps, pafs = np.zeros_like(finest.heatmaps), np.zeros_like(finest.pafs)
    for maps in passes:
        heatmaps += _resample(maps.heatmaps, maps.cells_to_photo(), finest)
        pafs += _resample(maps.pafs, maps.cells_to_photo(), finest)
    for maps in mirrored_passes:
        to_photo = maps.cells_to_photo(mirrored=True)
        heatmaps += _resample(maps.heatmaps[..., heatmap_order], to_photo, finest)
        pafs += _resample(maps.pafs[..., paf_order] * paf_signs, to_photo, finest)
    heatmaps /= len(passes) + len(mirrored_passes)
    pafs /= len(passes) + len(mirrored_passes) * np.abs(paf_signs)
    return replace(finest, heatmaps=heatmaps, pafs=pafs)


def _mirror_channels(description: Description) -> tuple[list[int], list[int], np.ndarray]:
    """Where each channel is in a mirrored pass. A limb with no mirror image has sign 0."""
    skeleton = description.skeleton
    joints = skeleton.mirror_order
    order, signs = [], []
    for start, end in skeleton.limbs:
        limb, sign = skeleton.find_limb(joints[start], joints[end])
        order += [2 * limb, 2 * limb + 1]
        signs += [-sign, sign]
    background = [len(skeleton)] if description.background else []
    return joints + background, order, np.array(signs, np.float32)


def _resample(channels: np.ndarray, to_photo: np.ndarray, onto: Maps) -> np.ndarray:
    matrix = (np.linalg.inv(to_photo) @ onto.cells_to_photo())[:2]
    size, flags = onto.heatmaps.shape[1::-1], cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    parts = (
        channels[..., at : at + WARP_CHANNELS] for at in range(0, channels.shape[2], WARP_CHANNELS)
    )
    return np.dstack(
        [
            cv2.warpAffine(part, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
            for part in parts
        ]
    )
