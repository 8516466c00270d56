"""What every export returns."""

import tensorflow as tf

from keras_paf.description import Description

PER_PERSON = ("keypoints", "scores", "boxes")
NAMES = (*PER_PERSON, "num_people")


def select(keypoints: tf.Tensor, scores: tf.Tensor, description: Description) -> list[tf.Tensor]:
    """The keypoints, scores, boxes and number of the people to report, of all that were parsed."""
    sure = tf.reduce_sum(tf.cast(scores >= description.min_score, tf.int32))
    count = tf.minimum(sure, description.max_people)
    keypoints, scores = keypoints[:count], scores[:count]
    xy, joint_scores = tf.split(keypoints, [2, 1], axis=2)
    aside = tf.cast(joint_scores <= 0, tf.float32) * 1e9  # Keeps missing joints out of the box.
    boxes = tf.concat([tf.reduce_min(xy + aside, axis=1), tf.reduce_max(xy - aside, axis=1)], 1)
    return [keypoints, scores, boxes, count]
