"""Predictions as COCO keypoint labels, to correct in a labelling tool or to train on."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import numpy as np

from keras_paf.core.errors import InputError
from keras_paf.core.joint_names import match_names
from keras_paf.core.poses import Pose, Poses
from keras_paf.core.skeleton import Skeleton
from keras_paf.labels.types import MODEL_LABELLED, Individual
from keras_paf.results.formats import rounded

VISIBLE = 2


@contextmanager
def table(file: TextIO, skeleton: Skeleton) -> Iterator[Callable[[Poses, str], None]]:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []

    def write(poses: Poses, name: str) -> None:
        if poses.frame is not None or poses.image_size is None:
            raise InputError("COCO labels are for photos; pick some with `keras-paf frames`")
        width, height = poses.image_size
        images.append({"id": len(images) + 1, "file_name": name, "width": width, "height": height})
        for pose, box in zip(poses, poses.body_boxes, strict=True):
            ids = {"id": len(annotations) + 1, "image_id": len(images), "category_id": 1}
            annotations.append(ids | _annotation(pose, box))

    yield write
    is_human = None not in match_names(["left_wrist", "left_ankle"], skeleton.names)
    category = {
        "id": 1,
        "name": "person" if is_human else "individual",
        "supercategory": "",
        "keypoints": skeleton.names,
        "skeleton": (skeleton.limb_ends + 1).tolist(),
        "sigmas": skeleton.sigmas,
    }
    content = {
        "info": {"description": MODEL_LABELLED},
        "licenses": [],
        "categories": [category],
        "images": images,
        "annotations": annotations,
    }
    json.dump(content, file)


def _annotation(pose: Pose, corners: np.ndarray) -> dict[str, Any]:
    found = pose.keypoints[:, 2:] > 0
    low, high = corners.reshape(2, 2)
    keypoints, box = (
        np.hstack([pose.keypoints[:, :2], VISIBLE * found]) * found,
        [*low, *high - low],
    )
    return {
        "keypoints": [value for x, y, flag in rounded(keypoints) for value in (x, y, int(flag))],
        "num_keypoints": int(found.sum()),
        "bbox": rounded(box),
        "area": rounded(Individual.checked(keypoints, len(keypoints), box).area),
        "segmentation": [],
        "iscrowd": 0,
    }
