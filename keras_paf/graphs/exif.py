"""Reads the EXIF orientation of a JPEG or PNG inside a graph. Anything unreadable means upright.

Every read is bounded by the file, and every step of a walk moves forward.
"""

from collections.abc import Callable

import tensorflow as tf

ORIENTATION_TAG = 0x0112
NUMBER_WIDTHS = {3: 2, 4: 4}  # TIFF's SHORT and LONG, in bytes.
ENTRY_BYTES = 12
MOST_SEGMENTS = 65536  # Bounds the time spent on a file made of empty ones.


def jpeg_orientation(file: tf.Tensor) -> tf.Tensor:
    def is_exif(at: tf.Tensor) -> tf.Tensor:
        return (cut(file, at, 2) == b"\xff\xe1") & (cut(file, at + 4, 6) == b"Exif\0\0")

    def goes_on(at: tf.Tensor) -> tf.Tensor:
        return (cut(file, at, 1) == b"\xff") & (cut(file, at, 2) != b"\xff\xda")  # Start of scan.

    def step(at: tf.Tensor) -> tf.Tensor:
        is_filler = cut(file, at, 2) == b"\xff\xff"
        return at + tf.where(is_filler, tf.ones_like(at), 2 + number(file, at + 2, 2))

    at = _walk(2, is_exif, goes_on, step)
    length = tf.where(is_exif(at), number(file, at + 2, 2) - 8, 0)
    return tiff_orientation(cut(file, at + 10, length))


def png_orientation(file: tf.Tensor) -> tf.Tensor:
    def is_exif(at: tf.Tensor) -> tf.Tensor:
        return cut(file, at + 4, 4) == b"eXIf"

    def goes_on(at: tf.Tensor) -> tf.Tensor:
        return (cut(file, at + 4, 4) != b"IEND") & (cut(file, at, 1) != b"")

    at = _walk(8, is_exif, goes_on, step=lambda at: at + 12 + number(file, at, 4))
    return tiff_orientation(cut(file, at + 8, tf.where(is_exif(at), number(file, at, 4), 0)))


def tiff_orientation(tiff: tf.Tensor) -> tf.Tensor:
    """The orientation, 1 to 8, in the first directory of an EXIF block."""
    little = cut(tiff, 0, 2) == b"II"
    directory = number(tiff, 4, 4, little)
    room = (tf.cast(tf.strings.length(tiff), tf.int64) - directory - 2) // ENTRY_BYTES
    count = tf.maximum(tf.minimum(number(tiff, directory, 2, little), room), 0)
    entries = directory + 2 + ENTRY_BYTES * tf.range(count)
    is_orientation = number(tiff, entries, 2, little) == ORIENTATION_TAG
    kind, value = number(tiff, entries + 2, 2, little), tf.zeros_like(entries)
    for known, width in NUMBER_WIDTHS.items():
        value = tf.where(kind == known, number(tiff, entries + 8, width, little), value)
    sound = is_orientation & (value <= 8) & (little | (cut(tiff, 0, 2) == b"MM"))
    return tf.maximum(tf.reduce_max(tf.where(sound, value, 0)), 1)


def cut(data: tf.Tensor, start: tf.Tensor, length: tf.Tensor) -> tf.Tensor:
    """`data[start : start + length]` for one start or a vector of them. Past the end, empty."""
    end = tf.cast(tf.strings.length(data), tf.int64)
    start = tf.minimum(tf.cast(start, tf.int64), end)
    length = tf.maximum(tf.cast(length, tf.int64), tf.zeros_like(start))
    return tf.strings.substr(data, start, length)


def number(data: tf.Tensor, start: tf.Tensor, width: int, little: tf.Tensor = False) -> tf.Tensor:
    """The unsigned integer of `width` bytes at `start`. Bytes past the end are zeros."""
    digits = tf.io.decode_raw(cut(data, start, width), tf.uint8, fixed_length=width)
    places = [256**place for place in range(width)]
    weights = tf.where(little, tf.constant(places, tf.int64), tf.constant(places[::-1], tf.int64))
    return tf.reduce_sum(tf.cast(digits, tf.int64) * weights, axis=-1)


def _walk(start: int, found: Callable, goes_on: Callable, step: Callable) -> tf.Tensor:
    (at,) = tf.while_loop(
        lambda at: goes_on(at) & ~found(at),
        lambda at: (tf.ensure_shape(step(at), []),),
        (tf.constant(start, tf.int64),),
        maximum_iterations=MOST_SEGMENTS,
    )
    return at
