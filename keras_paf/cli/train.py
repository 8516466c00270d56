"""`keras-paf records`, `samples` and `train`."""

import argparse

from keras_paf.cli.arguments import (
    Commands,
    add_command,
    add_label_options,
    add_overwrite,
    add_skeleton,
    given,
)
from keras_paf.cli.terminal import complain, say

VIEW_OPTIONS = ("size", "crop", "rotation", "mirror", "seed")
RUN_OPTIONS = (
    "network",
    "start",
    "stages",
    "epochs",
    "steps_per_epoch",
    "batch_size",
    "learning_rate",
    "loss",
    "mixed_precision",
    "refine",
)


def register(commands: Commands) -> None:
    parser = add_command(commands, "records", records)
    parser.add_argument("labels", help="COCO, MPII, LSP, DeepLabCut or YOLO-pose labels")
    parser.add_argument("images", help="the folder of the photos")
    parser.add_argument("out", help="a new folder")
    add_label_options(parser, "train")
    add_skeleton(parser)

    parser = add_command(commands, "samples", samples)
    parser.add_argument("records")
    parser.add_argument("out", help="a picture, such as samples.jpg")
    add_overwrite(parser)
    _add_view_options(parser)

    parser = add_command(commands, "train", train)
    parser.add_argument("records", nargs="+", help="one or more record folders")
    parser.add_argument("--val", nargs="+", help="records to validate on (default: a tenth)")
    parser.add_argument("--out", required=True, help="the run's folder; a cut-short run resumes")
    parser.add_argument("--network", help="mobilenet_v2 (default), vgg19 or resnet50")
    parser.add_argument(
        "--start", help="bundled, imagenet, scratch, a .keras model, or backbone weights"
    )
    parser.add_argument("--stages", type=int)
    parser.add_argument("--epochs", type=int, help="default: 10")
    parser.add_argument("--steps-per-epoch", type=int, help="default: a pass, and at least 80")
    parser.add_argument("--batch-size", type=int, help="default: 8")
    parser.add_argument("--learning-rate", type=float, help="the peak of the schedule")
    parser.add_argument("--loss", help="l2 (default), l1 or focal")
    parser.add_argument("--refine", action="store_true", help="then train a refiner too")
    parser.add_argument("--mixed-precision", action="store_true")
    add_skeleton(parser)
    _add_view_options(parser)


def _add_view_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--size", type=int, help="the photos' long side (default: from the labels)")
    parser.add_argument("--crop", type=int, help="a sample's side (default: from the labels)")
    parser.add_argument("--rotation", type=float, help="degrees either way (30); 180 from above")
    parser.add_argument(
        "--mirror", action=argparse.BooleanOptionalAction, help="default: if the sides are paired"
    )
    parser.add_argument("--seed", type=int)


def records(args: argparse.Namespace) -> int:
    """Turn labelled photos into TFRecords."""
    from keras_paf import labels as label_files

    labels = label_files.load(
        args.labels, args.images, **given(args, "skeleton", "split", "labelled_on")
    )
    for note in labels.notes:
        say(note)
    say(labels.skeleton.describe_pairs())

    from keras_paf.data import write_records

    written = write_records(labels, args.out, progress=True)
    for problem in labels.problems:
        complain(f"left out {problem}")
    say(f"Wrote {len(written)} photos with {len(written.skeleton)} joints to {args.out}.")
    if not any(written.joint_counts):
        say("No joint is labelled, so these will be taught as photos of nobody.")
    elif not all(written.joint_counts):
        names = zip(written.skeleton.names, written.joint_counts, strict=True)
        never = ", ".join(name for name, count in names if not count)
        say(f"Never labelled, so masked in training: {never}")
    return len(labels.problems)


def samples(args: argparse.Namespace) -> None:
    """Draw augmented samples with their masks and targets."""
    from keras_paf.fitting.run import preview
    from keras_paf.media import images

    images.write(args.out, preview(args.records, **given(args, *VIEW_OPTIONS)), args.overwrite)


def train(args: argparse.Namespace) -> None:
    """Train a model on records, and leave the best one in OUT/model.keras."""
    from keras_paf import fitting

    options = given(args, "skeleton", *RUN_OPTIONS, *VIEW_OPTIONS)
    say(f"The best model is {fitting.train(args.records, args.out, args.val, **options)}")
