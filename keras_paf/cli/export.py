"""`keras-paf export` and `convert`."""

import argparse

from keras_paf.cli.arguments import (
    SELECTION,
    Commands,
    add_command,
    add_overwrite,
    add_selection,
    given,
)
from keras_paf.cli.terminal import say


def register(commands: Commands) -> None:
    parser = add_command(commands, "export", export)
    parser.add_argument(
        "out", help="OUT.onnx, OUT.tflite, or a serving folder for its next version"
    )
    parser.add_argument("--calibrate", metavar="DIR", help="typical photos, for an 8-bit ONNX file")
    parser.add_argument("--max-pixels", type=int, help="the server's limit (default: 64000000)")
    parser.add_argument("--precision", choices=["int8", "float32"], help="of a file's weights")
    add_overwrite(parser)
    add_selection(parser)

    parser = add_command(commands, "convert", convert)
    parser.add_argument(
        "weights", help="body_pose_model.pth or model.h5, also as hf://owner/name/file"
    )
    parser.add_argument("out", help="OUT.keras")
    add_overwrite(parser)


def export(args: argparse.Namespace) -> None:
    """Write one graph from pixels to people, for TF Serving, ONNX Runtime or LiteRT."""
    from keras_paf import exporting

    say(
        exporting.export(
            args.model,
            args.out,
            **given(args, *SELECTION, "calibrate", "max_pixels", "precision", "overwrite"),
        )
    )


def convert(args: argparse.Namespace) -> None:
    """Read the COCO weights published in 2017 into a .keras file."""
    from keras_paf import models

    models.convert(args.weights, args.out, args.overwrite)
    say(f"Wrote {args.out}. The published weights are for non-commercial research only.")
