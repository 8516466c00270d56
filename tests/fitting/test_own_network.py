import json

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

import keras_paf
from keras_paf import Description, InputError, Predictor, models

pytestmark = pytest.mark.slow


def own_network(skeleton, stride=8, stated=8):
    nested = keras.Sequential(
        [
            layers.Conv2D(8, 8, stride, "same"),
            layers.Conv2D(8, 3, padding="same", groups=2, activation="gelu"),
            layers.BatchNormalization(),
            layers.Activation("swish"),
        ]
    )
    description = Description(skeleton, size=128, stride=stated)
    return models.assemble(
        "mine", description, lambda x: nested(x) * 0.5 + 1, lambda x, _: [x, x], 1
    )


def test_it_goes_through_train_predict_and_every_export(arrows, tmp_path):
    seen, run, photo = [], tmp_path / "run", next(arrows.photos())[1]

    def stop_once(epoch, logs):
        seen.append((epoch, "val_AP" in logs))
        if len(seen) == 2:
            raise KeyboardInterrupt

    def train():
        callbacks = [keras.callbacks.LambdaCallback(on_epoch_end=stop_once)]
        model = own_network(arrows.skeleton)
        return keras_paf.train(
            arrows, run, model=model, callbacks=callbacks, crop=64, epochs=2, steps_per_epoch=2
        )

    with pytest.raises(KeyboardInterrupt):
        train()
    expected = Predictor(keras_paf.load_model(train())).maps(photo).pafs
    assert seen == [(0, True), (1, True), (1, True)]
    assert len(json.loads((run / "run.json").read_text())["history"]) == 2
    for exported in (run / "model.onnx", keras_paf.export(run, tmp_path / "serving")):
        assert np.allclose(Predictor(exported).maps(photo).pafs, expected, atol=1e-5)
    assert b"TFL3" in keras_paf.export(run, tmp_path / "a.tflite").read_bytes()[:8]


@pytest.mark.parametrize("stride", [4, 16])
def test_a_backbone_at_another_stride_is_refused_until_that_is_stated(arrows, stride):
    with pytest.raises(InputError, match=f"at stride {stride},"):
        own_network(arrows.skeleton, stride)
    predictor = Predictor(own_network(arrows.skeleton, stride, stride))
    photo = np.zeros((72, 128, 3), np.uint8)
    assert predictor.maps(photo).pafs.shape[:2] == (-(-72 // stride), 128 // stride)
    assert len(predictor(photo)) == 0


def test_an_op_that_onnx_lacks_is_refused_and_nothing_is_written(arrows, tmp_path):
    def backbone(pixels):
        return keras.ops.erfinv(layers.Conv2D(4, 8, 8, activation="tanh")(pixels))

    model = models.assemble("mine", Description(arrows.skeleton), backbone, lambda x, _: [x, x], 1)
    with pytest.raises(InputError, match="Erfinv, which ONNX lacks"):
        keras_paf.export(model, tmp_path / "a.onnx")
    assert not list(tmp_path.iterdir())


def test_a_pyramid_that_needs_a_larger_multiple_is_refused(arrows):
    def pyramid(pixels):
        coarse = layers.UpSampling2D()(layers.Conv2D(4, 3, 16, "same")(pixels))
        return layers.Add()([layers.Conv2D(4, 3, 8, "same")(pixels), coarse])

    with pytest.raises(InputError, match="multiple"):
        models.vgg19(arrows.skeleton, 1, backbone=pyramid)


def test_the_papers_stages_take_another_backbone(arrows):
    model = models.vgg19(arrows.skeleton, 1, backbone=layers.Conv2D(8, 8, 8))
    assert model(tf.zeros([1, 32, 48, 3]))[1].shape == (1, 4, 6, 4)
