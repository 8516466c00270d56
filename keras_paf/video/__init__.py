"""Identities that last. Names load on first use, so that `Tracker` alone needs no decoder."""

from typing import TYPE_CHECKING

from keras_paf.core.lazy import lazy_names

if TYPE_CHECKING:
    from keras_paf.media.frames import Frame
    from keras_paf.media.video_reader import read_frames
    from keras_paf.media.video_writer import open_video
    from keras_paf.video.frames_to_label import pick_frames
    from keras_paf.video.redrawing import redraw
    from keras_paf.video.tracker import Tracker
    from keras_paf.video.tracking import track, track_frames
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "Frame": "media.frames",
            "Tracker": "video.tracker",
            "open_video": "media.video_writer",
            "pick_frames": "video.frames_to_label",
            "read_frames": "media.video_reader",
            "redraw": "video.redrawing",
            "track": "video.tracking",
            "track_frames": "video.tracking",
        },
    )

__all__ = [
    "Frame",
    "Tracker",
    "open_video",
    "pick_frames",
    "read_frames",
    "redraw",
    "track",
    "track_frames",
]
