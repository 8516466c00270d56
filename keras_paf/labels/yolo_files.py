"""Which photos of a YOLO set are meant, and which text file labels each."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from keras_paf.core.errors import InputError, abbreviate, error_context
from keras_paf.core.files import folded, shared_parts, walk
from keras_paf.labels.types import Draft
from keras_paf.media import images

SPLIT_FOLDERS = {"train": {"train"}, "val": {"val", "valid"}, "test": {"test"}}
NOT_LABELS = ("classes", "readme", *SPLIT_FOLDERS, "valid", "license")


def find_config(folder: Path) -> Path | None:
    """The YAML file with `kpt_shape` in a folder, or up to two above it (from labels/train)."""
    for place in (folder, *folder.absolute().parents[:2]):
        for path in sorted(place.glob("[!.]*")):
            if path.suffix.lower() in (".yaml", ".yml") and b"kpt_shape" in path.read_bytes():
                return path
    return None


def photos_of_split(
    config: dict[str, Any], home: Path, folder: Path, split: str | None, usual: str, draft: Draft
) -> list[Path]:
    """The photos in `folder`, but only those of one split if it holds more.

    Args:
        home: The folder of the YAML file.
        split: The one asked for. Otherwise `usual` is taken, if the folder has any of it.
    """
    photos = images.find(folder)
    for name in [split] if split else [usual, *SPLIT_FOLDERS]:
        belongs, listed = _membership(config, home, name)
        if chosen := list(filter(belongs, photos)):
            if others := len(photos) - len(chosen):
                draft.notes.append(f"Left out {others} photos that are not in the {name} split.")
            lost = [path for path in listed if not path.exists()]
            draft.problems += [
                f"{path}: the {name} split lists it, and it is missing" for path in lost
            ]
            return chosen
    if split:
        raise InputError(f"{folder} has no photo of the {split} split")
    return photos


def _membership(
    config: dict[str, Any], home: Path, split: str
) -> tuple[Callable[[Path], bool], list[Path]]:
    """A test of whether a photo is in a split, and the photos that its list files name."""
    entries = config.get(split) or []
    places, listed = [], []
    for entry in entries if isinstance(entries, list) else [entries]:
        place = _existing(home, str(entry))
        if place.is_file():
            with error_context(place):
                lines = map(str.strip, place.read_text("utf-8-sig").splitlines())
                listed += [_existing(place.parent, line) for line in lines if line]
                if not any(path.exists() for path in listed):  # Or another split would be taken.
                    raise InputError("it lists no photo that exists")
        elif place.is_dir():
            places.append(folded(place))
    keys, names = set(map(folded, listed)), SPLIT_FOLDERS.get(split, {split})

    def belongs(photo: Path) -> bool:
        key = folded(photo)
        if places or keys:
            return key in keys or any(map(key.is_relative_to, places))
        return bool(names.intersection(key.parts[len(shared_parts([key, folded(home)])) :]))

    return belongs, listed


def _existing(home: Path, written: str) -> Path:
    """Paths are often the author's own, or start with a needless "..". Keep as much as exists."""
    parts = [part for part in written.replace("\\", "/").split("/") if part not in ("", ".", "..")]
    tails = [home.joinpath(*parts[start:]) for start in range(len(parts))]
    return next((path for path in [*tails, home / written] if path.exists()), home / written)


class LabelFiles:
    """The text files that may label the photos of a folder, found whatever their letter case."""

    def __init__(self, label_folder: Path | None, photo_folder: Path) -> None:
        self._label_folder, self._photo_folder = label_folder, photo_folder
        beside = [
            path
            for parent in Path(os.path.abspath(photo_folder / "x")).parents  # noqa: PTH100
            if parent.name.lower() == "images"
            for path in parent.parent.glob("[Ll][Aa][Bb][Ee][Ll][Ss]")
        ]
        roots = [*beside[:1], photo_folder, *([label_folder] if label_folder else [])]
        files = [path for root in roots for path in walk(root) if path.suffix.lower() == ".txt"]
        self._by_key: dict[Path, set[Path]] = {}
        for path in files:
            self._by_key.setdefault(folded(path), set()).add(Path(os.path.abspath(path)))  # noqa: PTH100

    def of(self, photo: Path) -> Path | None:
        for place in self._places(photo):
            for stem in (photo.stem, photo.name):
                files = self._by_key.get(folded(place / f"{stem}.txt"), set())
                exact = [path for path in files if path.stem == stem]
                if len(exact or files) > 1:
                    raise InputError(f"several files may label it: {abbreviate(sorted(files))}")
                if files:
                    return (exact or list(files))[0]
        return None

    def near(self, photo: Path) -> set[Path]:
        """The folders, as `by_folder` names them, in which a photo's labels are looked for."""
        return set(map(folded, self._places(photo)))

    def by_folder(self) -> dict[Path, set[Path]]:
        folders: dict[Path, set[Path]] = {}
        for key, files in self._by_key.items():
            if key.name.split(".")[0] not in NOT_LABELS:
                folders.setdefault(key.parent, set()).update(files)
        return folders

    def _places(self, photo: Path) -> list[Path]:
        places = [_labels_beside(folded(photo.parent)), photo.parent]
        if self._label_folder:
            below = photo.parent.relative_to(self._photo_folder)
            places.insert(0, self._label_folder / _labels_beside(below))
        return places


def _labels_beside(photos: Path) -> Path:
    """YOLO keeps labels where the photos are, with the last "images" changed to "labels"."""
    parts = list(photos.parts)
    if "images" in parts:
        last = max(at for at, part in enumerate(parts) if part == "images")
        parts[last] = "labels"
    return Path(*parts)
