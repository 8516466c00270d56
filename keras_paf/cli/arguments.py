"""Arguments that several commands share."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

Commands = Any  # argparse keeps this type private.

# A command's function may return the number of inputs that failed while the rest were done.
type Run = Callable[[argparse.Namespace], int | None]

SELECTION = ("refine", "size", "min_score", "max_people")
PREDICTOR = (*SELECTION, "scales", "mirror", "device", "precision", "threads")
TRACKING = ("smooth", "max_gap", "search_every", "fps", "follow", "start", "end")
STYLE = ("line_width", "min_joint_score")


def add_command(commands: Commands, name: str, run: Run) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
    parser.set_defaults(run=run)
    return parser


def add_selection(
    parser: argparse.ArgumentParser, kinds: str = "a .keras file or a run's folder"
) -> Any:
    group = parser.add_argument_group("model")
    group.add_argument("--model", help=f"{kinds} (default: the bundled model)")
    group.add_argument(
        "--refine",
        action=argparse.BooleanOptionalAction,
        help="look again at each person (default: if the model comes with a refiner)",
    )
    group.add_argument(
        "--refiner",
        dest="refine",
        metavar="FILE",
        help="look with this refiner, and add its further joints",
    )
    group.add_argument("--size", type=int, help="the photo's long side as the network sees it")
    group.add_argument("--min-score", type=float, help="the least score of a person, 0 to 1")
    group.add_argument("--max-people", type=int, help="keep only this many, best first")
    return group


def add_predictor(parser: argparse.ArgumentParser) -> None:
    group = add_selection(parser, "a .keras or .onnx file, or a run's or a serving folder")
    group.add_argument("--scales", type=float, nargs="+", help="multiples of the size to average")
    group.add_argument("--mirror", action="store_true", help="also average the mirrored photo")
    group.add_argument("--device", help="cpu, gpu, cuda, coreml, directml or openvino")
    group.add_argument("--threads", type=int, help="the most cores for the networks")
    group.add_argument("--precision", choices=["int8", "float32"], help="default: the fastest")


def add_tracking(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("video")
    group.add_argument(
        "--no-smooth", dest="smooth", action="store_false", default=None, help="leave keypoints raw"
    )
    group.add_argument(
        "--max-gap", type=float, help="seconds for which a hidden identity lasts (1)"
    )
    group.add_argument(
        "--search-every", type=float, help="seconds between searches for newcomers (0.2)"
    )
    group.add_argument(
        "--fps",
        type=float,
        help="take photos as a clip at this rate, or give slow motion its true one",
    )
    group.add_argument(
        "--follow",
        type=_follow,
        metavar="largest|X,Y",
        help="keep to the largest person, or to the first who is at that point",
    )
    group.add_argument("--start", type=float, help="in seconds; frames keep their numbers")
    group.add_argument("--end", type=float, help="in seconds")
    return group


def _follow(text: str) -> str | tuple[float, ...]:
    if text == "largest":
        return text
    if not re.fullmatch(r"[\d.]+, ?[\d.]+", text):
        raise argparse.ArgumentTypeError("give largest, or a point such as 320,240")
    return tuple(map(float, text.split(",")))


def add_style(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--line-width", type=int, help="of the drawn limbs, in pixels")
    parser.add_argument("--min-joint-score", type=float, help="draw only joints this sure")


def add_clean(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--clean", action="store_true", help="repair swaps, spikes and gaps, and smooth without lag"
    )


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite", action="store_true", help="replace files that may hold your own work"
    )


def add_label_options(parser: argparse.ArgumentParser, usual: str) -> None:
    parser.add_argument("--split", help=f"of YOLO-pose labels (default: {usual}, if IMAGES has it)")
    parser.add_argument(
        "--labelled-on",
        choices=["upright", "stored"],
        help="how your tool showed photos that EXIF rotates, where the labels fit both ways",
    )


def add_skeleton(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--skeleton", help="a JSON file, or coco, coco_feet, halpe, wholebody, openpose or mpii"
    )


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options that the user set. The rest keep the library's defaults."""
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def flag_of(option: str) -> str:
    return "--no-smooth" if option == "smooth" else "--" + option.replace("_", "-")


def model_files(args: argparse.Namespace) -> list[Path]:
    """The files of the model and the refiner, which no output may replace."""
    named = [Path(one) for one in (args.model, args.refine) if isinstance(one, str)]
    return [*named, *(file for folder in named for file in folder.glob("*"))]
