"""YOLO-pose: a YAML file, and a text file of fractions for each photo."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from keras_paf import skeletons
from keras_paf.core.errors import InputError, abbreviate, error_context
from keras_paf.core.files import read_yaml
from keras_paf.core.keypoints import rename_joints
from keras_paf.core.skeleton import MAX_JOINTS, Skeleton, checked_names
from keras_paf.labels.types import Draft, Individual, LabelledPhoto, choose_kinds, numbered
from keras_paf.labels.yolo_files import LabelFiles, photos_of_split
from keras_paf.media import images

MOST_OVERHANG = 2  # Fractions pass 1 a little for a joint outside the photo, but pixels pass this.

# By class, its joints' names, or None if it is another kind of subject.
type Classes = dict[int, list[str] | None]


def read(
    config_path: Path,
    given: Path,
    photo_folder: Path,
    skeleton: Skeleton | None,
    split: str | None,
    usual_split: str,
) -> Draft:
    """Read the labels of the photos in `photo_folder`. `given` is the YAML or a label folder."""
    config = read_yaml(config_path)
    joints, values = map(int, config["kpt_shape"])
    if values not in (2, 3) or joints > MAX_JOINTS:
        raise InputError(f"kpt_shape must be [joints, 2 or 3], not {config['kpt_shape']}")
    draft, names_by_class = _start(config, joints, skeleton)
    is_label_folder = given.is_dir() and not given.samefile(config_path.parent)
    files = LabelFiles(given if is_label_folder else None, photo_folder)
    photos = photos_of_split(config, config_path.parent, photo_folder, split, usual_split, draft)
    by_folder = files.by_folder()
    draft.files = [config_path, *(path for paths in by_folder.values() for path in paths)]
    unused, labelled = _unused(files, photo_folder, photos, by_folder)
    if not labelled:
        raise InputError(f"no label file matches a photo in {photo_folder}")
    draft.problems += [f"{path}: {photo_folder} has no photo for it" for path in sorted(unused)]
    doubtful = {folder for folder, paths in by_folder.items() if paths & unused}

    blank = []
    for number, path in enumerate(photos, 1):
        with draft.entry(path):
            size = images.read_header(path)[:2]
            photo = LabelledPhoto(path.relative_to(photo_folder), number, size=size)
            if label_file := files.of(path):
                with error_context(label_file):
                    _add_lines(photo, label_file, draft.names, names_by_class, values)
            elif files.near(path) & doubtful:
                raise InputError("it has no label file, and one of the unmatched ones may be its")
            elif not files.near(path) & by_folder.keys():
                raise InputError("neither it nor any photo of its folder has a label file")
            else:
                blank.append(photo.path)
            draft.photos.append(photo)
    if blank:
        draft.notes.append(f"Taken to show nobody, having no label file: {abbreviate(blank)}")
    return draft


def _unused(
    files: LabelFiles, folder: Path, photos: list[Path], by_folder: dict[Path, set[Path]]
) -> tuple[set[Path], bool]:
    """The label files near these photos that no photo of any split has, and if any is used."""
    used = set()
    for photo in images.find(folder):
        with suppress(InputError):
            used.add(files.of(photo))
    places = {place for photo in photos for place in files.near(photo)}
    nearby = {path for place in places for path in by_folder.get(place, ())}
    return nearby - used, bool(used - {None})


def _start(config: dict[str, Any], joints: int, skeleton: Skeleton | None) -> tuple[Draft, Classes]:
    names, order = config.get("kpt_names") or config.get("node_names"), config.get("flip_idx")
    by_class: Classes = {}
    notes = []
    if isinstance(names, dict):
        stated = config.get("names") or {}
        by_number = stated if isinstance(stated, dict) else dict(enumerate(stated))
        titles = {key: by_number.get(key, key) for key in names}
        chosen = choose_kinds(names, titles, skeleton)
        # Its keys may be the classes' titles.
        numbers = {key: key for key in names} | {title: n for n, title in by_number.items()}
        by_class = {int(numbers[key]): names[key] if key in chosen else None for key in names}
        if others := [titles[key] for key in names if key not in chosen]:
            notes.append(f"Other classes are background: {abbreviate(others)}")
        names = names[chosen[0]]
    coco = skeletons.COCO
    if tuple(names or ()) == coco.names or (not names and order == coco.mirror_order):
        return Draft(coco.names, limbs=list(coco.limbs), notes=notes), by_class
    all_named = not names or len(names) == joints
    all_flipped = not order or sorted(order) == list(range(joints))
    if not (all_named and all_flipped):
        raise InputError(f"kpt_names and flip_idx must each list all {joints} joints")
    # Some tools write a flip_idx that swaps nothing. The names then say more.
    pairs = [(a, b) for a, b in enumerate(order or ()) if a < b] or None
    draft = Draft(
        checked_names(names or numbered(joints)), mirror_pairs=pairs, named=bool(names), notes=notes
    )
    return draft, by_class


def _add_lines(
    photo: LabelledPhoto, path: Path, names: tuple[str, ...], by_class: Classes, values: int
) -> None:
    joints = len(names)
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        if not line.strip():
            continue
        with error_context(f"line {number}"):
            row = np.array(line.split(), float)
            if len(row) != 5 + joints * values:
                raise InputError(f"it has {len(row)} numbers, not {5 + joints * values}")
            if (own_names := by_class.get(row[0], names)) is None:
                continue
            centre, box_size, points = row[1:3], row[3:5], row[5:].reshape(joints, values)
            xy = points[:, :2]
            seen = points[:, 2] if values == 3 else 2 * (xy.any(1) & (xy >= 0).all(1))
            if (np.abs([*row[1:5], *xy[seen > 0].flat]) > MOST_OVERHANG).any():
                raise InputError("its coordinates are not fractions of the photo's sides")
            xywh = [*(centre - box_size / 2) * photo.size, *box_size * photo.size]
            individual = Individual.checked(np.column_stack([xy * photo.size, seen]), joints, xywh)
        if tuple(own_names) != names:
            renamed = rename_joints(individual.keypoints[None], own_names, names)[0]
            individual = individual._replace(keypoints=renamed)
        photo.add(individual)
