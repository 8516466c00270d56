"""YOLO-pose: a YAML file, and a text file of fractions for each photo."""

from pathlib import Path
from typing import Any

import numpy as np

from keras_paf import skeletons
from keras_paf.core.errors import InputError, abbreviate, error_context
from keras_paf.core.files import read_yaml
from keras_paf.core.skeleton import MAX_JOINTS, checked_names
from keras_paf.labels.coco import box_region
from keras_paf.labels.types import Draft, Individual, LabelledPhoto
from keras_paf.media import images

MOST_OVERHANG = 2  # Fractions pass 1 a little for a joint outside the photo, but pixels pass this.


def find_config(folder: Path) -> Path | None:
    """The YAML file with `kpt_shape` in a folder, or up to two above it (from labels/train)."""
    for place in (folder, *folder.absolute().parents[:2]):
        for path in sorted([*place.glob("*.yaml"), *place.glob("*.yml")]):
            if b"kpt_shape" in path.read_bytes():
                return path
    return None


def read(config_path: Path, given: Path, photo_folder: Path) -> Draft:
    """Read the labels of the photos in `photo_folder`. `given` is the YAML or a label folder."""
    config = read_yaml(config_path)
    joints, values = map(int, config["kpt_shape"])
    if values not in (2, 3) or joints > MAX_JOINTS:
        raise InputError(f"kpt_shape must be [joints, 2 or 3], not {config['kpt_shape']}")
    draft = _start(config, joints)
    is_label_folder = given.is_dir() and not given.samefile(config_path.parent)
    label_folder = given if is_label_folder else _beside(photo_folder)
    label_files = set(images.find(label_folder, {".txt"})) - {label_folder / "classes.txt"}
    draft.files = [config_path, *label_files]
    unused, blank = set(label_files), []
    for number, path in enumerate(images.find(photo_folder), 1):
        name = path.relative_to(photo_folder)
        label_file = label_folder / _beside(name).with_suffix(".txt")
        unused.discard(label_file)
        with draft.entry(label_file):
            photo = LabelledPhoto(name, number, size=images.read_header(path)[:2])
            if label_file in label_files:
                _add_lines(photo, label_file, joints, values)
            else:
                blank.append(name)
            draft.photos.append(photo)
    draft.problems += [f"{path}: {photo_folder} has no photo for it" for path in sorted(unused)]
    if len(unused) == len(label_files):
        raise InputError(f"no label file in {label_folder} matches a photo in {photo_folder}")
    if blank:
        draft.notes.append(f"Taken to show nobody, having no label file: {abbreviate(blank)}")
    return draft


def _beside(photos: Path) -> Path:
    """YOLO keeps labels where the photos are, with the last "images" changed to "labels"."""
    parts = list(photos.parts)
    if "images" in parts:
        last = max(at for at, part in enumerate(parts) if part == "images")
        parts[last] = "labels"
    return Path(*parts)


def _start(config: dict[str, Any], joints: int) -> Draft:
    names, order = config.get("kpt_names"), config.get("flip_idx")
    if isinstance(names, dict):  # By class.
        names = next(iter(names.values()))
    coco = skeletons.COCO
    if tuple(names or ()) == coco.names or (not names and order == coco.mirror_order):
        return Draft(coco.names, limbs=list(coco.limbs), sigmas=coco.sigmas)
    all_named = not names or len(names) == joints
    all_flipped = not order or sorted(order) == list(range(joints))
    if not (all_named and all_flipped):
        raise InputError(f"kpt_names and flip_idx must each list all {joints} joints")
    numbered = [f"joint_{joint}" for joint in range(joints)]
    pairs = [(a, b) for a, b in enumerate(order) if a < b] if order else None
    return Draft(checked_names(names or numbered), mirror_pairs=pairs, named=bool(names))


def _add_lines(photo: LabelledPhoto, path: Path, joints: int, values: int) -> None:
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        if not line.strip():
            continue
        with error_context(f"line {number}"):
            row = np.array(line.split(), float)
            if len(row) != 5 + joints * values:
                raise InputError(f"it has {len(row)} numbers, not {5 + joints * values}")
            centre, box_size, points = row[1:3], row[3:5], row[5:].reshape(joints, values)
            xy = points[:, :2]
            seen = points[:, 2] if values == 3 else 2 * (xy.any(1) & (xy >= 0).all(1))
            if (np.abs([*row[1:5], *xy[seen > 0].flat]) > MOST_OVERHANG).any():
                raise InputError("its coordinates are not fractions of the photo's sides")
            xywh = [*(centre - box_size / 2) * photo.size, *box_size * photo.size]
            individual = Individual.checked(np.column_stack([xy * photo.size, seen]), joints, xywh)
        photo.individuals.append(individual)
        if individual.ignored:
            photo.regions.append(box_region(individual))
