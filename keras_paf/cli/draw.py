"""`keras-paf draw`."""

import argparse
from pathlib import Path

from keras_paf.cli.arguments import (
    STYLE,
    Commands,
    add_clean,
    add_command,
    add_overwrite,
    add_skeleton,
    add_style,
    given,
)
from keras_paf.cli.terminal import complain, say


def register(commands: Commands) -> None:
    parser = add_command(commands, "draw", draw)
    parser.add_argument("video", help="or a clip's folder of photos")
    parser.add_argument("results", help="what predict wrote with --json or --jsonl")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="for the copy, or its .mp4 file"
    )
    parser.add_argument("--show", choices=["angles"], help="write the angles and the count too")
    add_style(parser)
    add_clean(parser)
    add_skeleton(parser)
    add_overwrite(parser)


def draw(args: argparse.Namespace) -> None:
    """Draw saved results on their video, with no network."""
    from keras_paf import skeletons
    from keras_paf.cli.plan import Outputs, Source
    from keras_paf.media.sources import frames_of
    from keras_paf.results.reading import nearest_video
    from keras_paf.results.tracks import Tracks
    from keras_paf.video import redraw

    video = Path(args.video)
    source = Source.of_clip(video)
    outputs = Outputs(draw=args.out, overwrite=args.overwrite, style=given(args, *STYLE))
    outputs.check([source], also_read=[args.results])

    next(frames_of(video))  # A wrong video is named before a long file of results is read.
    name, is_same = nearest_video(args.results, video)
    if not is_same:
        complain(f"{args.results}: its video was called {name}; drawing on {video} all the same")
    tracks = Tracks.load(args.results, name, args.skeleton and skeletons.resolve(args.skeleton))
    redraw(
        tracks.clean() if args.clean else tracks,
        video,
        path := str(outputs.drawn(source)),
        show=args.show,
        overwrite=args.overwrite,
        progress=True,
        **outputs.style,
    )
    say(f"Drew {len(tracks)} frames in {path}.")
