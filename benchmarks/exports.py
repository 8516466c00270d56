"""Each export's size, time and AP, beside `predict`'s.

python -m benchmarks.exports
"""

import tempfile
from functools import partial
from pathlib import Path

import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

import keras_paf
from benchmarks.common import coco, command, race, seconds, show, thirty_people, three_people
from keras_paf import Poses, skeletons
from keras_paf.core.threads import CORES
from keras_paf.inference.onnx_engine import open_session
from keras_paf.media import images
from keras_paf.metrics.coco import coco_scores

EXPORTS = [
    "pose",
    "pose.onnx",
    "int8.onnx --precision int8",
    "fast.onnx --precision int8 --no-refine",
    "pose.tflite",
    "int8.tflite --precision int8",
]


def opened(path):
    """A function from one photo's pixels to `Poses`, by the format's own runtime."""
    if path.suffix == ".onnx":
        session = open_session(path, CORES)
        names = [output.name for output in session.get_outputs()]

        def run(pixels):
            return dict(zip(names, session.run(None, {"pixels": pixels}), strict=True))
    elif path.suffix == ".tflite":
        run = Interpreter(str(path), num_threads=CORES).get_signature_runner()
    else:
        served = tf.saved_model.load(str(path / "1"))

        def run(pixels):
            return served.signatures["pixels"](pixels=tf.constant(pixels))

    def people(photo):
        outputs = run(pixels=photo[None])
        return Poses.from_export({name: row[0] for name, row in outputs.items()}, skeletons.COCO)

    return people


def serving_batches(path):
    served, photo = tf.saved_model.load(str(path / "1")), three_people()
    file = tf.io.encode_jpeg(photo, quality=90)
    signature = served.signatures["serving_default"]
    calls = {count: partial(signature, images=tf.stack([file] * count)) for count in (1, 8)}
    return {f"in a batch of {count}": ms / count for count, ms in race(calls, 2, 3).items()}


def main(scratch):
    runs, made = {"predict": keras_paf.Predictor()}, {"predict": "| "}
    for line in EXPORTS:
        name, *flags = line.split()
        path = scratch / name
        took = seconds(partial(command, "export", path, *flags))
        size = sum(one.stat().st_size for one in [path, *path.rglob("*")] if one.is_file())
        runs[line], made[line] = opened(path), f"{took:.0f} | {size / 1e6:.0f}"
    photos = three_people(), three_people(2024, 1518), thirty_people()
    times = [
        race({name: partial(run, photo) for name, run in runs.items()}, rounds=2, calls=3)
        for photo in photos
    ]
    val = coco()
    pixels = [images.read(photo.path).pixels for photo in val.photos]
    print("| Export | s to write | MB | ms: 3 people | 10 times the pixels | 30 people | AP |")
    for name, run in runs.items():
        ap = 100 * coco_scores(val, list(map(run, pixels)))["AP"]
        cells = [name, made[name], *(f"{one[name]:.0f}" for one in times), f"{ap:.1f}"]
        print("|", " | ".join(cells), "|", flush=True)
    print("People found among the thirty:", [len(run(photos[2])) for run in runs.values()])
    show("The SavedModel, for each JPEG", serving_batches(scratch / "pose"), "ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
