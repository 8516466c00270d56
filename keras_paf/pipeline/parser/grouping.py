"""Step 3: links become people."""

import numpy as np
import tensorflow as tf

WORD_BITS = 30  # So that the sum of two words can't overflow.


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
    alone, bits = tf.range(joints * slots, dtype=tf.int64), _joint_bits(joints)
    peak_count, words = tf.size(alone), bits.shape[1]

    # The time goes on the number of ops, not on their sizes, so `rank` is shaped as `ends` is.
    def merge_best(ends: tf.Tensor, rank: tf.Tensor, group: tf.Tensor, held: tf.Tensor) -> tuple:
        segments = tf.cast(tf.reshape(ends, [-1]), tf.int32)
        best = tf.math.unsorted_segment_min(tf.reshape(rank, [-1]), segments, peak_count)
        # The difference is 0 at an end for which this link is the best, and above 0 otherwise.
        taken = tf.gather_nd(ends, _zero_rows(rank - tf.gather(best, ends)))
        stays, goes = tf.gather(taken, [0], axis=1), tf.gather(taken, [1], axis=1)
        renamed = tf.tensor_scatter_nd_update(alone, goes, tf.squeeze(stays, 1))
        held = tf.tensor_scatter_nd_add(held, stays, tf.gather_nd(held, goes))
        ends = tf.gather(renamed, ends)
        one, other = tf.split(tf.reshape(tf.gather(held, ends), [-1, 2 * words]), 2, axis=1)
        # Twice the bits that both have. LiteRT has no bitwise and.
        left = _zero_rows(one + other - tf.bitwise.bitwise_xor(one, other))
        return tf.gather_nd(ends, left), tf.gather_nd(rank, left), tf.gather(renamed, group), held

    rank = tf.stack([tf.range(tf.shape(ends)[0])] * 2, axis=1)
    held = tf.reshape(tf.tile(bits, [1, tf.cast(slots, tf.int32)]), [-1, words])
    _, _, group, _ = tf.while_loop(
        lambda ends, *_: tf.size(ends, tf.int64) > 0,
        merge_best,
        (ends, rank, alone, held),
        tuple(map(tf.TensorShape, ([None, 2], [None, 2], [None], [None, words]))),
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
