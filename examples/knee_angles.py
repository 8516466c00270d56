"""From a clip to a plot of one person's knee angles, and a video with them drawn on it.

    python examples/knee_angles.py walk.mp4 out/

The plot needs the analysis extra. Film from the side: the angles are those in the picture.
"""

import sys
from pathlib import Path

import keras_paf
from keras_paf.video import open_video, read_frames


def main(clip, out):
    out.mkdir(parents=True, exist_ok=True)
    plot, video = out / "knees.png", out / "drawn.mp4"
    if plot.exists():
        sys.exit(f"{plot} already exists")
    tracks = keras_paf.Tracks(keras_paf.track(clip, follow="largest", smooth=False)).clean()
    tracks.plot("left_knee", "right_knee").figure.savefig(plot)
    with open_video(video, clip) as write:
        for poses, frame in zip(tracks, read_frames(clip), strict=True):
            write(keras_paf.draw(frame.pixels, poses), frame.time)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
