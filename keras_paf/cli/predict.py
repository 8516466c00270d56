"""`keras-paf predict` and `frames`."""

import argparse
from pathlib import Path

from keras_paf.cli.arguments import (
    PREDICTOR,
    STYLE,
    TRACKING,
    Commands,
    add_clean,
    add_command,
    add_overwrite,
    add_predictor,
    add_style,
    add_tracking,
    flag_of,
    given,
    model_files,
)
from keras_paf.cli.terminal import say
from keras_paf.core.errors import InputError

FILES = {
    "json": "one JSON list, with an entry for each photo or frame",
    "jsonl": "the same entries, one on each line",
    "csv": "a row for each person",
    "mot": "MOTChallenge text, for one video",
    "deeplabcut": "DeepLabCut's CSV of predictions, for one video",
    "angles": "a CSV row of joint angles for each person",
    "repetitions": "a CSV row for each repetition, of the angle that cycles most clearly",
    "coco": "photos' people as COCO labels, marked as model-labelled",
}
FOLDERS = {
    "draw": "copies with the people drawn, or for one input, a picture or .mp4 file",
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
        "--show",
        choices=["angles", "heatmaps", "pafs"],
        help="also draw the angles and a video's count of repetitions, or a photo's maps",
    )
    add_style(parser)
    parser.add_argument("--binary-scores", action="store_true", help="in --openpose, for ComfyUI")
    add_clean(add_tracking(parser))
    add_overwrite(parser)
    add_predictor(parser)

    parser = add_command(commands, "frames", frames)
    parser.add_argument("video")
    parser.add_argument("folder", help="where the PNG files go")
    parser.add_argument("--count", type=int, help="default: 20")
    parser.add_argument(
        "--model",
        nargs="?",
        const="",
        help="pick where this model, or the bundled one, is least sure",
    )
    add_overwrite(parser)


def frames(args: argparse.Namespace) -> None:
    """Pick varied frames of a video, to label."""
    from keras_paf.inference import Predictor
    from keras_paf.video import pick_frames

    predictor = None if args.model is None else Predictor(args.model or None)
    paths = pick_frames(
        args.video,
        args.folder,
        predictor=predictor,
        explain=lambda path, reason: say(f"{path.name}: {reason}"),
        **given(args, "count", "overwrite"),
    )
    say(f"Wrote {len(paths)} frames to {args.folder}.")


def predict(args: argparse.Namespace) -> int:
    """Find people in photos, videos and cameras."""
    from keras_paf.cli.job import Job
    from keras_paf.cli.plan import Outputs, find_sources
    from keras_paf.inference import Predictor

    outputs = Outputs(
        given(args, *FILES),
        **given(args, *FOLDERS, "show", "overwrite", "binary_scores", "clean"),
        style=given(args, *STYLE),
    )
    sources, tracking = (
        find_sources(args.inputs, outputs, args.fps is not None),
        given(args, *TRACKING),
    )
    for_video = [*tracking, *(name for name in ("clean", "repetitions") if getattr(args, name))]
    if for_video and not any(source.is_video for source in sources):
        raise InputError(
            f"{flag_of(min(for_video))} is for video, and the inputs are photos; "
            "add --fps to take them as a clip"
        )
    outputs.check(sources, also_read=model_files(args))
    predictor = Predictor(args.model, **given(args, *PREDICTOR))
    return Job(predictor, outputs, tracking).run(sources)
