"""The whole path: records with a mask, the paper's network, `fit`, a SavedModel, and its people.

python examples/end_to_end.py out/whole
"""

import sys
from pathlib import Path

import keras
import tensorflow as tf
from shapes import write_shapes

import keras_paf

STEPS = 300


def main(out):
    keras.utils.set_random_seed(0)
    labels = keras_paf.labels.load(write_shapes(out / "photos", 4, rows=1), out / "photos")
    records = keras_paf.data.write_records(labels, out / "records")

    model = keras_paf.models.vgg19(labels.skeleton, stages=1, weights=None, size=128)
    rate = keras.optimizers.schedules.CosineDecay(0.0, STEPS, warmup_target=3e-4, warmup_steps=20)
    model.compile(keras.optimizers.Adam(rate), keras_paf.losses.MaskedL2(), jit_compile=False)
    crops = keras_paf.data.Augmentation(scale=(1, 1), rotation=0, shift=0.1, colour=0)
    batches = keras_paf.data.load(records, model, batch_size=2, crop=64, augment=crops, repeat=True)
    model.fit(batches, steps_per_epoch=STEPS, shuffle=False, verbose=2)

    served = tf.saved_model.load(str(keras_paf.export(model, out / "serving")))
    files = [photo.path.read_bytes() for photo in labels.photos]
    outputs = served.signatures["serving_default"](images=tf.constant(files))
    rows = [{name: value[row] for name, value in outputs.items()} for row in range(len(files))]
    found = [keras_paf.Poses.from_export(row, labels.skeleton) for row in rows]
    recall = keras_paf.metrics.score(labels, found)["AR50"]
    print(f"The export finds {recall:.0%} of the arrows that it was trained on.")
    return recall


if __name__ == "__main__":
    main(Path(sys.argv[1]))
