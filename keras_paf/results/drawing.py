"""Pictures of people and of maps."""

import colorsys

import cv2
import numpy as np

from keras_paf.core.errors import InputError
from keras_paf.core.maps import Maps
from keras_paf.core.outputs import BRANCHES
from keras_paf.core.poses import Poses
from keras_paf.media import images
from keras_paf.media.images import ImageLike

Colour = tuple[int, ...]

SHIFT = 4  # OpenCV takes fixed-point coordinates with this many bits of fraction.
GOLDEN_TURN = 0.381966  # Steps of this around the hues keep any run of identities apart.


def draw(
    image: ImageLike,
    poses: Poses | None = None,
    *,
    maps: Maps | None = None,
    show: str = "heatmaps",
    colour: Colour | None = None,
) -> np.ndarray:
    """Draw people, and optionally maps, on a copy of a photo.

    Args:
        image: A path, a file's bytes, a PIL image, or a uint8 RGB array (height, width, 3).
        poses: The people, in that photo's pixels.
        maps: From `Predictor.maps`, to lay under the people.
        show: Which of the maps: "heatmaps" or "pafs".
        colour: One RGB colour for all. By default each limb has its own, or each identity.

    Returns:
        The upright photo as uint8 RGB (height, width, 3).

    Raises:
        InputError: The photo can't be read, or `show` is unknown.
    """
    pixels = images.read(image).pixels
    picture = pixels.copy() if maps is None else draw_maps(pixels, maps, show)
    if poses is not None:
        draw_on(picture, poses, colour)
    return picture


def draw_on(picture: np.ndarray, poses: Poses, colour: Colour | None = None) -> None:
    """Draw in place, with lines that scale with the picture and thin out on small people."""
    limbs = poses.skeleton.limbs
    limb_colours = [hue(limb / len(limbs)) for limb in range(len(limbs))]
    for pose, box in list(zip(poses, poses.boxes, strict=True))[::-1]:  # The best goes on top.
        width = max(1, round(min(max(picture.shape[:2]) / 250, (box[2:] - box[:2]).max() / 45)))
        own = colour or (None if pose.id is None else hue(pose.id * GOLDEN_TURN))
        found = pose.keypoints[:, 2] > 0
        points = (pose.keypoints[:, :2].clip(-1e6, 1e6) * 2**SHIFT).round().astype(int).tolist()
        for (a, b), limb_colour in zip(limbs, limb_colours, strict=True):
            if found[a] and found[b]:
                cv2.line(
                    picture, points[a], points[b], own or limb_colour, width, cv2.LINE_AA, SHIFT
                )
        for joint in np.flatnonzero(found):
            radius = round((0.7 * width + 0.6) * 2**SHIFT)
            cv2.circle(picture, points[joint], radius, (255, 255, 255), -1, cv2.LINE_AA, SHIFT)
        if own and pose.id is not None and found.any():
            corner = int(box[0]), max(int(box[1]) - 3 * width, 14)
            scale = 0.3 + 0.12 * width
            cv2.putText(picture, str(pose.id), corner, cv2.FONT_HERSHEY_SIMPLEX, scale, own, 2)


def draw_maps(pixels: np.ndarray, maps: Maps, kind: str) -> np.ndarray:
    """Maps over a dimmed photo. Hue is the joint for heatmaps, and the direction for fields."""
    if kind not in BRANCHES:
        raise InputError(f"show must be 'heatmaps' or 'pafs', not {kind!r}")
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


def hue(turn: float) -> Colour:
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(turn % 1, 1, 1))
