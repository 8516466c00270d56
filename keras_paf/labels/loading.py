"""Choosing the reader for a path, and its skeleton."""

from pathlib import Path

import numpy as np

from keras_paf import skeletons
from keras_paf.core.errors import MALFORMED, InputError, abbreviate, error_context
from keras_paf.core.files import PathLike, read_json
from keras_paf.core.joint_names import joint_sources
from keras_paf.core.keypoints import rename_joints
from keras_paf.core.skeleton import Skeleton
from keras_paf.labels import coco, deeplabcut, limbs, mpii, yolo
from keras_paf.labels.photos import attach_photos
from keras_paf.labels.types import Draft, LabelledPhoto, Labels

FOLDER_PATTERNS = ("joints.mat", "**/CollectedData*.csv", "*.json")


def load(path: PathLike, images: PathLike, skeleton: Skeleton | PathLike | None = None) -> Labels:
    """Read labels, and check them against the headers of their photos.

    Args:
        path: COCO or MPII JSON, LSP's joints.mat, a DeepLabCut CSV, a YOLO-pose YAML file, or a
            folder of one of those.
        images: The folder of the photos.
        skeleton: A skeleton, a preset's name or a file, to use instead of the labels' own.

    Returns:
        `Labels`. Each photo that had to be left out is named in its `problems`.

    Raises:
        InputError: The labels can't be read, or none of their photos can be used.
    """
    path, images = Path(path), Path(images)
    if not images.is_dir():
        raise InputError(f"{images}: there is no such folder")
    given = None if skeleton is None else skeletons.resolve(skeleton)
    with error_context(path, *MALFORMED):
        draft = _read(path, images)
        photos = attach_photos(draft, images)
        if not photos:
            raise InputError(
                f"no photo can be used. {abbreviate(draft.problems, 2) or 'It lists none'}"
            )
        chosen = _adopt(given, draft, photos) if given else _own_skeleton(draft, photos)
    return Labels(
        chosen, photos, draft.notes, draft.problems, draft.category_id, [path, *draft.files]
    )


def _read(path: Path, images: Path) -> Draft:
    suffix = path.suffix.lower()
    if path.is_dir():
        return _read_folder(path, images)
    if suffix in (".yaml", ".yml"):
        return yolo.read(path, path, images)
    if suffix == ".mat":
        return mpii.read_lsp(path)
    if suffix in (".csv", ".tsv"):
        return deeplabcut.read(path)
    path.stat()
    if suffix != ".json":
        raise InputError("labels are a .json, .csv, .mat or .yaml file, or a folder of them")
    content = read_json(path)
    return mpii.read_mpii(path, content) if isinstance(content, list) else coco.read(path, content)


def _read_folder(folder: Path, images: Path) -> Draft:
    files: list[Path] = []
    for pattern in FOLDER_PATTERNS:
        files = files or sorted(folder.glob(pattern))
    config = yolo.find_config(folder)
    if config and (config.parent == folder or not files):
        return yolo.read(config, folder, images)
    if not files:
        raise InputError("it holds no label files; YOLO-pose needs its YAML file with kpt_shape")
    drafts = []
    for file in files:
        with error_context(file, *MALFORMED):
            drafts.append(_read(file, images))
            if drafts[-1].names != drafts[0].names:
                raise InputError(f"its joints differ from {files[0]}'s; make records of each")
    merged = drafts[0]
    merged.files = files
    for draft in drafts[1:]:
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
        if photo.individuals:
            keypoints = np.array([one.keypoints for one in photo.individuals])
            renamed = zip(
                photo.individuals,
                rename_joints(keypoints, draft.names, skeleton.names),
                strict=True,
            )
            photo.individuals = [one._replace(keypoints=points) for one, points in renamed]
    return skeleton
