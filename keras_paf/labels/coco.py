"""COCO keypoints JSON, also as CVAT, coco-annotator, CrowdPose and PoseTrack write it."""

import math
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from keras_paf.core import coco_person
from keras_paf.core.errors import MALFORMED, InputError, abbreviate, error_context
from keras_paf.core.joint_names import match_names
from keras_paf.core.keypoints import rename_joints
from keras_paf.core.skeleton import Skeleton, checked_names, coco_limbs, complete_coco_limbs
from keras_paf.labels import wholebody
from keras_paf.labels.types import (
    HEAD_SHARE,
    MODEL_LABELLED,
    Draft,
    Individual,
    LabelledPhoto,
    choose_kinds,
    numbered,
)


def read(path: Path, content: dict[str, Any], skeleton: Skeleton | None) -> Draft:
    kinds = _Kinds(content, skeleton)
    draft, by_photo = kinds.draft, defaultdict(list)
    for number, annotation in enumerate(content["annotations"], 1):
        # With no photo to leave out, this person would be taught as background. So refuse it all.
        with error_context(f"annotation number {number}", *MALFORMED):
            by_photo[str(annotation["image_id"])].append(annotation)

    seen, unlabelled = set(), []
    for number, image in enumerate(content["images"], 1):
        with draft.entry(f"{path}: image number {number}"), error_context(image["file_name"]):
            if (key := str(image["id"])) in seen:
                raise InputError(f"another image has its id, {key}")
            seen.add(key)
            if (image.get("is_labeled", True) and image.get("annotated", True)) or by_photo[key]:
                draft.photos.append(_photo(image, by_photo[key], kinds))
            else:
                unlabelled.append(image["file_name"])

    if MODEL_LABELLED in str(content.get("info")):
        draft.notes.append(f"{path} is marked as model-labelled.")
    if orphans := sorted(by_photo.keys() - seen):
        draft.problems.append(f"{path}: annotations name image ids it lacks: {abbreviate(orphans)}")
    if unlabelled:
        draft.notes.append(f"Left out, being marked as not labelled: {abbreviate(unlabelled)}")
    if kinds.background:
        counts = [f"{count} of {title}" for title, count in kinds.background.items()]
        draft.notes.append(f"Annotations of other categories are background: {abbreviate(counts)}")
    return draft


class _Kinds:
    """Which categories are read, and how their annotations' values become the draft's joints."""

    def __init__(self, content: dict[str, Any], skeleton: Skeleton | None) -> None:
        categories = {str(category["id"]): category for category in content["categories"]}
        self.titles = {key: category.get("name", key) for key, category in categories.items()}
        self.background: Counter[str] = Counter()
        self._only = next(iter(categories)) if len(categories) == 1 else None
        counts = {
            self._kind(annotation): len(annotation["keypoints"]) // 3
            for annotation in reversed(content["annotations"])
            if annotation.get("keypoints")
        }
        named = {key: one["keypoints"] for key, one in categories.items() if one.get("keypoints")}
        unnamed = {key: numbered(count) for key, count in counts.items() if key in categories}
        self.joints = {key: checked_names(names) for key, names in (named or unnamed).items()}
        if not self.joints:
            raise InputError("no category or annotation has any keypoints")
        self.chosen = choose_kinds(self.joints, self.titles, skeleton)
        self._only = self._only or self.chosen[0]
        for key in self.chosen:
            self.joints[key] = _labelled_joints(self.joints[key], counts.get(key), skeleton)

        self.draft = _start(categories[self.chosen[0]], self.joints[self.chosen[0]], bool(named))
        self._whole_body = False
        if self.draft.names == coco_person.NAMES and wholebody.is_wholebody(content["annotations"]):
            if names := wholebody.names_for(skeleton):
                self.draft.names, self._whole_body = names, True
            else:
                self.draft.notes.append(wholebody.NOTE)

    def keypoints(self, annotation: Any) -> Any:
        """In the draft's order of joints, or None for an annotation that is background."""
        kind, values, names = self._kind(annotation), annotation.get("keypoints"), self.draft.names
        if kind not in self.chosen:
            if kind not in self.joints and np.any(values or []):
                raise InputError(f"it has keypoints, but no category with id {kind} names them")
            self.background[self.titles.get(kind, kind)] += 1
            return None
        if not values:
            return np.zeros((len(names), 3))
        if self._whole_body:
            return [*values, *wholebody.extra_values(annotation)]
        if self.joints[kind] == names:
            return values
        own = Individual.checked(values, len(self.joints[kind])).keypoints
        return rename_joints(own[None], self.joints[kind], names)[0]

    def _kind(self, annotation: Any) -> str:
        return str(annotation.get("category_id", self._only))


def _labelled_joints(
    names: tuple[str, ...], count: int | None, skeleton: Skeleton | None
) -> tuple[str, ...]:
    """Some tools list joints that no annotation has values for. A skeleton says which do."""
    if skeleton is None or count is None or count >= len(names):
        return names
    joints = match_names(names, skeleton.names)
    picked = tuple(name for name, joint in zip(names, joints, strict=True) if joint is not None)
    return picked if len(picked) == count else names


def _start(category: Any, names: tuple[str, ...], named: bool) -> Draft:
    draft = Draft(names, named=named, category_id=category["id"])
    if names == tuple(category.get("keypoints") or names):
        draft.sigmas = category.get("sigmas")
        try:
            limbs = coco_limbs({**category, "keypoints": names})
            draft.limbs = [(a, b) for a, b in limbs if a != b]
        except InputError as error:  # CrowdPose kept COCO's limbs for its own, fewer joints.
            draft.notes.append(f"The file's limbs were not used: {error}.")
    draft.limbs = complete_coco_limbs(names, draft.limbs)
    return draft


def _photo(image: Any, annotations: list[Any], kinds: _Kinds) -> LabelledPhoto:
    size = int(image.get("width") or 0), int(image.get("height") or 0)
    photo = LabelledPhoto(Path(image["file_name"]), image["id"], size=size)
    for annotation in annotations:
        with error_context(f"annotation {annotation.get('id')}"):
            if (keypoints := kinds.keypoints(annotation)) is None:
                continue
            head = annotation.get("bbox_head")
            individual = Individual.checked(
                keypoints,
                len(kinds.draft.names),
                annotation.get("bbox"),
                annotation.get("area"),
                bool(int(annotation.get("iscrowd") or 0)),
                HEAD_SHARE * math.hypot(*head[2:]) if head else math.nan,
            )
        photo.add(individual, annotation.get("segmentation"))
    outlines = zip(
        image.get("ignore_regions_x", []), image.get("ignore_regions_y", []), strict=True
    )
    for xs, ys in outlines:
        photo.regions.append([[value for point in zip(xs, ys, strict=True) for value in point]])
    return photo
