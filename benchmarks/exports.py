"""The exports' time, size and AP against `predict`.

python -m benchmarks.exports
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import tensorflow as tf

import keras_paf
from benchmarks.common import coco, command, race, seconds, show, three_people
from keras_paf import Poses
from keras_paf.core.threads import CORES
from keras_paf.inference.onnx_engine import open_session
from keras_paf.media import images
from keras_paf.metrics.coco import coco_scores


def accuracy(signature, sessions):
    val = coco()
    paths = [photo.path for photo in val.photos]

    def first_row(outputs):
        return Poses.from_export({name: value[0] for name, value in outputs.items()}, val.skeleton)

    def by_onnx(session, path):
        names = [output.name for output in session.get_outputs()]
        return dict(
            zip(names, session.run(None, {"pixels": images.read(path).pixels[None]}), strict=True)
        )

    found = {
        "predict": keras_paf.predict(paths),
        "predict, float32": keras_paf.predict(paths, precision="float32"),
        "SavedModel": [
            first_row(signature(images=tf.constant([path.read_bytes()]))) for path in paths
        ],
    }
    for kind, session in sessions.items():
        found[f"ONNX, {kind}"] = [first_row(by_onnx(session, path)) for path in paths]

    show("AP", {name: 100 * coco_scores(val, poses)["AP"] for name, poses in found.items()})


def speed(signatures, sessions):
    photo = three_people()
    file = tf.io.encode_jpeg(photo, quality=90)
    entries = {
        "predict": partial(keras_paf.predict, photo),
        "SavedModel, one JPEG": partial(signatures["serving_default"], images=file[None]),
        "SavedModel, one array": partial(signatures["pixels"], pixels=tf.constant(photo[None])),
    }
    for kind, session in sessions.items():
        entries[f"ONNX file, {kind}"] = partial(session.run, None, {"pixels": photo[None]})
    batches = {
        "SavedModel, 8 JPEGs, each": partial(
            signatures["serving_default"], images=tf.stack([file] * 8)
        ),
        "SavedModel, 8 arrays, each": partial(
            signatures["pixels"], pixels=tf.constant(np.stack([photo] * 8))
        ),
    }
    times = race(entries | batches, rounds=4, calls=3)
    show(
        "A 640x480 photo",
        {name: ms / (8 if name in batches else 1) for name, ms in times.items()},
        "ms",
    )


def main(scratch):
    model = keras_paf.load_model()
    outs = {"SavedModel": scratch / "pose", "ONNX": scratch / "plain.onnx"}
    times = {name: seconds(partial(command, "export", out)) for name, out in outs.items()}
    photos = [photo.path for photo in coco("train").photos]
    times["ONNX, calibrated, from Python"] = seconds(
        lambda: keras_paf.export(model, scratch / "calibrated.onnx", calibrate=photos)
    )
    show("keras-paf export", times, "s")
    sizes = {
        name: sum(p.stat().st_size for p in [out, *out.rglob("*")] if p.is_file())
        for name, out in outs.items()
    }
    show("Size", {name: size / 1e6 for name, size in sizes.items()}, "MB")

    served = tf.saved_model.load(str(scratch / "pose/1"))
    sessions = {
        kind: open_session(scratch / f"{kind}.onnx", CORES) for kind in ("plain", "calibrated")
    }
    speed(served.signatures, sessions)
    accuracy(served.signatures["serving_default"], sessions)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
