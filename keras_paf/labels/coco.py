"""COCO keypoints JSON, also as CVAT, coco-annotator, CrowdPose and PoseTrack write it."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

from keras_paf.core.coco_category import coco_limbs, complete_coco_person, keypoint_categories
from keras_paf.core.errors import MALFORMED, InputError, abbreviate, error_context
from keras_paf.core.skeleton import checked_names
from keras_paf.labels.types import HEAD_SHARE, Draft, Individual, LabelledPhoto


def read(path: Path, content: dict[str, Any]) -> Draft:
    categories = keypoint_categories(content)
    draft = _start(categories[0])
    wanted = {str(category["id"]) for category in categories}
    by_photo, others = defaultdict(list), 0
    for number, annotation in enumerate(content["annotations"], 1):
        # With no photo to leave out, this person would be taught as background. So refuse it all.
        with error_context(f"annotation number {number}", *MALFORMED):
            if str(annotation.get("category_id", draft.category_id)) in wanted:
                by_photo[str(annotation["image_id"])].append(annotation)
            else:
                others += 1

    seen, unlabelled = set(), []
    for number, image in enumerate(content["images"], 1):
        with draft.entry(f"{path}: image number {number}"), error_context(image["file_name"]):
            if (key := str(image["id"])) in seen:
                raise InputError(f"another image has its id, {key}")
            seen.add(key)
            if (image.get("is_labeled", True) and image.get("annotated", True)) or by_photo[key]:
                draft.photos.append(_photo(image, by_photo[key], len(draft.names)))
            else:
                unlabelled.append(image["file_name"])

    if orphans := sorted(by_photo.keys() - seen):
        draft.problems.append(f"{path}: annotations name image ids it lacks: {abbreviate(orphans)}")
    if unlabelled:
        draft.notes.append(f"Left out, being marked as not labelled: {abbreviate(unlabelled)}")
    if others:
        draft.notes.append(f"{others} annotations of categories without keypoints are background.")
    return draft


def _start(category: Any) -> Draft:
    names = checked_names(category["keypoints"])
    draft = Draft(names, sigmas=category.get("sigmas"), category_id=category["id"])
    try:
        draft.limbs = [(a, b) for a, b in coco_limbs(category) if a != b]
    except InputError as error:  # CrowdPose kept COCO's limbs for its own, fewer joints.
        draft.notes.append(f"The file's limbs were not used: {error}.")
    draft.limbs, draft.sigmas = complete_coco_person(names, draft.limbs, draft.sigmas)
    return draft


def _photo(image: Any, annotations: list[Any], joints: int) -> LabelledPhoto:
    size = int(image.get("width") or 0), int(image.get("height") or 0)
    photo = LabelledPhoto(Path(image["file_name"]), image["id"], size=size)
    for annotation in annotations:
        with error_context(f"annotation {annotation.get('id')}"):
            head = annotation.get("bbox_head")
            individual = Individual.checked(
                annotation.get("keypoints") or [0] * 3 * joints,
                joints,
                annotation.get("bbox"),
                annotation.get("area"),
                bool(int(annotation.get("iscrowd") or 0)),
                HEAD_SHARE * math.hypot(*head[2:]) if head else math.nan,
            )
        photo.individuals.append(individual)
        if individual.ignored:
            photo.regions.append(annotation.get("segmentation") or box_region(individual))
    outlines = zip(
        image.get("ignore_regions_x", []), image.get("ignore_regions_y", []), strict=True
    )
    for xs, ys in outlines:
        photo.regions.append([[value for point in zip(xs, ys, strict=True) for value in point]])
    return photo


def box_region(individual: Individual) -> list[list[float]]:
    left, top, right, bottom = individual.box.tolist()
    return [[left, top, right, top, right, bottom, left, bottom]]
