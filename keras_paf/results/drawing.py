"""Pictures of people and of maps."""

import colorsys
import functools

import cv2
import numpy as np

from keras_paf.core.coco_person import HANDS
from keras_paf.core.errors import InputError, require_count, require_number
from keras_paf.core.joint_names import FACE, sides_and_parts
from keras_paf.core.maps import Maps
from keras_paf.core.outputs import BRANCHES
from keras_paf.core.poses import Pose, Poses, as_poses
from keras_paf.core.skeleton import Skeleton
from keras_paf.media import images
from keras_paf.media.images import ImageLike
from keras_paf.results.angle_drawing import draw_angles
from keras_paf.results.captions import Colour

SHIFT = 4  # OpenCV takes fixed-point coordinates with this many bits of fraction.
GOLDEN_TURN = 0.381966  # Steps of this around the hues keep any run of identities apart.
SHADES = {"left": (0.4, 1.0), None: (1.0, 1.0), "right": (1.0, 0.62)}  # Saturation and value.
FOR_THE_PARSER_ONLY = ({"nose", "shoulder"}, {"ear", "shoulder"})  # Drawn, they cage the face.
FINE_JOINTS = {*FACE, *HANDS["left"], *HANDS["right"]}  # At full width, these would be blots.


def draw(
    image: ImageLike,
    poses: Poses | Pose | None = None,
    *,
    maps: Maps | None = None,
    show: str = "heatmaps",
    colour: Colour | None = None,
    line_width: int | None = None,
    min_joint_score: float = 0,
) -> np.ndarray:
    """Draw people, and optionally maps, on a copy of a photo.

    Args:
        image: A path, a file's bytes, a PIL image, or a uint8 RGB array (height, width, 3).
        poses: The people, or one person, in that photo's pixels.
        maps: From `Predictor.maps`, to lay under the people.
        show: Which of the maps: "heatmaps" or "pafs". Or "angles", to write them at the joints.
        colour: One RGB colour for all. By default each limb has its own, or in a video each
            identity, with its left side light and its right side dark.
        line_width: In pixels. By default it suits the picture and each person's size.
        min_joint_score: Leave out the joints that score less, and their limbs.

    Returns:
        The upright photo as uint8 RGB (height, width, 3).

    Raises:
        InputError: The photo can't be read, or `show` is unknown.
    """
    if show not in (shows := BRANCHES if maps else (*BRANCHES, "angles")):
        raise InputError(f"show must be {' or '.join(map(repr, shows))}, not {show!r}")
    pixels = images.read(image).pixels
    picture = pixels.copy() if maps is None else draw_maps(pixels, maps, show)
    if poses is not None:
        draw_on(picture, as_poses(poses), colour, line_width, min_joint_score)
        if show == "angles":
            draw_angles(picture, as_poses(poses), min_joint_score=min_joint_score)
    return picture


def draw_on(
    picture: np.ndarray,
    poses: Poses,
    colour: Colour | None = None,
    line_width: int | None = None,
    min_joint_score: float = 0,
) -> None:
    """`draw`, in place."""
    require_count(line_width=line_width)
    require_number(min_joint_score=min_joint_score)
    limbs = _drawn_limbs(poses.skeleton)
    is_fine = [name in FINE_JOINTS for name in poses.skeleton.names]
    for pose, box in list(zip(poses, poses.boxes, strict=True))[::-1]:  # The best goes on top.
        fitting = min(max(picture.shape[:2]) / 250, (box[2:] - box[:2]).max() / 45)
        width = line_width or max(1, round(fitting))
        widths = [max(width // 3, 1) if fine else width for fine in is_fine]
        found = (pose.keypoints[:, 2] > 0) & (pose.keypoints[:, 2] >= min_joint_score)
        points = (pose.keypoints[:, :2].clip(-1e6, 1e6) * 2**SHIFT).round().astype(int).tolist()
        for a, b, turn, side in limbs:
            if found[a] and found[b]:
                own = hue(turn) if pose.id is None else identity_colour(pose.id, side)
                thickness = min(widths[a], widths[b])
                cv2.line(
                    picture, points[a], points[b], colour or own, thickness, cv2.LINE_AA, SHIFT
                )
        for joint in np.flatnonzero(found):
            radius = round((0.5 * widths[joint] + 0.6) * 2**SHIFT)
            cv2.circle(picture, points[joint], radius, (255, 255, 255), -1, cv2.LINE_AA, SHIFT)
        if pose.id is not None and found.any():
            corner = int(box[0]), max(int(box[1]) - 3 * width, 14)
            scale, ink = 0.3 + 0.12 * width, colour or identity_colour(pose.id)
            cv2.putText(picture, str(pose.id), corner, cv2.FONT_HERSHEY_SIMPLEX, scale, ink, 2)


@functools.lru_cache(maxsize=8)
def _drawn_limbs(skeleton: Skeleton) -> list[tuple[int, int, float, str | None]]:
    """Each limb's two joints, its hue, and its side if it has one."""
    sides, parts = zip(*sides_and_parts(skeleton.names), strict=True)
    limbs, hues = [], sum(skeleton.names[b] not in FINE_JOINTS for _, b in skeleton.limbs) or 1
    for number, (a, b) in enumerate(skeleton.limbs):
        ties_face_on = (skeleton.names[a] in FACE) != (skeleton.names[b] in FACE)
        if {parts[a], parts[b]} not in FOR_THE_PARSER_ONLY and not ties_face_on:
            own = {sides[a], sides[b]} & {"left", "right"}
            limbs.append((a, b, number / hues, own.pop() if len(own) == 1 else None))
    return limbs


def draw_maps(pixels: np.ndarray, maps: Maps, kind: str) -> np.ndarray:
    """Maps over a dimmed photo. Hue is the joint for heatmaps, and the direction for fields."""
    if kind == "heatmaps":
        heatmaps = maps.heatmaps[..., : len(maps.description.skeleton)]
        strength, turn = heatmaps.max(2), heatmaps.argmax(2) / heatmaps.shape[2]
    else:
        vectors = maps.pafs[..., ::2] + 1j * maps.pafs[..., 1::2]
        longest = np.take_along_axis(vectors, np.abs(vectors).argmax(2)[..., None], 2)[..., 0]
        strength, turn = np.abs(longest), np.angle(longest) / (2 * np.pi) % 1
    hsv = np.dstack([360 * turn, np.ones_like(turn), strength.clip(0, 1)]).astype(np.float32)
    cells = (cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB) * 255).astype(np.uint8)
    to_photo, image_size = maps.cells_to_photo()[:2], pixels.shape[1::-1]
    glow = cv2.warpAffine(cells, to_photo, image_size, borderMode=cv2.BORDER_REPLICATE)
    return cv2.addWeighted(pixels, 0.4, glow, 1, 0)


def identity_colour(identity: int, side: str | None = None) -> Colour:
    return hue(identity * GOLDEN_TURN, *SHADES[side])


def hue(turn: float, saturation: float = 1, value: float = 1) -> Colour:
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(turn % 1, saturation, value))
