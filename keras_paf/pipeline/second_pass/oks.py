"""COCO's measure of how near two places of one joint are."""

import numpy as np
import tensorflow as tf


def oks_nearness(squares: tf.Tensor, areas: tf.Tensor, sigmas: np.ndarray) -> tf.Tensor:
    """From squared distances (..., joints) and body areas (..., 1) to values from 0 to 1."""
    exponents = squares / (areas * (-8 * sigmas**2).astype(np.float32))
    return tf.exp(tf.maximum(exponents, -25))  # Subnormal numbers are very slow.
