import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow_serving.apis import predict_pb2, prediction_log_pb2

import keras_paf
from export import grpc_client
from keras_paf import InputError, Poses, Skeleton, skeletons
from keras_paf.exporting import saved_model
from tests.helpers import SOCCER, assert_same_people, encoded, png_claiming, tiny_network


@pytest.fixture(scope="module")
def signatures(serving):
    loaded = tf.saved_model.load(str(serving))
    yield loaded.signatures


def rows(outputs):
    count = len(outputs["num_people"])
    assert all(len(value) == count and np.isfinite(value).all() for value in outputs.values())
    return [
        Poses.from_export({k: v[row] for k, v in outputs.items()}, skeletons.COCO)
        for row in range(count)
    ]


def proto(serving):
    return SavedModel.FromString((serving / "saved_model.pb").read_bytes())


def test_a_mixed_batch_gives_what_predict_and_single_calls_give(signatures, photo):
    phone = encoded(cv2.resize(photo, (4243, 2829), interpolation=cv2.INTER_CUBIC), "JPEG", 6)
    files = [
        SOCCER.read_bytes(),
        phone,
        encoded(photo, "PNG", 3),
        encoded(np.zeros((1, 1), np.uint8)),
    ]
    outputs = signatures["serving_default"](images=tf.constant(files))
    found = rows(outputs)
    assert outputs["keypoints"].shape == (4, max(map(len, found)), 17, 3)
    assert len(found[-1]) == 0
    assert not outputs["cut_off"].numpy().any()
    for file, poses, boxes in zip(files[:-1], found, outputs["boxes"], strict=False):
        expected = keras_paf.predict(file, precision="float32")
        assert_same_people(poses, expected, 0.005 * max(expected.image_size))
        assert np.allclose(boxes[: len(poses)], poses.boxes)
        assert np.array_equal(
            rows(signatures["serving_default"](images=tf.constant([file])))[0].keypoints,
            poses.keypoints,
        )


def test_the_other_signatures(signatures, photo, people):
    pixels = tf.constant(np.stack([photo] * 2))
    assert_same_people(rows(signatures["pixels"](pixels=pixels))[1], people, 0.3)
    maps, expected = (
        signatures["maps"](pixels=pixels),
        keras_paf.Predictor(precision="float32").maps(photo),
    )
    assert np.allclose(maps["pafs"][1], expected.pafs, atol=1e-3)
    assert np.allclose(maps["cell_size"], 8)
    (text,) = signatures["skeleton"](unused=tf.constant([0]))["skeleton"].numpy()
    assert Skeleton.from_dict(json.loads(text)) == skeletons.COCO


def test_bad_uploads_are_errors(signatures, photo):
    uploads = {b"": "not a JPEG", b"GIF89a": "not a JPEG", png_claiming(9000): "to 64000000 pixels"}
    uploads |= {SOCCER.read_bytes()[:90000]: "JPEG", encoded(photo)[:90000]: "PNG"}
    frames = [Image.new("L", (4, 4), 9)]
    uploads[encoded(photo[:4, :4, 0], save_all=True, append_images=frames)] = "several frames"
    for file, message in uploads.items():
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            signatures["serving_default"](images=tf.constant([file]))


def test_weights_are_stored_once_and_ops_are_plain(serving, bundled_model):
    assert sum(path.stat().st_size for path in serving.rglob("*")) < 1.05 * 4 * (
        bundled_model.count_params() + keras_paf.models.refiner().count_params()
    )
    nodes = [
        node
        for f in proto(serving).meta_graphs[0].graph_def.library.function
        for node in f.node_def
    ]
    assert {"Conv2D", "DecodeJpeg"} <= {node.op for node in nodes}
    assert not [
        node.op for node in nodes if any(word in node.op for word in ("PyFunc", "Xla", "BatchNorm"))
    ]
    assert not [
        node for node in nodes if "_XlaMustCompile" in node.attr and node.attr["_XlaMustCompile"].b
    ]


@pytest.mark.skipif(
    sys.platform != "linux", reason="the wheel's C library is found by its Linux name"
)
def test_the_servers_own_loader_runs_it(serving):
    signature = proto(serving).meta_graphs[0].signature_def["serving_default"]
    names = signature.inputs["images"].name, signature.outputs["keypoints"].name
    script = Path(__file__).with_name("c_api.py")
    printed = subprocess.check_output(
        [sys.executable, "-I", script, Path(tf.__file__).parent, serving, SOCCER, *names]
    )
    keypoints = np.reshape(json.loads(printed), (-1, 17, 3))
    found = Poses(keypoints, np.ones(len(keypoints)), skeletons.COCO)
    assert_same_people(found, keras_paf.predict(SOCCER, precision="float32"), 2)


def answer(signatures, request):
    request = predict_pb2.PredictRequest.FromString(request.SerializeToString())
    inputs = {name: tf.constant(tf.make_ndarray(tensor)) for name, tensor in request.inputs.items()}
    outputs = signatures[request.model_spec.signature_name](**inputs)
    return predict_pb2.PredictResponse(
        outputs={k: tf.make_tensor_proto(v) for k, v in outputs.items()}
    )


def test_warm_up_and_client_requests_as_the_real_messages(serving, signatures, photo, people):
    records = tf.data.TFRecordDataset(str(serving / "assets.extra/tf_serving_warmup_requests"))
    requests = [
        prediction_log_pb2.PredictionLog.FromString(r.numpy()).predict_log.request for r in records
    ]
    assert [
        len(grpc_client.read_response(answer(signatures, r), skeletons.COCO)) for r in requests
    ] == [2, 1]
    request = grpc_client.make_request("pose", "serving_default", "images", [encoded(photo)])
    assert_same_people(
        grpc_client.read_response(answer(signatures, request), skeletons.COCO)[0], people, 0.1
    )


def test_versions_and_options(tmp_path, photo):
    model = tiny_network(skeletons.MPII)
    (tmp_path / "7").mkdir()
    version = keras_paf.export(model, tmp_path, size=64, max_people=2, max_pixels=1000)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["7", "8"]
    predictor = keras_paf.Predictor(tmp_path)
    assert (predictor.description.size, predictor.description.max_people) == (64, 2)
    assert np.allclose(
        predictor.maps(photo).pafs, keras_paf.Predictor(model, size=64).maps(photo).pafs, atol=1e-5
    )
    version = version.rename(tmp_path / "00000123")
    assert keras_paf.Predictor(tmp_path).description.size == 64
    with pytest.raises(InputError, match="one version"):
        keras_paf.export(model, version)


def test_predict_runs_nothing_but_arithmetic_from_one(serving, tmp_path, photo, people):
    assert np.allclose(keras_paf.predict(photo, serving).keypoints, people.keypoints, atol=0.02)
    copy, changed = shutil.copytree(serving, tmp_path / "copy"), proto(serving)
    for function in changed.meta_graphs[0].graph_def.library.function:
        function.node_def.add(name="extra", op="WriteFile")
    (copy / "saved_model.pb").write_bytes(changed.SerializeToString())
    with pytest.raises(InputError, match="WriteFile"):
        keras_paf.Predictor(copy)


def test_exports_that_finish_at_once_each_get_a_version(tmp_path):
    folders = [tmp_path / f".partial-{number}" for number in range(16)]
    for folder in folders:
        (folder / "variables").mkdir(parents=True)
    with ThreadPoolExecutor(8) as pool:
        versions = pool.map(saved_model._publish, folders, [tmp_path] * 16)
    assert sorted(int(version.name) for version in versions) == list(range(1, 17))
