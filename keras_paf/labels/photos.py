"""Finding each label's photo, and bringing the labels into its upright pixels."""

import os
from pathlib import Path, PureWindowsPath

import numpy as np

from keras_paf.core import grid
from keras_paf.core.errors import InputError, abbreviate
from keras_paf.labels.types import Draft, Individual, LabelledPhoto
from keras_paf.labels.views import View, Views, same_shape, states_stored_size
from keras_paf.media import images
from keras_paf.media.orientation import ORIENTATIONS, QUARTER_TURNS

MOST_OVERHANG = 0.1  # Of the photo's side, for at least half of its joints.


def attach_photos(draft: Draft, folder: Path, labelled_on: View | None) -> list[LabelledPhoto]:
    """The draft's photos that can be used. The rest join its problems."""
    found = []
    for photo, path in zip(draft.photos, _locate(draft, folder), strict=True):
        photo.path = path
        with draft.entry(path):
            found.append((photo, images.read_header(path)))
    views = Views(found, labelled_on)
    usable: dict[Path, LabelledPhoto] = {}
    adjusted: dict[str, list[str]] = {}
    for photo, header in found:
        with draft.entry(photo.path):
            if photo.path in usable:
                raise InputError("the labels list it twice; only the first entry is used")
            adjustments = _align(photo, header, views.of(photo, header))
            _require_on_the_photo(photo, len(draft.names))
            for adjustment in adjustments:
                adjusted.setdefault(adjustment, []).append(photo.path.name)
            usable[photo.path] = photo
    draft.notes += [f"{adjustment}: {abbreviate(names)}" for adjustment, names in adjusted.items()]
    return list(usable.values())


def _locate(draft: Draft, folder: Path) -> list[Path]:
    """Labels hold paths of the machine they were made on. Drop as many folders from all of them
    as finds the most photos, so that a missing one never borrows a namesake from elsewhere.
    """
    if draft.located:
        return [photo.path for photo in draft.photos]
    written = [PureWindowsPath(photo.path) for photo in draft.photos]  # It splits at either slash.
    names = [path.relative_to(path.anchor).parts for path in written]

    def without(count: int) -> list[Path]:
        return [folder.joinpath(*(parts[count:] or parts[-1:])) for parts in names]

    depth = max(map(len, names), default=1)
    dropped = max(range(max(depth, 1)), key=lambda count: sum(map(os.path.isfile, without(count))))
    home = folder.resolve()
    last_dropped = {parts[dropped - 1] for parts in names if 0 < dropped < len(parts)}
    for other in sorted(last_dropped - {home.name}):
        if (home.parent / other).is_dir():
            raise InputError(f"it labels the photos of {other}, not those of {folder}")
        draft.notes.append(f"The labels' folder {other} was taken to be {folder}.")
    return without(dropped)


def _align(photo: LabelledPhoto, header: images.Header, view: View) -> list[str]:
    """Move the labels onto the upright photo, and say how."""
    upright = header.width, header.height
    stated = photo.size if all(photo.size) else upright
    size = stated[::-1] if states_stored_size(photo, header) else stated  # Upright, as labelled.
    if min(stated) < 0 or max(stated) > 100 * max(upright):
        raise InputError(f"the labels give it the size {stated[0]}x{stated[1]}")
    if not same_shape(size, upright):
        raise InputError(
            f"it is {upright[0]}x{upright[1]}, but the labels say {stated[0]}x{stated[1]}"
        )
    adjustments, orientation = [], header.orientation if view == "stored" else 1
    if orientation != 1:
        adjustments.append("Labelled before their EXIF rotation, so the labels were turned")
    elif header.orientation != 1:
        adjustments.append("Rotated by EXIF, and taken to be labelled upright")
    if size != upright:
        adjustments.append("Resized since they were labelled, so the labels were scaled")
    if orientation != 1 or size != upright:
        scale = np.divide(upright, size)
        photo.individuals = [_moved(one, orientation, size, scale) for one in photo.individuals]
    photo.size, photo.regions_orientation = upright, orientation
    photo.regions_size = size[::-1] if orientation in QUARTER_TURNS else size
    return adjustments


def _require_on_the_photo(photo: LabelledPhoto, joints: int) -> None:
    keypoints = photo.keypoints(joints)
    xy = keypoints[keypoints[..., 2] > 0, :2]
    outside = (np.abs(xy / photo.size - 0.5) > 0.5 + MOST_OVERHANG).any(1)
    if outside.sum() > len(xy) / 2:
        raise InputError(
            f"it is {photo.size[0]}x{photo.size[1]}, and most of its joints lie far outside; "
            "were the photos resized after they were labelled?"
        )
    if len(xy) > 1 and xy.max() <= 1 and (xy % 1).any():
        raise InputError("its joints all lie within one pixel; are they fractions, not pixels?")


def _moved(
    one: Individual, orientation: int, size: tuple[int, ...], scale: np.ndarray
) -> Individual:
    transposed, *flips = ORIENTATIONS[orientation]

    def move(xy: np.ndarray) -> np.ndarray:
        xy = xy[:, ::-1] if transposed else xy
        return grid.rescale(np.where(flips, np.subtract(size, 1) - xy, xy), scale)

    seen = one.keypoints[:, 2:]
    keypoints = np.hstack([move(one.keypoints[:, :2]) * (seen > 0), seen]).astype(np.float32)
    box = np.sort(move(one.box.reshape(2, 2)), axis=0).ravel()
    return Individual(
        keypoints, box, one.area * scale.prod(), one.crowd, one.head_size * scale.mean()
    )
