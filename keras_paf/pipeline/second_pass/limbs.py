"""Left and right, chosen for whole limbs.

The refiner places each joint on its own, so a leg can jump sides between knee and ankle. The
parser's find followed the fields, so its legs hold together, even if it names them the wrong way
round. Each mirror pair is compared with the find, and one that contradicts its chain is swapped.
"""

import numpy as np
import tensorflow as tf

from keras_paf.core.skeleton import Skeleton
from keras_paf.pipeline.second_pass.oks import oks_nearness

LEAST_EVIDENCE = 0.4  # With less, swapping costs AP.
VOTE_SATURATION = 5.0  # Any clear agreement is a full vote, which the refiner's fit then weighs.


def keep_limbs_whole(
    table: tf.Tensor, find: tf.Tensor, areas: tf.Tensor, skeleton: Skeleton
) -> tf.Tensor:
    """Swap sides in `Look` tables (people, joints, 5), given keypoints (people, joints, 3)."""
    mirror = np.array(skeleton.mirror_order, np.int32)
    xy, fit, _ = tf.split(table, [2, 1, 2], axis=2)

    def support(keypoints: tf.Tensor) -> tf.Tensor:
        place, score = tf.split(keypoints, [2, 1], axis=2)
        squares = tf.reduce_sum(tf.square(xy - place), axis=2)
        return oks_nearness(squares, areas, skeleton.oks_sigmas) * tf.squeeze(score, 2)

    # Above 0 where a pair lies as the find has it, and below 0 where it lies the other way round.
    straight = support(find) - support(tf.gather(find, mirror, axis=1))
    straight += tf.gather(straight, mirror, axis=1)
    votes = tf.tanh(VOTE_SATURATION * straight) * tf.squeeze(fit, 2)
    verdict = tf.sign(tf.reduce_sum(tf.expand_dims(votes, 1) * same_chain(skeleton), axis=2))
    swapped = tf.expand_dims(tf.cast(straight * verdict < -LEAST_EVIDENCE, tf.float32), 2)
    return table * (1 - swapped) + tf.gather(table, mirror, axis=1) * swapped


def same_chain(skeleton: Skeleton) -> np.ndarray:
    """(joints, joints): 1 for the joints of a chain and of its mirror image."""
    together = np.zeros((len(skeleton), len(skeleton)), np.float32)
    for chain in skeleton.chains:
        both_sides = [*chain, *(skeleton.mirror_order[joint] for joint in chain)]
        together[np.ix_(both_sides, both_sides)] = 1
    return together
