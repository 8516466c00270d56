"""Train on generated arrows, in about two minutes on a CPU.

python examples/train_shapes.py out/shapes
"""

import sys
from pathlib import Path

from PIL import Image
from shapes import write_shapes

import keras_paf


def main(out, steps_per_epoch=50):
    labels = keras_paf.labels.load(write_shapes(out / "photos", 60), out / "photos")
    records = keras_paf.data.write_records(labels, out / "records")
    model = keras_paf.train(
        records, out / "run", size=128, crop=96, epochs=3, steps_per_epoch=steps_per_epoch
    )

    unseen = write_shapes(out / "unseen", 20, seed=1)
    print(f"AP on new photos: {keras_paf.evaluate(unseen, model=model)['AP']:.2f}")
    photo = out / "unseen/0.png"
    Image.fromarray(keras_paf.draw(photo, keras_paf.predict(photo, model))).save(out / "drawn.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
