"""Step 3: links become people."""

import numpy as np
import tensorflow as tf

WORD_BITS = 31


def group_peaks(ends: tf.Tensor, joints: int, slots: tf.Tensor) -> tf.Tensor:
    """Take links best first, and join two groups only if they share no joint.

    A link that is the best one left for both of its groups would be taken whatever happens
    elsewhere. So each round takes all such links at once, and the number of rounds depends on
    the skeleton rather than on the number of people.

    Args:
        ends: (links, 2), the peaks of each link, best link first.

    Returns:
        (joints * slots,), for each peak the number of one peak that stands for its group.
    """
    alone = tf.range(joints * slots, dtype=tf.int64)
    count = tf.shape(ends, tf.int64)[0]
    no_rank, bits = tf.fill(tf.shape(alone), count), _joint_bits(joints)

    # The time goes on the number of ops, not on their sizes, so `rank` is shaped as `ends` is.
    def merge_best(ends: tf.Tensor, rank: tf.Tensor, group: tf.Tensor, held: tf.Tensor) -> tuple:
        best = tf.tensor_scatter_nd_min(no_rank, tf.expand_dims(ends, 2), rank)
        # The difference is 0 at an end for which this link is the best, and above 0 otherwise.
        stays, goes = tf.split(tf.gather_nd(ends, _zero_rows(rank - tf.gather(best, ends))), 2, 1)
        renamed = tf.tensor_scatter_nd_update(alone, goes, tf.squeeze(stays, 1))
        held = tf.tensor_scatter_nd_add(held, stays, tf.gather_nd(held, goes))
        ends = tf.gather(renamed, ends)
        both = tf.reshape(tf.gather(held, ends), [-1, 2 * bits.shape[1]])
        left = _zero_rows(tf.bitwise.bitwise_and(*tf.split(both, 2, axis=1)))
        return tf.gather_nd(ends, left), tf.gather_nd(rank, left), tf.gather(renamed, group), held

    _, _, group, _ = tf.while_loop(
        lambda ends, *_: tf.cast(tf.size(ends, tf.int64), tf.bool),
        merge_best,
        (ends, tf.stack([tf.range(count)] * 2, axis=1), alone, tf.gather(bits, alone // slots)),
        tuple(map(tf.TensorShape, ([None, 2], [None, 2], [None], [None, bits.shape[1]]))),
    )
    return group


def _zero_rows(values: tf.Tensor) -> tf.Tensor:
    return tf.where(tf.reduce_max(values, axis=1) == 0)


def _joint_bits(joints: int) -> np.ndarray:
    """(joints, words): a bit for each joint, so that a group's joints are a sum of rows."""
    word, bit = np.divmod(np.arange(joints), WORD_BITS)
    bits = np.zeros((joints, word[-1] + 1), np.int32)
    bits[np.arange(joints), word] = 1 << bit
    return bits
