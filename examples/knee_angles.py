"""From a clip to a figure, a table and a video of one person's knee, with its repetitions counted.

    python examples/knee_angles.py squats.mp4 out/

The figure needs the analysis extra. Film from the side: the angles are those in the picture.
"""

import sys
from pathlib import Path

import numpy as np

import keras_paf
from keras_paf.results import open_repetitions
from keras_paf.video import redraw


def main(clip, out):
    figure, table, video = out / "knees.png", out / "repetitions.csv", out / "drawn.mp4"
    for path in (figure, table):
        if path.exists():
            sys.exit(f"{path} already exists")
    tracks = keras_paf.Tracks(keras_paf.track(clip, follow="largest", smooth=False)).clean()
    if not len(tracks.ids):
        sys.exit(f"{clip}: nobody is in it")

    # The far leg is mostly hidden, so take the side that the network is surer of.
    scores = dict(
        zip(tracks.skeleton.names, np.nansum(tracks.keypoints[..., 2], (0, 1)), strict=True)
    )
    side = max(("left", "right"), key=lambda side: scores[f"{side}_knee"] + scores[f"{side}_ankle"])
    knee = f"{side}_knee"
    is_side_view = np.isfinite(tracks.flexion()[knee]).any()
    repetitions = tracks.repetitions(knee)

    with open_repetitions(table) as write:
        write(repetitions, Path(clip).name)
    axes = tracks.plot(knee, flexion=is_side_view, repetitions=repetitions)
    axes.get_legend().remove()
    axes.figure.suptitle(f"{side.title()} knee. Repetitions: {len(repetitions)}")
    axes.figure.savefig(figure, dpi=200)
    redraw(tracks, clip, video, show="angles", repetitions=repetitions)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
