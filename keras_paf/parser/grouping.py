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
    no_rank = tf.fill(tf.shape(alone), tf.shape(ends, tf.int64)[0])

    def merge_best(ends: tf.Tensor, group: tf.Tensor, held: tf.Tensor) -> tuple:
        rank = tf.range(tf.shape(ends, tf.int64)[0])[:, None]
        best = tf.tensor_scatter_nd_min(no_rank, ends[:, :, None], tf.concat([rank, rank], 1))
        # The difference is 0 at an end for which this link is the best, and below 0 otherwise.
        taken = tf.gather_nd(ends, tf.where(tf.reduce_min(tf.gather(best, ends) - rank, 1) == 0))
        stays, goes = tf.split(taken, 2, axis=1)
        renamed = tf.tensor_scatter_nd_update(alone, goes, tf.squeeze(stays, 1))
        held = tf.tensor_scatter_nd_add(held, stays, tf.gather_nd(held, goes))
        ends = tf.gather(renamed, ends)
        shared = tf.bitwise.bitwise_and(*tf.unstack(tf.gather(held, ends), 2, axis=1))
        possible = tf.where(tf.reduce_max(shared, axis=1) == 0)
        return tf.gather_nd(ends, possible), tf.gather(renamed, group), held

    bits = _joint_bits(joints)
    _, group, _ = tf.while_loop(
        lambda ends, *_: tf.shape(ends)[0] > 0,
        merge_best,
        (ends, alone, tf.gather(bits, alone // slots)),
        tuple(map(tf.TensorShape, ([None, 2], [None], [None, bits.shape[1]]))),
    )
    return group


def _joint_bits(joints: int) -> np.ndarray:
    """(joints, words): a bit for each joint, so that a group's joints are a sum of rows."""
    word, bit = np.divmod(np.arange(joints), WORD_BITS)
    bits = np.zeros((joints, word[-1] + 1), np.int32)
    bits[np.arange(joints), word] = 1 << bit
    return bits
