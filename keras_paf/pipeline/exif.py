"""Reads the orientation tag of a JPEG or PNG inside a graph. Anything unreadable means upright.

Every read is bounded by the file, and every step of a walk moves forward.
"""

from collections.abc import Callable

import tensorflow as tf

ORIENTATION_TAG = 0x0112
NUMBER_WIDTHS = {3: 2, 4: 4}  # TIFF's SHORT and LONG, in bytes.
ENTRY_BYTES = 12
XMP_ORIENTATION = r'^\C*?tiff:Orientation(?:="|>)(\d)\C*'  # \C is any byte.
MOST_SEGMENTS = 65536  # Bounds the time spent on a file made of empty ones.


def jpeg_orientation(file: tf.Tensor) -> tf.Tensor:
    def goes_on(at: tf.Tensor) -> tf.Tensor:
        return (cut(file, at, 1) == b"\xff") & (cut(file, at, 2) != b"\xff\xda")  # Start of scan.

    def step(at: tf.Tensor) -> tf.Tensor:
        is_filler = cut(file, at, 2) == b"\xff\xff"
        return at + tf.where(is_filler, tf.ones_like(at), 2 + number(file, at + 2, 2))

    def segment(label: bytes) -> tf.Tensor:
        def found(at: tf.Tensor) -> tf.Tensor:
            return (cut(file, at, 2) == b"\xff\xe1") & (cut(file, at + 4, len(label)) == label)

        at = _walk(2, found, goes_on, step)
        length = tf.where(found(at), number(file, at + 2, 2) - 2 - len(label), 0)
        return cut(file, at + 4 + len(label), length)

    return _orientation(segment(b"Exif\0\0"), segment(b"http://ns.adobe.com/xap/1.0/\0"))


def png_orientation(file: tf.Tensor) -> tf.Tensor:
    return _orientation(_png_chunk(file, b"eXIf"), _png_chunk(file, b"iTXtXML:com.adobe.xmp\0"))


def png_frames(file: tf.Tensor) -> tf.Tensor:
    """How many frames an animation states, or 0 for a still."""
    return number(_png_chunk(file, b"acTL"), 0, 4)


def _png_chunk(file: tf.Tensor, label: bytes) -> tf.Tensor:
    def goes_on(at: tf.Tensor) -> tf.Tensor:
        return (cut(file, at + 4, 4) != b"IEND") & (cut(file, at, 1) != b"")

    def found(at: tf.Tensor) -> tf.Tensor:
        return cut(file, at + 4, len(label)) == label

    at = _walk(8, found, goes_on, step=lambda at: at + 12 + number(file, at, 4))
    return cut(file, at + 8, tf.where(found(at), number(file, at, 4), 0))


def _orientation(tiff: tf.Tensor, xmp: tf.Tensor) -> tf.Tensor:
    """EXIF's word, or else XMP's, which is how Pillow reads a file for `predict`."""
    stated = tiff_orientation(tiff)
    return tf.where(stated > 0, stated, xmp_orientation(xmp))


def xmp_orientation(xmp: tf.Tensor) -> tf.Tensor:
    digit = tf.strings.regex_replace(xmp, XMP_ORIENTATION, r"\1", replace_global=False)
    is_digit = digit == tf.constant(list("12345678"))
    return tf.reduce_max(tf.where(is_digit, tf.range(1, 9, dtype=tf.int64), 1))


def tiff_orientation(tiff: tf.Tensor) -> tf.Tensor:
    """The orientation, 1 to 8, in the first directory of an EXIF block, or 0 for none."""
    little = cut(tiff, 0, 2) == b"II"
    directory = number(tiff, 4, 4, little)
    room = (tf.cast(tf.strings.length(tiff), tf.int64) - directory - 2) // ENTRY_BYTES
    count = tf.maximum(tf.minimum(number(tiff, directory, 2, little), room), 0)
    entries = directory + 2 + ENTRY_BYTES * tf.range(count)
    is_orientation = number(tiff, entries, 2, little) == ORIENTATION_TAG
    kind, value = number(tiff, entries + 2, 2, little), tf.zeros_like(entries)
    for known, width in NUMBER_WIDTHS.items():
        value = tf.where(kind == known, number(tiff, entries + 8, width, little), value)
    stated = is_orientation & (little | (cut(tiff, 0, 2) == b"MM"))
    value = tf.where((value >= 1) & (value <= 8), value, 1)
    return tf.maximum(tf.reduce_max(tf.where(stated, value, 0)), 0)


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
