import cv2
import numpy as np
import pytest
from tensorflow.lite.tools import flatbuffer_utils

import keras_paf
from keras_paf import Description, Poses, skeletons
from tests.helpers import assert_same_people

interpreter = pytest.importorskip("ai_edge_litert.interpreter", reason="LiteRT is not installed")
compiled_model = pytest.importorskip("ai_edge_litert.compiled_model")
pytestmark = pytest.mark.slow


def compiled_runner(path):
    model = compiled_model.CompiledModel.from_file(
        str(path), compiled_model.HardwareAccelerator.CPU
    )
    key, shapes = "serving_default", {"keypoints": (1, 100, 17, 3), "scores": (1, 100)}
    shapes |= {"boxes": (1, 100, 4), "num_people": (1,), "cut_off": (1,)}

    def run(pixels):
        model.resize_input_tensor_by_name(key, "pixels", pixels.shape)
        given = model.create_input_buffer_by_name(key, "pixels")
        given.write(pixels)
        outputs = {name: model.create_output_buffer_by_name(key, name) for name in shapes}
        model.run_by_name(key, {"pixels": given}, outputs)
        return {
            name: outputs[name]
            .read(np.prod(shape), np.float32 if len(shape) > 1 else np.int32)
            .reshape(shape)
            for name, shape in shapes.items()
        }

    return run


def test_both_runtimes_give_predicts_people(tmp_path, photo):
    path = keras_paf.export(None, tmp_path / "pose.tflite", precision="int8")
    runners = interpreter.Interpreter(str(path)).get_signature_runner(), compiled_runner(path)
    for pixels in (photo, np.zeros((1, 1, 3), np.uint8), cv2.resize(photo, (1500, 1000))):
        for run in runners:
            outputs = {name: value[0] for name, value in run(pixels=pixels[None]).items()}
            assert outputs.keys() == {"keypoints", "scores", "boxes", "num_people", "cut_off"}
            found = Poses.from_export(outputs, skeletons.COCO)
            assert outputs["keypoints"].shape == (100, 17, 3)
            assert not outputs["keypoints"][len(found) :].any() and not outputs["cut_off"]
            if pixels.any():
                expected = keras_paf.predict(pixels)
                assert_same_people(found, expected, 0.012 * pixels.shape[1], sure=0.7)
            else:
                assert len(found) == 0

    model = flatbuffer_utils.read_model(str(path))
    assert not any(code.customCode for code in model.operatorCodes)  # Flex ops are custom ones.
    (entry,) = (one for one in model.metadata if one.name == b"keras_paf")
    assert Description.from_json(bytes(model.buffers[entry.buffer].data)).skeleton == skeletons.COCO
