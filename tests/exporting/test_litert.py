import cv2
import numpy as np
import pytest
from tensorflow.lite.tools import flatbuffer_utils

import keras_paf
from keras_paf import Description, Poses, skeletons
from tests.helpers import assert_same_people

interpreter = pytest.importorskip("ai_edge_litert.interpreter", reason="LiteRT is not installed")
pytestmark = pytest.mark.slow


def test_the_stock_interpreter_gives_predicts_people(tmp_path, photo):
    path = keras_paf.export(None, tmp_path / "pose.tflite", precision="int8")
    run = interpreter.Interpreter(str(path)).get_signature_runner()
    for pixels in (photo, np.zeros((1, 1, 3), np.uint8), cv2.resize(photo, (1500, 1000))):
        outputs = {name: value[0] for name, value in run(pixels=pixels[None]).items()}
        assert outputs.keys() == {"keypoints", "scores", "boxes", "num_people", "cut_off"}
        found = Poses.from_export(outputs, skeletons.COCO)
        if pixels.any():
            assert_same_people(found, keras_paf.predict(pixels), 0.012 * pixels.shape[1], sure=0.7)
        else:
            assert len(found) == 0

    model = flatbuffer_utils.read_model(str(path))
    assert not any(code.customCode for code in model.operatorCodes)  # Flex ops are custom ones.
    (entry,) = (one for one in model.metadata if one.name == b"keras_paf")
    assert Description.from_json(bytes(model.buffers[entry.buffer].data)).skeleton == skeletons.COCO
