"""Show the people in front of a camera, in a window. Escape ends it.

    python examples/webcam.py

A window needs OpenCV's desktop build: see docs/video.md.
"""

import cv2

import keras_paf
from keras_paf.video import track_frames

ESCAPE = 27


def main(camera=0):
    for frame, poses in track_frames(camera):
        cv2.imshow(
            "keras_paf", cv2.cvtColor(keras_paf.draw(frame.pixels, poses), cv2.COLOR_RGB2BGR)
        )
        if cv2.waitKey(1) == ESCAPE:
            break


if __name__ == "__main__":
    main()
