"""Video in and out, and identities that last."""

from keras_paf.video.reader import Frame
from keras_paf.video.tracker import Tracker
from keras_paf.video.tracking import track, track_frames
from keras_paf.video.writer import open_video

__all__ = ["Frame", "Tracker", "open_video", "track", "track_frames"]
