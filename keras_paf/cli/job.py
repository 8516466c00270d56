"""Runs the plan. A bad file or Ctrl-C loses none of the work already done."""

import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tqdm import tqdm

from keras_paf import results
from keras_paf.cli.plan import Outputs, Source
from keras_paf.core.errors import InputError
from keras_paf.core.files import write_json
from keras_paf.core.poses import Poses
from keras_paf.inference import Predictor
from keras_paf.media import images
from keras_paf.results.drawing import draw, draw_on
from keras_paf.results.formats import require_human
from keras_paf.results.writers import Write


class Job:
    def __init__(self, predictor: Predictor, outputs: Outputs, smooth: bool = True) -> None:
        if outputs.openpose or outputs.controlnet:
            require_human(predictor.skeleton)
        self.predictor, self.outputs, self.smooth = predictor, outputs, smooth
        self._tables: list[Write] = []
        self._stop = threading.Event()
        self._done = self._people = self._failures = 0

    def run(self, sources: Sequence[Source]) -> int:
        """Do the photos, then the videos. Returns the number of inputs that failed."""
        with self._finishing_on_interrupt(), ExitStack() as stack:
            self._tables = [
                stack.enter_context(results.open_table(path, kind, self.predictor.skeleton))
                for kind, path in self.outputs.tables.items()
            ]
            if photos := [source for source in sources if not source.is_video]:
                self._do_photos(photos)
            for source in sources:
                if source.is_video and not self._stop.is_set():
                    self._do_video(source)
            if not self._done:  # Empty tables must not replace those of an earlier run.
                raise InputError("no input could be done")
        cut_short = self._failures or self._stop.is_set()
        print(
            f"Found {self._people} people in {self._done} photos or frames."
            + (" The outputs are valid, and hold only those." if cut_short else "")
        )
        if self._stop.is_set():
            raise KeyboardInterrupt
        return self._failures

    def _do_photos(self, photos: list[Source]) -> None:
        done = (
            map(self._do_photo, photos)
            if len(photos) == 1
            else self.predictor.map_parallel(self._do_photo, photos)
        )
        shown = tqdm(photos, unit="photo", disable=None if len(photos) > 1 else True)
        for source, poses in zip(shown, done, strict=True):
            if isinstance(poses, Exception):
                self._report(poses)
            else:
                self._add_rows(source, poses)
            if self._stop.is_set():
                break

    def _do_photo(self, source: Source) -> Poses | Exception:
        path = Path(str(source.given))
        try:
            poses = self.predictor(path)
            if drawn := self.outputs.drawn(source):
                maps = self.predictor.maps(path) if self.outputs.show else None
                picture = draw(path, poses, maps=maps, show=self.outputs.show or "heatmaps")
                images.write(drawn, picture)
            self._write_frame_files(source, poses)
        except (InputError, OSError) as error:
            return error
        return poses

    def _do_video(self, source: Source) -> None:
        # Photos don't wait for these.
        from keras_paf.media import video_reader
        from keras_paf.video import open_video, track_frames

        file = source.given if isinstance(source.given, Path) else None
        drawn, write = self.outputs.drawn(source), None
        with ExitStack() as stack:
            try:
                total = video_reader.frame_count(file) if file else None
                frames = track_frames(source.given, self.predictor, smooth=self.smooth)
                for frame, poses in tqdm(frames, source.stem, total, unit="frame", disable=None):
                    self._add_rows(source, poses)
                    self._write_frame_files(source, poses)
                    if drawn:
                        write = write or stack.enter_context(open_video(drawn, file))
                        draw_on(frame.pixels, poses)
                        write(frame.pixels, frame.time)
                    if self._stop.is_set():
                        break
            except (InputError, OSError) as error:
                self._report(error)

    def _write_frame_files(self, source: Source, poses: Poses) -> None:
        openpose, controlnet = self.outputs.for_frame(source, poses.frame)
        if openpose:
            write_json(openpose, results.to_openpose(poses))
        if controlnet:
            images.write(controlnet, results.controlnet_image(poses))

    def _add_rows(self, source: Source, poses: Poses) -> None:
        self._done, self._people = self._done + 1, self._people + len(poses)
        for write in self._tables:
            write(poses, str(source.given))

    def _report(self, error: Exception) -> None:
        self._failures += 1
        tqdm.write(f"keras-paf: {error}", file=sys.stderr)

    @contextmanager
    def _finishing_on_interrupt(self) -> Iterator[None]:
        """The first Ctrl-C stops between frames, so no row is half written. A second aborts."""

        def ask_to_stop(*_: object) -> None:
            self._stop.set()
            signal.signal(signal.SIGINT, before)

        before = signal.signal(signal.SIGINT, ask_to_stop)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, before)
