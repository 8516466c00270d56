"""Ignore regions, from COCO's polygons and run lengths to a mask."""

from typing import Any

import cv2
import numpy as np

from keras_paf.core.errors import InputError
from keras_paf.core.extras import import_extra
from keras_paf.labels.types import FARTHEST, LabelledPhoto
from keras_paf.media.orientation import make_upright


def ignore_mask(photo: LabelledPhoto) -> np.ndarray:
    """A uint8 mask, 255 where ignored, that covers the upright photo at the labels' resolution."""
    width, height = photo.regions_size
    mask = np.zeros((height, width), np.uint8)
    for region in photo.regions:
        if isinstance(region, dict):
            mask |= _decode_runs(region, mask.shape)
            continue
        for outline in region if isinstance(region[0], list) else [region]:
            points = np.array(outline, float).reshape(-1, 2)
            if not (np.abs(points) < FARTHEST).all():
                raise InputError("an outline's coordinates are out of range")
            if len(points):
                cv2.fillPoly(mask, [points.round().astype(np.int32)], 255)
    return make_upright(mask, photo.regions_orientation)


def _decode_runs(rle: dict[str, Any], shape: tuple[int, ...]) -> np.ndarray:
    coco_mask = import_extra("pycocotools.mask")

    if tuple(rle["size"]) != shape:
        raise InputError(f"a crowd's mask is {rle['size']}, but the photo is {list(shape)}")
    if isinstance(rle["counts"], list):
        if min(rle["counts"]) < 0 or sum(rle["counts"]) != np.prod(shape):
            raise InputError("a crowd's run lengths do not add up to the photo")
        rle = coco_mask.frPyObjects(rle, *shape)
    return coco_mask.decode(rle) * np.uint8(255)
