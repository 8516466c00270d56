import keras
import numpy as np
import pytest
import tensorflow as tf

from keras_paf import Skeleton, losses
from keras_paf.core.description import Description
from keras_paf.data import make_targets

STICK = Description(Skeleton(["a", "b"], [(0, 1)]), background=True)


def targets(*people):
    keypoints = np.reshape(people, (-1, 2, 3))
    return [
        part.numpy() for part in make_targets(keypoints, np.zeros(len(keypoints)), (8, 8), STICK)
    ]


def test_heatmaps_take_the_maximum_and_fields_the_mean():
    heatmaps, pafs = targets([[3.5, 27.5, 2], [59.5, 27.5, 1]], [[11.5, 27.5, 2], [11.5, 59.5, 2]])
    assert heatmaps[3, :3, 0] == pytest.approx([1, 1, np.exp(-64 / 98)])
    assert heatmaps[..., 2] == pytest.approx(1 - heatmaps[..., :2].max(2))
    assert pafs[[3, 3, 6, 0], [5, 1, 1, 5]].tolist() == [[1, 0], [0.5, 0.5], [0, 1], [0, 0]]


@pytest.mark.parametrize("people", [[], [[[20, 20, 2], [20, 20, 2]]], [[[20, 20, 2], [0, 0, 0]]]])
def test_nobody_and_limbs_of_no_length_give_no_field(people):
    heatmaps, pafs = targets(*people)
    assert np.isfinite(heatmaps).all()
    assert (pafs == 0).all()


@pytest.mark.parametrize("loss", [losses.MaskedL2, losses.MaskedL1, losses.FocalL2])
def test_a_masked_value_gives_no_gradient(loss):
    random = np.random.default_rng(0)
    truth, weights = random.random((2, 4, 4, 3)), random.random((2, 4, 4, 3)) < 0.5
    guess = tf.Variable(random.random(truth.shape, np.float32))
    with tf.GradientTape() as tape:
        value = keras.losses.deserialize(keras.losses.serialize(loss()))(truth, guess, weights)
    assert ((tape.gradient(value, guess).numpy() != 0) == weights).all()


def test_loss_values():
    truth, guess = tf.constant([[1.0, 0.0]]), tf.constant([[0.5, 0.1]])
    values = [
        float(loss()(truth, guess)) for loss in (losses.MaskedL2, losses.MaskedL1, losses.FocalL2)
    ]
    assert values == pytest.approx([0.13, 0.3, 0.063])
