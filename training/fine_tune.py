"""Fine-tuning by plain `compile` and `fit`, to copy when `keras-paf train` is not enough.

python training/fine_tune.py records/train mine.keras
"""

import argparse
from pathlib import Path

import keras

from keras_paf import data, losses, models
from keras_paf.fitting import AveragePrecision, StopOnNaN


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records")
    parser.add_argument("out", type=Path)
    for name, default in {"size": 512, "crop": 256, "epochs": 10, "steps": 80}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args(argv)
    if args.out.exists():
        parser.error(f"{args.out} already exists")

    train, val = data.Records.open(args.records).hold_out()
    model = models.mobilenet_v2(train.skeleton, size=args.size)  # From the bundled weights.
    # Frozen, the backbone costs no gradients, and can't overfit a small set.
    for layer in model.layers:
        layer.trainable = layer.name.startswith(("neck", "stage"))
    rate = keras.optimizers.schedules.CosineDecay(1e-3, args.epochs * args.steps)
    model.compile(keras.optimizers.AdamW(rate), losses.MaskedL2(), jit_compile=False)
    model.fit(
        data.load(train, model, crop=args.crop, repeat=True),
        epochs=args.epochs,
        steps_per_epoch=args.steps,
        callbacks=[StopOnNaN(), AveragePrecision(val)],
        shuffle=False,
    )
    model.save(args.out)


if __name__ == "__main__":
    main()
