"""Whether a photo with an EXIF rotation was labelled upright, or as it is stored.

Tools differ, and the size that a file states need not tell: Label Studio's COCO export has the
stored size with upright points.
"""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import numpy as np

from keras_paf.core.errors import InputError
from keras_paf.labels.types import LabelledPhoto
from keras_paf.media.images import Header
from keras_paf.media.orientation import QUARTER_TURNS

type View = Literal["upright", "stored"]

VIEWS = ("upright", "stored")
ASPECT_TOLERANCE = 0.01
SLIP = 0.02  # Of the photo's side. A joint this near beyond the edge shows nothing.


class Views:
    """One tool wrote each label file, so the photos that show their view settle the others.

    Args:
        given: The user's answer.
    """

    def __init__(self, photos: Iterable[tuple[LabelledPhoto, Header]], given: View | None) -> None:
        self._given, self._shown = given, defaultdict[Path | None, set[View]](set)
        for photo, header in photos:
            if view := _shown(photo, header):
                self._shown[photo.label_file].add(view)

    def of(self, photo: LabelledPhoto, header: Header) -> View:
        states_stored = states_stored_size(photo, header)
        states_upright = all(photo.size) and _changes_shape(header) and not states_stored
        if header.orientation == 1 or states_upright:
            return "upright"
        if view := self._given or _shown(photo, header):
            return view
        if len(others := self._shown[photo.label_file]) == 1:
            return min(others)
        if states_stored and (photo.individuals or photo.regions):
            raise InputError(
                "it is rotated by EXIF, and its labels fit it both ways. If your tool showed it "
                "upright, as Label Studio does, pass --labelled-on upright; if not, pass stored"
            )
        return "upright"


def states_stored_size(photo: LabelledPhoto, header: Header) -> bool:
    """Whether the labels give a shape that the photo has only before it is turned."""
    turned = header.height, header.width
    return min(photo.size) > 0 and _changes_shape(header) and same_shape(photo.size, turned)


def same_shape(a: tuple[int, ...], b: tuple[int, ...]) -> bool:
    return abs(a[0] * b[1] / (a[1] * b[0]) - 1) <= ASPECT_TOLERANCE


def _changes_shape(header: Header) -> bool:
    size = header.width, header.height
    return header.orientation in QUARTER_TURNS and not same_shape(size, size[::-1])


def _shown(photo: LabelledPhoto, header: Header) -> View | None:
    """The view that a photo's own labels show, by fitting it alone."""
    if states_stored_size(photo, header):
        if photo.size_was_seen:
            return "stored"
        stored = photo.size
    elif _changes_shape(header) and not all(photo.size):
        stored = header.height, header.width
    else:
        return None
    # A joint that is not labelled is at 0, 0.
    farthest = np.max([[0, 0], *(one.keypoints[:, :2].max(0) for one in photo.individuals)], 0)
    fits_stored, fits_upright = (
        (farthest <= np.multiply(size, 1 + SLIP)).all() for size in (stored, stored[::-1])
    )
    if fits_stored == fits_upright:
        return None
    return "stored" if fits_stored else "upright"
