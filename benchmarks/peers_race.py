"""The part of `benchmarks.peers` that runs in the peers' environment. It writes times.json."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import openvino
import torch
import ultralytics
import yaml
from controlnet_aux.open_pose.model import bodypose_model
from ultralytics.nn.tasks import yaml_model_load

import keras_paf
from benchmarks.common import SETTINGS, race, three_people
from keras_paf.core.threads import CORES


def export_yolo(family):
    config = yaml_model_load(f"{family}n-pose.yaml")
    Path(f"{family}n-pose.yaml").write_text(
        yaml.safe_dump({**config, "nc": 1})
    )  # People only, as published.
    return ultralytics.YOLO(f"{family}n-pose.yaml").export(format="onnx", imgsz=(480, 640))


def export_openpose():
    torch.onnx.export(
        bodypose_model().eval(), torch.zeros(1, 3, 368, 496), "openpose.onnx", dynamo=False
    )
    return "openpose.onnx"


def peer_entries(name, path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    options.add_session_config_entry(
        "session.set_denormal_as_zero", "1"
    )  # Random weights make them.
    session = onnxruntime.InferenceSession(path, options)
    (given,) = session.get_inputs()
    pixels = np.random.default_rng(0).random(given.shape, np.float32)
    compiled = openvino.compile_model(
        path, "CPU", {"PERFORMANCE_HINT": "LATENCY", "ENABLE_CPU_PINNING": False}
    )
    precision = compiled.get_property("INFERENCE_PRECISION_HINT").to_string()
    return {
        (name, given.shape[3], "ONNX Runtime float32", "network"): partial(
            session.run, None, {given.name: pixels}
        ),
        (name, given.shape[3], f"OpenVINO {precision}", "network"): partial(compiled, pixels),
    }


def main():
    ultralytics.settings.update(sync=False)
    photo = three_people()
    entries = {
        **peer_entries("YOLO26n-pose", export_yolo("yolo26")),
        **peer_entries("YOLO11n-pose", export_yolo("yolo11")),
    }
    for name, options in SETTINGS.items():
        predictor = keras_paf.Predictor(**options)
        key = name, predictor.sizes[0], "ONNX Runtime int8", "photo to people"
        entries[key] = partial(predictor, photo)
    times = race(entries, rounds=12) | race(
        peer_entries("OpenPose", export_openpose()), rounds=2, calls=2
    )
    names = "model", "size", "engine", "timed", "ms"
    rows = [dict(zip(names, (*key, round(ms, 2)), strict=True)) for key, ms in times.items()]
    Path("times.json").write_text(json.dumps(rows))


if __name__ == "__main__":
    main()
