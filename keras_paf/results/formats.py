"""One photo's or frame's people as plain values."""

from typing import Any

import numpy as np

from keras_paf import skeletons
from keras_paf.core import coco_person
from keras_paf.core.errors import InputError
from keras_paf.core.files import migrate
from keras_paf.core.joint_names import FACE, has_joints, match_names
from keras_paf.core.keypoints import rename_joints
from keras_paf.core.poses import FILLED_SCORE, Pose, Poses, as_poses
from keras_paf.core.skeleton import Skeleton

FORMAT_VERSION = 1
MOST_PADDING = 50_000_000  # Joints of absent individuals: 600 MB of an array, 200 MB of a CSV.
FORMULA_STARTS = ("=", "+", "-", "@")
# OpenPose's face ends with the two pupils, for which the eyes stand in.
OPENPOSE_PARTS = {
    "face": (*FACE, "right_eye", "left_eye"),
    **{f"hand_{side}": names for side, names in coco_person.HANDS.items()},
}


def to_dict(poses: Poses | Pose, file: str | None = None) -> dict[str, Any]:
    """What `keras-paf predict` writes as JSON for each photo or frame.

    Args:
        poses: One photo's or frame's people, or one person.
        file: The name to record for it.

    Returns:
        Plain values for `json.dumps`. Each of "people" has "keypoints" (joints, 3).
    """
    poses = as_poses(poses)
    width, height = poses.image_size or (None, None)
    place = {
        "file": file,
        "frame": poses.frame,
        "time": poses.time,
        "width": width,
        "height": height,
    }
    people = [
        {
            **({} if pose.id is None else {"id": pose.id}),
            "score": rounded(pose.score),
            "box": rounded(box),
            "keypoints": rounded(pose.keypoints),
            **({} if pose.segment is None else {"segment": pose.segment}),
        }
        for pose, box in zip(poses, poses.boxes, strict=True)
    ]
    known = {name: value for name, value in place.items() if value is not None}
    return {
        "format_version": FORMAT_VERSION,
        **known,
        "joints": poses.skeleton.names,
        "people": people,
    }


def from_dict(entry: dict[str, Any], skeleton: Skeleton) -> Poses:
    """The inverse of `to_dict`."""
    people = migrate(entry, FORMAT_VERSION)["people"]
    is_frame = entry.get("frame") is not None
    return Poses(
        np.array([person["keypoints"] for person in people], np.float32),
        np.array([person["score"] for person in people], np.float32),
        skeleton,
        (_whole(entry, "width"), _whole(entry, "height")) if entry.get("width") else None,
        np.array([_whole(person, "id") for person in people]) if is_frame else None,
        _whole(entry, "frame") if is_frame else None,
        None if entry.get("time") is None else float(entry["time"]),
        np.array([_whole({"segment": 0} | person, "segment") for person in people]),
    )


def _whole(entry: dict[str, Any], key: str) -> int:
    """A file that went through pandas or MATLAB may have 4.0 for 4."""
    value = entry[key]
    if not isinstance(value, int | float) or value % 1:
        raise InputError(f"{key} must be a whole number, not {value!r}")
    return int(value)


def to_openpose(poses: Poses, binary_scores: bool = False) -> dict[str, Any]:
    """OpenPose's JSON, with its 18 COCO joints and any face and hands. A missing one is 0, 0, 0.

    Args:
        poses: One photo's or frame's people.
        binary_scores: Give each found joint a score of 1, since ComfyUI drops any with less.

    Returns:
        Plain values for `json.dumps`.

    Raises:
        InputError: The skeleton is not a human one.
    """
    if binary_scores:
        poses = poses.replace(
            keypoints=np.dstack([poses.keypoints[..., :2], poses.keypoints[..., 2] > 0])
        )
    parts = {"pose": as_openpose(poses).keypoints, **face_and_hands(poses)}
    people = [
        {
            "person_id": [-1 if pose.id is None else pose.id],
            **{
                f"{part}_keypoints_2d": rounded((rows[person] * (rows[person, :, 2:] > 0)).ravel())
                for part, rows in parts.items()
            },
            **{f"{part}_keypoints_3d": [] for part in parts},
        }
        for person, pose in enumerate(poses)
    ]
    canvas = zip(("canvas_width", "canvas_height"), poses.image_size or (), strict=False)
    return {"version": 1.3, "people": people, **dict(canvas)}


def as_openpose(poses: Poses) -> Poses:
    require_human(poses.skeleton)
    return poses.to_skeleton(skeletons.OPENPOSE)


def face_and_hands(poses: Poses) -> dict[str, np.ndarray]:
    """The keypoints of each of `OPENPOSE_PARTS`. A part that the skeleton lacks has no joints."""
    names = poses.skeleton.names
    return {
        part: rename_joints(poses.keypoints, names, wanted)
        if has_joints(names, wanted)
        else poses.keypoints[:, :0]
        for part, wanted in OPENPOSE_PARTS.items()
    }


def require_human(skeleton: Skeleton) -> None:
    shared = match_names(skeletons.OPENPOSE.names, skeleton.names)
    if shared.count(None) > len(shared) / 2:
        raise InputError(
            "OpenPose's and ControlNet's formats need a human skeleton; use JSON or CSV"
        )


def require_little_padding(
    frames: int,
    identities: int,
    sightings: int,
    joints: int,
    way_round: str,
    is_angle: bool = False,
) -> None:
    """With passers-by, a place for everyone in every frame grows with the clip's length squared."""
    most = MOST_PADDING * (3 if is_angle else 1)  # An angle is one number, and a joint three.
    if (frames * identities - sightings) * joints > most:
        raise InputError(
            f"{identities} identities in each of {frames} frames would pass the limit of "
            f"{most:,} empty places; {way_round}"
        )


def csv_header(skeleton: Skeleton) -> list[str]:
    joints = [as_text(f"{name}_{part}") for name in skeleton.names for part in ("x", "y", "score")]
    box = "left", "top", "right", "bottom"
    return ["file", "frame", "time", "id", "score", *box, *joints, "filled", "segment"]


def csv_rows(poses: Poses, file: str) -> list[list[Any]]:
    """A row for each person. A missing joint's x and y are empty, so that no mean counts them."""
    rows = []
    for pose, box in zip(poses, poses.boxes, strict=True):
        joints = [
            v for joint in rounded(pose.keypoints) for v in (joint if joint[2] else ("", "", 0))
        ]
        person = as_text(file), poses.frame, poses.time, pose.id, *rounded([pose.score, *box])
        rows.append([*person, *joints, int(FILLED_SCORE in pose.keypoints[:, 2]), pose.segment])
    return rows


def mot_rows(poses: Poses) -> list[list[Any]]:
    """MOTChallenge's rows, which count frames and pixels from 1."""
    if poses.frame is None:
        raise InputError("MOTChallenge text is for the frames of a video")
    return [
        [
            poses.frame + 1,
            pose.id,
            *rounded([*box[:2] + 1, *box[2:] - box[:2], pose.score]),
            -1,
            -1,
            -1,
        ]
        for pose, box in zip(poses, poses.body_boxes, strict=True)
    ]


def as_text(text: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text


def rounded(values: Any) -> Any:
    return np.asarray(values, float).round(3).tolist()
