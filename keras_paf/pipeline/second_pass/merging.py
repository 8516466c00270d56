"""From the looks at a photo's candidates to its people: sides, scores, and NMS."""

import numpy as np
import tensorflow as tf

from keras_paf.core.keypoints import boxes_around
from keras_paf.core.refiner_description import RefinerDescription
from keras_paf.pipeline import arrays
from keras_paf.pipeline.arrays import slices
from keras_paf.pipeline.parser.links import best_first
from keras_paf.pipeline.second_pass.limbs import keep_limbs_whole
from keras_paf.pipeline.second_pass.oks import oks_nearness

LEAST_SHOWING = 0.3  # A joint that is less likely than this to show is reported as missing.
AGREEING_LOOKS = 0.08  # Two places within this share of a person's size are averaged.
# How much the parser's score, and the chance that anyone is there, count in the final score.
FIRST_PASS_POWER, PERSON_POWER = 0.25, 3.0
FIND_WEIGHT = 0.1
DUPLICATE_OKS = 0.5
BOX_FILL = 0.6


def inputs(description: RefinerDescription) -> list[tf.TensorSpec]:
    joints = len(description.skeleton)
    return [
        tf.TensorSpec([None, None, 3], name="found"),
        tf.TensorSpec([None], name="found_scores"),
        tf.TensorSpec([None, joints, 5], name="look"),
        tf.TensorSpec([None, joints, 5], name="other_look"),
        tf.TensorSpec([joints], tf.int32, name="to_refiner"),
        tf.TensorSpec([None], tf.int32, name="to_model"),
        tf.TensorSpec([2], name="image_size"),
    ]


def merge(
    description: RefinerDescription,
    found: tf.Tensor,
    found_scores: tf.Tensor,
    look: tf.Tensor,
    other_look: tf.Tensor,
    to_refiner: tf.Tensor,
    to_model: tf.Tensor,
    image_size: tf.Tensor,
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The final keypoints (people, the model's joints, 3), scores and candidates' rows, best first.

    Args:
        found, found_scores: The parser's candidates.
        look, other_look: A `Look.table` for each. After only one look, it is given twice.
        to_refiner, to_model: From `core.joint_names.refiner_indices`.
    """
    skeleton = description.skeleton
    table = _average(look, other_look)
    areas = _areas(table)
    own_find = tf.gather(tf.pad(found, [[0, 0], [1, 0], [0, 0]]), to_refiner, axis=1)
    table = keep_limbs_whole(table, own_find, areas, skeleton)

    xy, fit, shows, person = tf.split(table, [2, 1, 1, 1], axis=2)
    xy = _drawn_to_find(xy, fit, own_find, areas, skeleton.oks_sigmas)
    confidence = fit * shows
    # The half joint in the divisor ranks a person of few joints below an equally sure whole one.
    quality = tf.reduce_sum(confidence, axis=[1, 2]) / (tf.reduce_sum(shows, axis=[1, 2]) + 0.5)
    scores = (
        quality
        * tf.reduce_mean(person, axis=[1, 2]) ** PERSON_POWER
        * found_scores**FIRST_PASS_POWER
    )

    inside = tf.minimum(tf.maximum(xy, 0), image_size - 1)
    in_photo = tf.reduce_max(tf.abs(xy - inside), axis=2, keepdims=True) <= 0.5
    reported = tf.cast(in_photo & (shows >= LEAST_SHOWING), tf.float32)
    refined = tf.concat([inside, tf.minimum(confidence, 1) * reported], axis=2)
    keypoints = tf.gather(tf.concat([refined, found], axis=1), to_model, axis=1)

    order = best_first(scores)
    xy, confidence, areas = (tf.gather(rows, order) for rows in (xy, confidence, areas))
    has_joints = tf.gather(tf.reduce_sum(reported, axis=[1, 2]), order) > 0
    distinct = _survive_nms(xy, confidence, areas, skeleton.oks_sigmas)
    kept = tf.gather(order, tf.squeeze(tf.where(distinct & has_joints), 1))
    return tf.gather(keypoints, kept), tf.gather(scores, kept), kept


def _average(look: tf.Tensor, other: tf.Tensor) -> tf.Tensor:
    """Places that agree are blended by confidence. Of two that don't, the surer one is taken."""
    (xy, rest), (other_xy, other_rest) = (tf.split(one, [2, 3], axis=2) for one in (look, other))
    weight, other_weight = (tf.square(_confidence(one)) + 1e-6 for one in (look, other))
    extent = tf.reduce_max(other_xy, 1, keepdims=True) - tf.reduce_min(other_xy, 1, keepdims=True)
    reach = AGREEING_LOOKS * tf.reduce_max(extent, 2, keepdims=True)
    agree = tf.reduce_sum(tf.square(xy - other_xy), 2, keepdims=True) < tf.square(reach)
    share = tf.where(
        agree, other_weight / (weight + other_weight), tf.cast(other_weight > weight, tf.float32)
    )
    return tf.concat([xy + share * (other_xy - xy), (rest + other_rest) / 2], axis=2)


def _drawn_to_find(
    xy: tf.Tensor, fit: tf.Tensor, find: tf.Tensor, areas: tf.Tensor, sigmas: np.ndarray
) -> tf.Tensor:
    """Where the parser put a joint close by, its place counts a little too."""
    place, score = tf.split(find, [2, 1], axis=2)
    nearness = oks_nearness(tf.reduce_sum(tf.square(xy - place), axis=2), areas, sigmas)
    weight = FIND_WEIGHT * score * tf.expand_dims(nearness, 2)
    return xy + (place - xy) * weight / (weight + fit)


def _confidence(table: tf.Tensor) -> tf.Tensor:
    _, fit, shows, _ = tf.split(table, [2, 1, 1, 1], axis=2)
    return fit * shows


def _areas(table: tf.Tensor) -> tf.Tensor:
    """(people, 1): each body's area as OKS needs it, from a box around its surer joints."""
    confidence = _confidence(table)
    sure = confidence - 0.3 * tf.reduce_max(confidence, 1, keepdims=True)
    low, high = tf.split(boxes_around(tf.concat([table[:, :, :2], sure], 2), arrays), 2, axis=1)
    extent = high - low + 0.2 * tf.reduce_max(high - low, 1, keepdims=True) + 4
    width, height = tf.split(extent, 2, axis=1)
    return BOX_FILL * width * height


def _survive_nms(
    xy: tf.Tensor, confidence: tf.Tensor, areas: tf.Tensor, sigmas: np.ndarray
) -> tf.Tensor:
    """Who does not repeat a better person. Two halves of one body come back as two whole ones."""
    x, y = slices(xy, 2, axis=2)
    squares = tf.square(tf.expand_dims(x, 1) - x) + tf.square(tf.expand_dims(y, 1) - y)
    # By the larger of two areas, a face found on its own repeats the body that it belongs to.
    larger = tf.maximum(tf.expand_dims(areas, 1), areas)
    nearness = oks_nearness(squares, larger, sigmas)  # (people, others, joints)
    weights = tf.transpose(confidence, [0, 2, 1]) + 1e-6
    oks = tf.reduce_sum(nearness * weights, axis=2) / tf.reduce_sum(weights, axis=2)
    rank = tf.range(tf.shape(xy)[0])
    repeats = tf.cast((oks > DUPLICATE_OKS) & (rank < tf.expand_dims(rank, 1)), tf.float32)
    # Only those who are kept themselves may suppress others. Two rounds stand in for a loop.
    kept = tf.cast(tf.reduce_sum(repeats, axis=1) < 0.5, tf.float32)
    return tf.reduce_sum(repeats * kept, axis=1) < 0.5
