"""Choosing the reader for a path, and its skeleton."""

import dataclasses
from pathlib import Path
from typing import NamedTuple

import numpy as np

from keras_paf import skeletons
from keras_paf.core.errors import MALFORMED, InputError, abbreviate, error_context
from keras_paf.core.files import PathLike, read_json, read_yaml
from keras_paf.core.joint_names import joint_sources, match_names
from keras_paf.core.skeleton import Skeleton
from keras_paf.labels import coco, deeplabcut, label_studio, limbs, mpii, sleap, yolo
from keras_paf.labels.photos import attach_photos
from keras_paf.labels.types import UNKNOWN_FORMAT, Draft, LabelledPhoto, Labels
from keras_paf.labels.views import VIEWS, View
from keras_paf.labels.yolo_files import find_config


class _Request(NamedTuple):
    images: Path
    skeleton: Skeleton | None
    split: str | None
    usual_split: str


def load(
    path: PathLike,
    images: PathLike,
    skeleton: Skeleton | PathLike | None = None,
    *,
    split: str | None = None,
    usual_split: str = "train",
    labelled_on: View | None = None,
) -> Labels:
    """Read labels, and check them against the headers of their photos.

    Args:
        path: COCO, MPII or Label Studio JSON, LSP's joints.mat, SLEAP's .slp, a DeepLabCut CSV
            or config.yaml, a YOLO-pose YAML file, or a folder of one of those.
        images: The folder of the photos.
        skeleton: A skeleton, a preset's name or a file, to use instead of the labels' own. It
            also chooses between kinds of subject that have different joints.
        split: Of a YOLO-pose set, such as "val".
        usual_split: The one to take if none is named and `images` holds several.
        labelled_on: "upright" or "stored": how the labelling tool showed photos that EXIF rotates.
            It is needed only where the labels fit both ways.

    Returns:
        `Labels`. Each photo that had to be left out is named in its `problems`.

    Raises:
        InputError: The labels can't be read, or none of their photos can be used.
    """
    path, images = Path(path), Path(images)
    if not images.is_dir():
        raise InputError(f"{images}: there is no such folder")
    if labelled_on not in (None, *VIEWS):
        raise InputError(f"labelled_on must be 'upright' or 'stored', not {labelled_on!r}")
    given = None if skeleton is None else skeletons.resolve(skeleton)
    with error_context(path, *MALFORMED):
        draft = _read(path, _Request(images, given, split, usual_split))
        photos = attach_photos(draft, images, labelled_on)
        if not photos:
            cause = abbreviate(draft.problems or draft.notes, 2) or "It lists none"
            raise InputError(f"no photo can be used. {cause}")
        chosen = _adopt(given, draft, photos) if given else _own_skeleton(draft, photos)
    return Labels(
        chosen, photos, draft.notes, draft.problems, draft.category_id, [path, *draft.files]
    )


def _read(path: Path, request: _Request) -> Draft:
    suffix = path.suffix.lower()
    if path.is_dir():
        return _read_folder(path, request)
    path.stat()
    if suffix in (".yaml", ".yml"):
        content = read_yaml(path)
        if deeplabcut.is_project_config(content):
            return _read_folder(path.parent, request)
        return yolo.read(path, path, *request)
    if suffix == ".slp":
        return sleap.read(path, request.images, request.skeleton)
    if suffix == ".mat":
        return mpii.read_lsp(path)
    if suffix in (".csv", ".tsv"):
        return deeplabcut.read(path)
    content = read_json(path) if suffix == ".json" else None
    if isinstance(content, dict) and {"images", "annotations", "categories"} & content.keys():
        return coco.read(path, content, request.skeleton)
    if isinstance(content, list) and label_studio.is_export(content):
        return label_studio.read(path, content, request.images)
    if isinstance(content, list) and any("joints" in entry for entry in content):
        return mpii.read_mpii(path, content)
    raise InputError(UNKNOWN_FORMAT)


def _read_folder(folder: Path, request: _Request) -> Draft:
    here = sorted(folder.glob("[!.]*"))
    tables, only_hdf5 = deeplabcut.find_tables(folder)
    unread = [
        f"{path}: only the CSV form is read; save it again in DeepLabCut" for path in only_hdf5
    ]
    files = [path for path in here if path.name.lower() == "joints.mat"] or tables
    if not files and not unread:
        files = [path for path in here if path.suffix.lower() in (".json", ".slp")]
    config = find_config(folder)
    if config and (config.parent == folder or not files):
        return yolo.read(config, folder, *request)
    if not files:
        raise InputError(
            abbreviate(unread, 2)
            or "it holds no label files; YOLO-pose needs its YAML file with kpt_shape"
        )
    drafts = []
    for file in files:
        with error_context(file, *MALFORMED):
            drafts.append(_read(file, request))
    merged = _merge(drafts, files)
    merged.problems += unread
    return merged


def _merge(drafts: list[Draft], files: list[Path]) -> Draft:
    """Joints are matched by name, and one that a file lacks is masked in that file's photos."""
    names = list(drafts[0].names)
    for draft, file in zip(drafts, files, strict=True):
        matches = zip(draft.names, match_names(draft.names, names), strict=True)
        new = [name for name, joint in matches if joint is None]
        if len(new) == len(draft.names) or (new and not draft.named):
            raise InputError(f"the joints of {file} differ from {files[0]}'s; make records of each")
        names += new
    merged = dataclasses.replace(
        drafts[0], names=tuple(names), photos=[], notes=[], problems=[], files=files
    )
    if merged.names != drafts[0].names:
        merged.sigmas = None
    for draft, file in zip(drafts, files, strict=True):
        for photo in draft.photos:
            photo.label_file = file
            if draft.names != merged.names:
                photo.rename_joints(draft.names, merged.names)
        matches = zip(names, match_names(names, draft.names), strict=True)
        if lacking := [name for name, joint in matches if joint is None]:
            merged.notes.append(
                f"Masked in the photos of {file}, which lacks them: {abbreviate(lacking)}"
            )
        merged.photos += draft.photos
        merged.notes += draft.notes
        merged.problems += draft.problems
    return merged


def _own_skeleton(draft: Draft, photos: list[LabelledPhoto]) -> Skeleton:
    keypoints = np.concatenate([photo.keypoints(len(draft.names)) for photo in photos])
    connected = limbs.connect(draft.names, draft.limbs, keypoints)
    if added := [f"{draft.names[a]} - {draft.names[b]}" for a, b in connected[len(draft.limbs) :]]:
        draft.notes.append(f"Limbs derived from the labels: {', '.join(added)}")
    return Skeleton(draft.names, connected, draft.mirror_pairs, draft.sigmas)


def _adopt(skeleton: Skeleton, draft: Draft, photos: list[LabelledPhoto]) -> Skeleton:
    """Put the labels in the order of the user's skeleton: by name, if they have names."""
    if not draft.named:
        if len(skeleton) != len(draft.names):
            raise InputError(f"it has {len(draft.names)} joints, and the skeleton {len(skeleton)}")
        return skeleton
    used = set(np.ravel(joint_sources(skeleton.names, draft.names)).tolist())
    if used == {-1}:
        raise InputError(f"the skeleton has none of its joints: {abbreviate(draft.names)}")
    if unused := [name for joint, name in enumerate(draft.names) if joint not in used]:
        draft.notes.append(f"Left out, as the skeleton lacks them: {', '.join(unused)}")
    for photo in photos:
        photo.rename_joints(draft.names, skeleton.names)
    return skeleton
