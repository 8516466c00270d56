"""The light network on COCO, from ImageNet. It wants a GPU, and uses all that it finds.

python training/light_coco.py records/train runs/light --val records/val
"""

import argparse

import keras_paf

RECIPE = {
    "start": "imagenet",
    "size": 512,
    "crop": 384,
    "batch_size": 32,
    "epochs": 200,
    "learning_rate": 2e-3,
    "mixed_precision": True,
}


def train(records, out, val, **changes):
    return keras_paf.train(records, out, val, **{**RECIPE, **changes})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records")
    parser.add_argument("out")
    parser.add_argument("--val", required=True)
    print(train(**vars(parser.parse_args())))
