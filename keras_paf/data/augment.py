"""Choosing a view of a photo, and taking it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import tensorflow as tf

from keras_paf.core import grid
from keras_paf.core.errors import InputError, require_flag, require_number
from keras_paf.core.skeleton import Skeleton
from keras_paf.pipeline import decode, resize

LUMA = (0.299, 0.587, 0.114)
GREY = 128.0


@dataclass(frozen=True)
class Augmentation:
    """How samples vary.

    Attributes:
        scale: The range of the zoom, relative to the size at which `predict` sees the photo.
        subject_height: If given, the zoom is relative to the one that makes a chosen
            individual this many pixels high, as in the paper.
        rotation: The most degrees either way. 180 suits a camera that looks straight down.
        mirror: By default, only if the skeleton has mirror pairs and no side is left unpaired.
        shift: The most that the crop's centre lies from that individual, as a share of the crop.
        colour: The strength of changes to brightness, contrast, saturation and tint.
    """

    scale: tuple[float, float] = (0.75, 1.4)
    subject_height: float | None = None
    rotation: float = 30
    mirror: bool | None = None
    shift: float = 0.35
    colour: float = 0.3

    def __post_init__(self) -> None:
        require_number(rotation=self.rotation, shift=self.shift, colour=self.colour)
        require_flag(mirror=self.mirror)
        if not 0 < self.scale[0] <= self.scale[1]:
            raise InputError(f"scale must be a range above 0, not {self.scale}")
        if not 0 <= self.rotation <= 180:
            raise InputError(f"rotation must be from 0 to 180 degrees, not {self.rotation}")

    def mirrors(self, skeleton: Skeleton) -> bool:
        if self.mirror is None:  # Without pairs, there may be sides whose names don't show it.
            return bool(skeleton.mirror_pairs) and not skeleton.unpaired
        if self.mirror:
            skeleton.require_paired_sides()
        return self.mirror


class View(NamedTuple):
    matrix: tf.Tensor  # 3x3, from the photo's (x, y, 1) to the sample's.
    zoom: tf.Tensor
    mirrored: tf.Tensor


def whole_view(image_size: tf.Tensor, size: int) -> View:
    """The photo as `predict` sees it."""
    zoom = size / tf.reduce_max(image_size)
    return View(_resizing(tf.stack([zoom, zoom])), zoom, tf.constant(False))


def random_view(
    image_size: tf.Tensor,
    boxes: tf.Tensor,
    size: int,
    crop: int,
    options: Augmentation,
    mirror: bool,
    seed: tf.Tensor,
) -> View:
    """A square of `crop` pixels around one of the boxes, or anywhere if there are none."""
    uniform = tf.random.stateless_uniform([8], seed)
    pick, scale, turn, flip = tf.unstack(uniform[:4])
    anywhere = tf.tile(uniform[4:6] * image_size, [2])
    count = tf.shape(boxes)[0]
    box = tf.concat([boxes, [anywhere]], axis=0)[
        tf.cast(pick * tf.cast(count, tf.float32), tf.int32)
    ]

    zoom = size / tf.reduce_max(image_size)
    if options.subject_height:
        zoom = tf.where(count > 0, options.subject_height / tf.maximum(box[3] - box[1], 16), zoom)
    low, high = options.scale
    zoom *= low * (high / low) ** scale

    centre = (box[:2] + box[2:]) / 2 + (2 * uniform[6:] - 1) * options.shift * crop / zoom
    margin = tf.minimum(0.4 * crop / zoom, image_size / 2)  # Spends few pixels on padding.
    centre = tf.clip_by_value(centre, margin, image_size - margin)
    mirrored = (flip < 0.5) & mirror
    linear = zoom * turning((2 * turn - 1) * math.radians(options.rotation), mirrored)
    return View(affine(linear, (crop - 1) / 2 - tf.linalg.matvec(linear, centre)), zoom, mirrored)


def turning(angle: tf.Tensor, mirrored: tf.Tensor) -> tf.Tensor:
    """The 2x2 matrix that mirrors x if asked, and then rotates."""
    hand, cos, sin = tf.where(mirrored, -1.0, 1.0), tf.cos(angle), tf.sin(angle)
    return tf.stack([[hand * cos, -sin], [hand * sin, cos]])


def take_pixels(
    file: tf.Tensor, image_size: tf.Tensor, view: View, crop_size: tuple[int, int]
) -> tf.Tensor:
    """Float pixels (height, width, 3). A large photo is first shrunk as `predict` shrinks it."""
    needed = tf.maximum(tf.cast(image_size * view.zoom, tf.int32), 1)
    image_size = tf.cast(image_size, tf.int32)
    decoded = decode.decode(file, tf.reduce_max(image_size), tf.reduce_max(needed))
    pooled, span = resize.pool(decoded, image_size, needed)
    pixels = _warp(pooled, view.matrix @ _resizing(span), crop_size, "BILINEAR", GREY)
    return tf.cast(tf.ensure_shape(pixels, [*crop_size[::-1], 3]), tf.float32)


def take_mask(
    file: tf.Tensor, image_size: tf.Tensor, view: View, cells: int, stride: int
) -> tf.Tensor:
    """(cells, cells, 1), true where ignored."""

    def warp() -> tf.Tensor:
        mask = tf.io.decode_png(file, 1)
        to_photo = _resizing(image_size / tf.cast(resize.size_of(mask), tf.float32))
        to_cells = _resizing(tf.fill([2], 1 / stride))
        return _warp(mask, to_cells @ view.matrix @ to_photo, (cells, cells), "NEAREST", 0.0) > 0

    return tf.cond(file == b"", lambda: tf.zeros([cells, cells, 1], tf.bool), warp)


def take_keypoints(keypoints: tf.Tensor, view: View) -> tf.Tensor:
    xy = tf.linalg.matvec(view.matrix[:2, :2], keypoints[..., :2]) + view.matrix[:2, 2]
    return tf.concat([xy, keypoints[..., 2:]], axis=-1)


def recolour(pixels: tf.Tensor, strength: float, seed: tf.Tensor) -> tf.Tensor:
    """All four changes as one matrix, so that the pixels are passed over once."""
    uniform = tf.random.stateless_uniform([6], seed, -strength, strength)
    brightness, contrast, saturation = tf.unstack(uniform[:3])
    to_grey = tf.constant([LUMA] * 3)
    mix = (to_grey + (1 + saturation) * (tf.eye(3) - to_grey)) * (1 + uniform[3:, None] / 4)
    mixed = tf.matmul(tf.reshape(pixels, [-1, 3]), (1 + contrast) * mix, transpose_b=True)
    mixed += GREY * (brightness - contrast)
    return tf.reshape(tf.clip_by_value(mixed, 0, 255), pixels.shape)


def _resizing(scale: tf.Tensor) -> tf.Tensor:
    return affine(tf.linalg.diag(scale), grid.rescale(0.0, scale))


def affine(linear: tf.Tensor, shift: tf.Tensor) -> tf.Tensor:
    return tf.concat([tf.concat([linear, shift[:, None]], axis=1), [[0.0, 0.0, 1.0]]], axis=0)


def _warp(
    image: tf.Tensor, matrix: tf.Tensor, size: tuple[int, int], method: str, fill: float
) -> tf.Tensor:
    return tf.raw_ops.ImageProjectiveTransformV3(
        images=image[None],
        transforms=tf.reshape(tf.linalg.inv(matrix), [1, 9])[:, :8],
        output_shape=size[::-1],
        fill_value=fill,
        interpolation=method,
    )[0]
