"""The paper's recipe: VGG-19, six stages, SGD with a rate for each kind of layer.

    python training/paper.py records/train runs/paper --val records/val

COCO's records serve as they are, since the neck is derived from the shoulders.
"""

import argparse
import re
from pathlib import Path

import keras

from keras_paf import data, losses, models, skeletons
from keras_paf.fitting import AveragePrecision, StopOnNaN
from keras_paf.models.loading import without_optimizer

RATE, WEIGHT_DECAY = 4e-5, 5e-4
DECAY_STEPS, DECAY = 136_106, 0.333
CROP = 368


def make_optimizer(model):
    """Biases learn twice as fast as kernels, and stages after the first four times as fast."""

    def sgd(multiplier):
        rate = keras.optimizers.schedules.ExponentialDecay(
            RATE * multiplier, DECAY_STEPS, DECAY, staircase=True
        )
        return keras.optimizers.SGD(rate, momentum=0.9)

    optimizers = {
        (late, is_bias): sgd((4 if late else 1) * (2 if is_bias else 1))
        for late in (False, True)
        for is_bias in (False, True)
    }

    def choose(variable):
        stage = re.match(r"stage(\d+)", variable.path)
        return optimizers[bool(stage) and int(stage[1]) > 1, variable.name == "bias"]

    return keras.optimizers.MultiOptimizer(choose)


class BestModel(keras.callbacks.ModelCheckpoint):
    """Saves the layers alone. Keras would store a MultiOptimizer's momentum, and twice."""

    def set_model(self, model):
        super().set_model(without_optimizer(model))


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records")
    parser.add_argument("out", type=Path)
    parser.add_argument("--val", required=True)
    parser.add_argument("--weights", default="imagenet", help="imagenet, a file, or none")
    for name, default in {
        "stages": 6,
        "crop": CROP,
        "batch-size": 10,
        "epochs": 60,
        "steps": 10_000,
    }.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args(argv)
    args.out.mkdir(parents=True)  # It must be new, so that no run is overwritten.

    weights = None if args.weights == "none" else args.weights
    model = models.vgg19(skeletons.OPENPOSE, args.stages, weights)
    for layer in model.layers:
        if isinstance(layer, keras.layers.Conv2D):
            # Caffe adds its decay to the gradient, ahead of the momentum, as this does.
            layer.kernel.regularizer = keras.regularizers.L2(WEIGHT_DECAY / 2)
    # The rate is tied to Caffe's loss: half the sum of squares of a sample, where Keras averages.
    cells = (args.crop // models.describe(model).stride) ** 2
    sums = [cells * output.shape[-1] / 2 for output in model.outputs]
    model.compile(
        make_optimizer(model), losses.for_outputs(model, "l2"), loss_weights=sums, jit_compile=False
    )

    batches = data.load(
        args.records,
        model,
        batch_size=args.batch_size,
        crop=args.crop,
        augment=data.Augmentation(
            scale=(0.5, 1.1), subject_height=0.6 * args.crop, rotation=40, shift=40 / CROP, colour=0
        ),
        style=data.TargetStyle(growth=0, edge=0, balanced=False),
        repeat=True,
    )
    best = args.out / "model.keras"
    callbacks = [
        StopOnNaN(),
        AveragePrecision(args.val),
        BestModel(best, "val_AP", save_best_only=True, mode="max"),
    ]
    model.fit(
        batches, epochs=args.epochs, steps_per_epoch=args.steps, callbacks=callbacks, shuffle=False
    )
    return model


if __name__ == "__main__":
    main()
