import keras
import numpy as np
import pytest
import tensorflow as tf

from keras_paf.models.batch_norm import FusedBatchNorm, fuse_batch_norms


def normed(**options):
    pixels = keras.Input((None, None, 3))
    return keras.Model(pixels, keras.layers.BatchNormalization(momentum=0.8, **options)(pixels))


@pytest.mark.parametrize("dtype", ["float32", "mixed_bfloat16"])
def test_it_trains_as_the_stock_layer_does(dtype, tmp_path):
    values, slopes = tf.constant(
        np.random.default_rng(0).normal(2, 3, (2, 4, 16, 16, 3)), "float32"
    )
    fuse_batch_norms(normed(dtype=dtype)).save(tmp_path / "a.keras")
    stock, fused, results = normed(dtype=dtype), keras.saving.load_model(tmp_path / "a.keras"), []
    assert type(fused.layers[1]) is FusedBatchNorm
    for model in (stock, fused):
        with tf.GradientTape() as tape:
            tape.watch(values)
            outputs = tf.cast(model(values, training=True), "float32")
        gradients = tape.gradient(outputs, [values, *model.trainable_variables], slopes)
        results.append([outputs, *gradients, *model.get_weights()])
    for expected, found in zip(*results, strict=True):
        assert np.allclose(expected, found, rtol=1e-2, atol=1e-2)


@pytest.mark.parametrize("options", [{"scale": False}, {"synchronized": True}])
def test_special_ones_are_left(options):
    assert type(fuse_batch_norms(normed(**options)).layers[1]) is keras.layers.BatchNormalization
