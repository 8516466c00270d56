"""TensorFlow's ops under NumPy's names, so that `core.keypoints` also runs inside a graph."""

import tensorflow as tf

any = tf.reduce_any
concatenate = tf.concat
max = tf.reduce_max
mean = tf.reduce_mean
min = tf.reduce_min
minimum = tf.minimum
pad = tf.pad
sum = tf.reduce_sum
take = tf.gather
where = tf.where


def slices(values: tf.Tensor, count: int, axis: int) -> list[tf.Tensor]:
    """`tf.unstack`, which LiteRT has neither for 64-bit integers nor for empty tensors."""
    if values.dtype != tf.int64:  # It can split these, which is faster on ONNX Runtime.
        return [tf.squeeze(part, axis) for part in tf.split(values, count, axis)]
    return [tf.gather(values, at, axis=axis) for at in range(count)]
