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

TICK = 1e-6  # Seconds. Time goes forward by this much, even if the clock has not moved.


def camera_frames(index: int) -> Iterator[Frame]:
    # Opened on the caller's thread: macOS asks for permission only from the main one.
    camera = cv2.VideoCapture(index)
    if not camera.isOpened():
        camera.release()
        raise InputError(f"camera {index}: it can't be opened")

    def pixels() -> Iterator[np.ndarray]:
        try:
            while (grabbed := camera.read())[0]:
                yield cv2.cvtColor(grabbed[1], cv2.COLOR_BGR2RGB)
            raise InputError(f"camera {index}: it stopped giving frames")
        finally:
            camera.release()

    yield from newest_frames(pixels())


def newest_frames(source: Iterable[ImageLike]) -> Iterator[Frame]:
    """Drain a source on a thread, and yield only its latest frame, timed by the clock."""
    changed, stop = threading.Condition(), threading.Event()
    latest: list[Frame] = []
    ending: list[Exception | None] = []

    def drain() -> None:
        failure, began, seconds = None, 0.0, -TICK
        try:
            for number, image in enumerate(source):
                now = time.perf_counter()
                began = began if number else now
                seconds = round(max(now - began, seconds + TICK), 6)
                # Copied, since a capture library may reuse its buffer.
                frame = Frame(images.read(image).pixels.copy(), number, seconds)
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
