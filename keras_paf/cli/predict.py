"""`keras-paf predict`."""

import argparse
from pathlib import Path

from keras_paf.cli.arguments import (
    PREDICTOR,
    Commands,
    add_command,
    add_overwrite,
    add_predictor,
    given,
    model_files,
)

FILES = {
    "json": "one JSON list, with an entry for each photo or frame",
    "jsonl": "the same entries, one on each line",
    "csv": "a row for each person",
    "mot": "MOTChallenge text, for one video",
}
FOLDERS = {
    "draw": "copies with the people drawn",
    "openpose": "OpenPose's JSON, a file for each photo or frame",
    "controlnet": "ControlNet's skeleton pictures",
}


def register(commands: Commands) -> None:
    parser = add_command(commands, "predict", predict)
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="a photo, video, folder or camera index"
    )
    for outputs, kind in ((FILES, "FILE"), (FOLDERS, "DIR")):
        for name, text in outputs.items():
            parser.add_argument(f"--{name}", type=Path, metavar=kind, help=text)
    parser.add_argument(
        "--show", choices=["heatmaps", "pafs"], help="draw these maps on photos too"
    )
    parser.add_argument("--no-smooth", action="store_true", help="leave a video's keypoints raw")
    add_overwrite(parser)
    add_predictor(parser)


def predict(args: argparse.Namespace) -> int:
    """Find people in photos, videos and cameras."""
    from keras_paf.cli.job import Job
    from keras_paf.cli.plan import Outputs, find_sources
    from keras_paf.inference import Predictor

    outputs = Outputs(given(args, *FILES), **given(args, *FOLDERS, "show", "overwrite"))
    sources = find_sources(args.inputs, outputs)
    outputs.check(sources, also_read=model_files(args))
    predictor = Predictor(args.model, **given(args, *PREDICTOR))
    return Job(predictor, outputs, {"smooth": not args.no_smooth}).run(sources)
