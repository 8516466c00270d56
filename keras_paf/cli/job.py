"""Runs the plan. A bad input, a failed output or a signal loses none of the other work."""

import itertools
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from keras_paf import results
from keras_paf.cli.plan import Outputs, Source
from keras_paf.cli.tally import Tally, counted_lines
from keras_paf.cli.terminal import Interrupted, complain, handling_endings, noting, say
from keras_paf.core.errors import InputError, error_context, printable
from keras_paf.core.files import write_json
from keras_paf.core.outputs import BRANCHES
from keras_paf.core.overwriting import require_replaceable
from keras_paf.core.poses import Poses
from keras_paf.core.threads import map_on_cores
from keras_paf.inference import Predictor
from keras_paf.media import images
from keras_paf.media.frames import Frame
from keras_paf.results.drawing import draw
from keras_paf.results.formats import require_human
from keras_paf.results.sightings import Recording
from keras_paf.results.tracks import Tracks


class Job:
    def __init__(self, predictor: Predictor, outputs: Outputs, tracking: dict[str, Any]) -> None:
        if outputs.openpose or outputs.controlnet:
            require_human(predictor.skeleton)
        self.predictor, self.outputs, self.tracking = predictor, outputs, tracking
        self._tables: dict[str, Callable] = {}
        self._write_repetitions: Callable | None = None
        self._signal: int | None = None
        self._failures: set[str] = set()
        self._tally = Tally(predictor.skeleton)
        self._reporting = threading.Lock()

    def run(self, sources: Sequence[Source]) -> int:
        """Do the photos, then the videos. Returns the number of inputs and outputs that failed."""
        outputs, skeleton = self.outputs, self.predictor.skeleton
        with handling_endings(self._ask_to_stop), ExitStack() as stack:
            for kind, path in outputs.tables.items():
                table = (
                    results.open_repetitions(path, outputs.overwrite)
                    if kind == "repetitions"
                    else results.open_table(path, kind, skeleton, outputs.overwrite)
                )
                self._tables[kind] = stack.enter_context(self._on_its_own(path, table))
            self._write_repetitions = self._tables.pop("repetitions", None)
            if self._failures:  # Found before any work, so it is cheap to mend and start again.
                raise InputError("nothing was done")
            if photos := [source for source in sources if not source.is_video]:
                self._do_photos(photos)
            for source in sources:
                if source.is_video and not (self._signal or self._has_no_output_left()):
                    self._do_video(source)
            if not self._tally:  # Empty tables must not replace those of an earlier run.
                raise InputError("no input could be done")
        summary = str(self._tally)
        if (self._failures or self._signal) and not self._has_no_output_left():
            summary += " The outputs that were written are valid, and hold only those."
        say(summary)
        if self._signal:
            raise Interrupted(self._signal)
        return len(self._failures)

    def _do_photos(self, photos: list[Source]) -> None:
        mapping = map if len(photos) == 1 else partial(map_on_cores, cores=self.predictor.threads)
        shown = tqdm(photos, unit="photo", disable=None if len(photos) > 1 else True)
        for source, poses in zip(shown, mapping(self._do_photo, photos), strict=True):
            if poses is not None:
                self._add_rows(source, poses)
            if self._signal:
                break

    def _do_photo(self, source: Source) -> Poses | None:
        path, outputs, poses = Path(str(source.given)), self.outputs, None
        with self._reported(path):
            poses = self.predictor(path)
            self._write_frame_files(source, poses)
            if drawn := outputs.drawn(source):
                with self._reported(drawn):
                    maps = self.predictor.maps(path) if outputs.show in BRANCHES else None
                    picture = draw(
                        path, poses, maps=maps, show=outputs.show or "heatmaps", **outputs.style
                    )
                    images.write(drawn, picture, outputs.overwrite)
        return poses

    def _do_video(self, source: Source) -> None:
        outputs, drawn = self.outputs, self.outputs.drawn(source)
        # Cleaning, the facing and the count need the whole clip, so its copy is drawn afterwards.
        is_redrawn = drawn and (outputs.clean or outputs.show) and source.kind != "camera"
        clip, stale = Recording(), set(outputs.earlier_frames(source))
        is_begun = False
        with ExitStack() as stack, self._reported(source.given), noting(source.given):
            draw_frame = None
            for frame, poses in self._cleaned(source) if outputs.clean else self._tracked(source):
                self._add_rows(source, poses)
                self._write_frame_files(source, poses)
                stale.difference_update(outputs.for_frame(source, poses.frame))
                is_begun = True
                if is_redrawn or self._write_repetitions:
                    clip.add(poses)
                if drawn and frame and not is_redrawn:
                    draw_frame = draw_frame or stack.enter_context(self._drawing(source, drawn))
                    draw_frame(frame, poses)
                if self._has_no_output_left():
                    break
        for path in stale if is_begun else []:  # They would pass for this run's.
            with self._reported(path):
                path.unlink(missing_ok=True)
        if clip:
            self._finish(source, Tracks(clip), drawn if is_redrawn else None)

    @contextmanager
    def _drawing(self, source: Source, path: Path) -> Iterator[Callable[[Frame, Poses], None]]:
        # Photos don't wait for the video libraries.
        from keras_paf.media.video_reader import slowed_by
        from keras_paf.video import open_video

        outputs, file = self.outputs, Path(str(source.given)) if source.kind == "video" else None
        fps, style = self.tracking.get("fps"), {"show": outputs.show or "heatmaps", **outputs.style}
        slowed = slowed_by(file, fps) if file and fps else 1  # The copy plays as its source.
        start = self.tracking.get("start", 0) * slowed
        copy = open_video(path, file, outputs.overwrite, start, None if file else fps)
        with self._on_its_own(path, copy) as write:
            yield lambda frame, poses: write(
                draw(frame.pixels, poses, **style), frame.time * slowed
            )

    def _finish(self, source: Source, tracks: Tracks, drawn: Path | None) -> None:
        from keras_paf.video import redraw

        outputs = self.outputs
        repetitions = tracks.repetitions() if self._write_repetitions or outputs.show else []
        if self._write_repetitions:
            self._write_repetitions(repetitions, str(source.given))
            for line in counted_lines(repetitions):
                say(f"{source.given}: {line}")
        if drawn:
            with self._reported(drawn):
                redraw(
                    tracks,
                    source.photos or str(source.given),
                    drawn,
                    show=outputs.show,
                    repetitions=repetitions,
                    overwrite=outputs.overwrite,
                    progress=True,
                    **outputs.style,
                )

    def _has_no_output_left(self) -> bool:
        tables = set(map(str, self.outputs.tables.values()))
        return bool(tables) and tables <= self._failures and not self.outputs.folders

    def _tracked(self, source: Source, **changes: Any) -> Iterator[tuple[Frame, Poses]]:
        from keras_paf.media.video_reader import frame_count
        from keras_paf.video import track_frames

        total = frame_count(str(source.given)) if source.kind == "video" else len(source.photos)
        total = None if self.tracking.keys() & {"start", "end"} else total
        frames = track_frames(source.frames, self.predictor, **self.tracking | changes)
        for pair in tqdm(frames, printable(source.stem), total, unit="frame", disable=None):
            yield pair
            if self._signal:
                return

    def _cleaned(self, source: Source) -> Iterator[tuple[Frame | None, Poses]]:
        def as_far_as_it_goes() -> Iterator[Poses]:
            with self._reported(source.given):
                yield from (poses for _, poses in self._tracked(source, smooth=False))

        tracked = as_far_as_it_goes()
        if (first := next(tracked, None)) is None:
            return
        tracks = Tracks(itertools.chain([first], tracked))
        for poses in tracks.clean(smooth=self.tracking.get("smooth", True)):
            yield None, poses

    def _write_frame_files(self, source: Source, poses: Poses) -> None:
        openpose, controlnet = self.outputs.for_frame(source, poses.frame)
        if openpose:
            with self._reported(openpose):
                require_replaceable(openpose, self.outputs.overwrite)
                write_json(openpose, results.to_openpose(poses, self.outputs.binary_scores))
        if controlnet:
            with self._reported(controlnet):
                images.write(controlnet, results.controlnet_image(poses), self.outputs.overwrite)

    def _add_rows(self, source: Source, poses: Poses) -> None:
        self._tally.add(poses, source.stem)
        for kind, write in self._tables.items():
            write(poses, source.name if kind == "coco" else str(source.given))

    @contextmanager
    def _on_its_own(
        self, path: Path, output: AbstractContextManager[Callable]
    ) -> Iterator[Callable]:
        """Yield an output's `write`. If it fails, it is reported and dropped, and work goes on."""
        opened: list[tuple[ExitStack, Callable]] = []

        def write(*values: Any) -> None:
            if opened:
                stack, real_write = opened.pop()
                with self._reported(path), stack:
                    real_write(*values)
                    opened.append((stack.pop_all(), real_write))

        with self._reported(path), ExitStack() as stack:
            real_write = stack.enter_context(output)
            opened.append((stack.pop_all(), real_write))
        try:
            yield write
        except BaseException:
            if opened:
                with opened[0][0]:
                    raise
            raise
        if opened:
            with self._reported(path):
                opened[0][0].close()

    @contextmanager
    def _reported(self, subject: object) -> Iterator[None]:
        """Name what failed, and go on. The decoders' errors share no narrower base."""
        try:
            with error_context(subject, Exception):
                yield
        except InputError as error:
            with self._reporting, tqdm.external_write_mode():
                self._failures.add(str(subject))
                complain(error)

    def _ask_to_stop(self, number: int) -> None:
        """The first signal stops between frames, so no row is half written. Ctrl-C again aborts."""
        if self._signal and number == signal.SIGINT:
            raise Interrupted(number)
        self._signal = number
