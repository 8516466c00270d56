"""Cameras, and other sources that won't wait."""

import threading
import time
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from keras_paf.core.errors import InputError
from keras_paf.media import images
from keras_paf.media.frames import Frame
from keras_paf.media.images import ImageLike


def camera_pixels(index: int) -> Iterator[np.ndarray]:
    camera = cv2.VideoCapture(index)
    try:
        if not camera.isOpened():
            raise InputError(f"camera {index}: it can't be opened")
        while (grabbed := camera.read())[0]:
            yield cv2.cvtColor(grabbed[1], cv2.COLOR_BGR2RGB)
        raise InputError(f"camera {index}: it stopped giving frames")
    finally:
        camera.release()


def newest_frames(source: Iterable[ImageLike]) -> Iterator[Frame]:
    """Drain a source on a thread, and yield only its latest frame, timed by the clock."""
    changed, stop = threading.Condition(), threading.Event()
    latest: list[Frame] = []
    ending: list[Exception | None] = []

    def drain() -> None:
        failure, began = None, None
        try:
            for number, image in enumerate(source):
                now = time.monotonic()
                began = began or now
                # Copied, since a capture library may reuse its buffer.
                frame = Frame(images.read(image).pixels.copy(), number, round(now - began, 6))
                with changed:
                    latest[:] = [frame]
                    changed.notify()
                if stop.is_set():
                    break
        except Exception as error:
            failure = error
        with changed:
            ending.append(failure)
            changed.notify()

    thread = threading.Thread(target=drain, daemon=True)
    thread.start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: latest or ending)
                if not latest:
                    break
                frame = latest.pop()
            yield frame
        if ending[0]:
            raise ending[0]
    finally:
        stop.set()
        thread.join(timeout=1)
