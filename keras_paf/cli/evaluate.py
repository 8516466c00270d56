"""`keras-paf evaluate`."""

import argparse
from numbers import Real
from typing import Any

from keras_paf.cli.arguments import (
    PREDICTOR,
    TRACKING,
    Commands,
    add_command,
    add_label_options,
    add_overwrite,
    add_predictor,
    add_skeleton,
    add_tracking,
    flag_of,
    given,
    model_files,
)
from keras_paf.cli.terminal import say
from keras_paf.core.errors import InputError
from keras_paf.core.files import write_json
from keras_paf.core.overwriting import protect_inputs, require_replaceable
from keras_paf.core.suffixes import require_file_name

FIRST = ("labelled", "missed", "extra", "found", "mean_error_px", "median_error_px", "rms_error_px")
CELL = 10  # Characters.


def register(commands: Commands) -> None:
    parser = add_command(commands, "evaluate", evaluate)
    parser.add_argument("labels", help="a label file or folder, or MOTChallenge .txt for a video")
    parser.add_argument("images", help="the folder of the photos, or the video")
    parser.add_argument("--json", metavar="FILE", help="write the scores, from 0 to 1 or in pixels")
    parser.add_argument("--csv", metavar="FILE", help="write a row of errors for each photo")
    parser.add_argument("--results", metavar="FILE", help="write the predictions as COCO results")
    parser.add_argument("--worst", metavar="DIR", help="draw the worst photos with their truth")
    parser.add_argument(
        "--true-boxes", action="store_true", default=None, help="score the second pass alone"
    )
    parser.add_argument("--overlap", type=float, help="the least IoU of a track's match (0.3)")
    add_overwrite(parser)
    add_label_options(parser, "val")
    add_skeleton(parser)
    add_tracking(parser)
    add_predictor(parser)


def evaluate(args: argparse.Namespace) -> None:
    """Score a model on labelled photos, or its tracks on a labelled video."""
    from keras_paf import labels, metrics

    for_photos, for_tracks = (
        given(args, "skeleton", "split", "labelled_on", "results", "csv", "worst", "true_boxes"),
        given(args, "overlap", *TRACKING),
    )
    is_tracks, options = args.labels.lower().endswith(".txt"), given(args, *PREDICTOR)
    if misplaced := for_photos if is_tracks else for_tracks:
        raise InputError(
            f"{flag_of(min(misplaced))} does not apply to labels such as {args.labels}"
        )
    inputs = [*given(args, "labels", "images", "skeleton").values(), *model_files(args)]
    protect_inputs(inputs, [args.json])
    require_file_name(args.json, ".json")
    require_replaceable(args.json, args.overwrite)
    if is_tracks:
        scores = metrics.evaluate_tracks(
            args.labels, args.images, args.model, **for_tracks, **options
        )
    else:
        truth = labels.load(
            args.labels,
            args.images,
            usual_split="val",
            **given(args, "skeleton", "split", "labelled_on"),
        )
        protect_inputs([*inputs, *truth.inputs], [args.json, args.results, args.csv])
        options |= given(args, "model", "results", "csv", "worst", "true_boxes", "overwrite")
        scores = metrics.evaluate(truth, progress=True, **options)
    if args.json:
        write_json(args.json, scores, indent=2)
    _print_scores(scores)


def _print_scores(scores: dict[str, Any]) -> None:
    unsupported = scores.get("unsupported", [])

    def shown(rows: list[dict[str, Any]]) -> list[str]:
        """What any of the rows has a figure for, with the pixels first."""
        names = (name for name in rows[0] if name not in unsupported)
        known = (name for name in names if any(isinstance(row[name], Real) for row in rows))
        return sorted(known, key=lambda name: FIRST.index(name) if name in FIRST else len(FIRST))

    for name in shown([scores]):
        say(f"{name:<18}{_cell(name, scores[name])}")
    if joints := {name: row for name, row in scores.get("joints", {}).items() if row["labelled"]}:
        columns, width = shown(list(joints.values())), max(18, *map(len, joints))
        say()
        say(" " * width + "".join(f"{name.replace('_error', ''):>{CELL}}" for name in columns))
        for joint, row in joints.items():
            say(f"{joint:<{width}}" + "".join(_cell(name, row[name]) for name in columns))
    if notes := scores.get("notes"):
        say()
        for note in notes:
            say(note)
    if unsupported:
        say("Scores that rest on such a guess are left out here, and --json has them.")


def _cell(name: str, value: float | None) -> str:
    if isinstance(value, float):
        return f"{value:>{CELL}{'.1f' if name.endswith('_px') else '.1%'}}"
    return f"{'-' if value is None else value:>{CELL}}"
