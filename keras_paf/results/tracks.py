"""`Tracks`: a whole clip as one value."""

import copy
from array import array
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from keras_paf.core.errors import MALFORMED, InputError, error_context, import_extra, require_number
from keras_paf.core.files import PathLike
from keras_paf.core.poses import FILLED_SCORE, Poses
from keras_paf.core.skeleton import Skeleton
from keras_paf.results import analysis, angles
from keras_paf.results.angles import Triples
from keras_paf.results.formats import require_little_padding
from keras_paf.results.reading import read_poses


class Tracks:
    """Everyone in a clip. It is stored by sighting, and arrays are built when asked for.

    Iterating gives each frame's `Poses` again.

    Args:
        tracked: Each frame's `Poses`, with `ids`, `frame` and `time`, as `track` yields them.

    Attributes:
        frames, times: (frames,), each frame's number, and its time in seconds.
        ids: (individuals,), the identities in rising order.
        skeleton, image_size: As in `Poses`.

    Raises:
        InputError: There is no frame, or the poses are not a tracked clip's.
    """

    def __init__(self, tracked: Iterable[Poses]) -> None:
        keypoints, scores, ids, segments = array("f"), array("f"), array("q"), array("q")
        frames, times, counts = array("q"), array("d"), array("q")
        for poses in tracked:
            if poses.ids is None or poses.segments is None or poses.time is None:
                raise InputError(
                    "these poses have no identities or times; pass them through a Tracker"
                )
            if times and not poses.time > times[-1]:
                raise InputError(f"time must go forward, and {poses.time} is not after {times[-1]}")
            frame = len(frames) if poses.frame is None else poses.frame
            if len(set(present := poses.ids.tolist())) < len(present):
                twice = max(present, key=present.count)
                raise InputError(f"frame {frame} has identity {twice} twice")
            self.skeleton: Skeleton = poses.skeleton
            self.image_size = poses.image_size
            keypoints.frombytes(poses.keypoints.tobytes())
            scores.frombytes(poses.scores.tobytes())
            ids.frombytes(poses.ids.tobytes())
            segments.frombytes(poses.segments.tobytes())
            frames.append(frame)
            times.append(poses.time)
            counts.append(len(poses))
        if not frames:
            raise InputError("there are no frames")
        self.frames, self.times = np.asarray(frames), np.asarray(times)
        # A sighting is one individual in one frame. They are in the order of their frames.
        self._keypoints = np.asarray(keypoints).reshape(-1, len(self.skeleton), 3)
        self._scores, self._segments = np.asarray(scores), np.asarray(segments)
        self._frame = np.repeat(np.arange(len(frames)), np.asarray(counts))
        self.ids, self._individual = np.unique(np.asarray(ids), return_inverse=True)

    @classmethod
    def load(
        cls, path: PathLike, video: str | None = None, skeleton: Skeleton | None = None
    ) -> Tracks:
        """Read what `keras-paf predict` wrote with --json or --jsonl.

        Args:
            path: The results file.
            video: Which of its videos, by name, if it holds several.
            skeleton: The model's. The file names only the joints, so by default the limbs are a
                preset's, or else are derived.

        Raises:
            InputError: The file is not such results, or it is unclear which video is meant.
        """
        with error_context(path, *MALFORMED):
            return cls(read_poses(path, video, skeleton))

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[Poses]:
        bounds = np.searchsorted(self._frame, np.arange(len(self) + 1))
        for at, (frame, time) in enumerate(
            zip(self.frames.tolist(), self.times.tolist(), strict=True)
        ):
            rows = slice(bounds[at], bounds[at + 1])
            people = self._keypoints[rows], self._scores[rows], self.skeleton, self.image_size
            yield Poses(
                *people, self.ids[self._individual[rows]], frame, time, self._segments[rows]
            )

    def __repr__(self) -> str:
        return (
            f"Tracks({len(self)} frames, {len(self.ids)} individuals, {len(self.skeleton)} joints)"
        )

    @property
    def keypoints(self) -> np.ndarray:
        """(frames, individuals, joints, 3), NaN where absent. A missing joint is NaN, NaN, 0."""
        return self._by_frame(analysis.without_guesses(self._keypoints), np.nan)

    @property
    def filled(self) -> np.ndarray:
        """(frames, individuals, joints), true where `clean` filled a gap. Those score 0.001."""
        return self._by_frame(self._keypoints[..., 2] == FILLED_SCORE, False)

    @property
    def segments(self) -> np.ndarray:
        """(frames, individuals), from 0. It rises where an identity may have changed hands."""
        return np.maximum.accumulate(self._by_frame(self._segments, 0))

    def select(self, *ids: int) -> Tracks:
        """The same frames with only these identities, whose arrays are smaller."""
        if unknown := set(ids) - set(self.ids.tolist()):
            raise InputError(f"there is no identity {min(unknown)}")
        kept, identities = copy.copy(self), self.ids[self._individual]
        rows = np.isin(identities, ids)
        kept._keypoints, kept._scores = self._keypoints[rows], self._scores[rows]
        kept._frame, kept._segments = self._frame[rows], self._segments[rows]
        kept.ids, kept._individual = np.unique(identities[rows], return_inverse=True)
        return kept

    def clean(self, max_gap: float = 0.3, smooth: bool = True) -> Tracks:
        """Repair left and right swaps, drop spikes, fill short gaps, and smooth without lag.

        Each of an identity's `segments` is cleaned on its own.

        Args:
            max_gap: The longest gap to fill, in seconds.
            smooth: Whether to smooth. How much follows from how fast each joint moves.

        Returns:
            New tracks of the same frames and identities.
        """
        require_number(max_gap=max_gap)
        import_extra("scipy")
        from keras_paf.results import cleaning, swaps

        if not len(self.ids):
            return self
        order = np.lexsort((self._frame, self._individual))
        keypoints, frame = self._keypoints[order], self._frame[order]
        owners = np.column_stack([self._individual[order], self._segments[order]])
        # A run is one individual in one segment, never unseen for longer than `max_gap`.
        unseen = self.times[frame - 1] - self.times[np.roll(frame, 1)]
        begins = np.diff(owners, axis=0, prepend=-1).any(1) | (unseen > max_gap + 1e-6)
        runs = np.split(np.arange(len(order)), np.flatnonzero(begins)[1:])
        sizes = np.concatenate([cleaning.body_sizes(keypoints[run]) for run in runs])
        seconds = np.where(begins, np.inf, np.diff(self.times[frame], prepend=0))
        swaps.repair_swaps(keypoints, seconds, sizes, self.skeleton)

        parts = []
        for run in runs:
            span, rows = np.arange(frame[run[0]], frame[run[-1]] + 1), frame[run] - frame[run[0]]
            dense = np.zeros((len(span), len(self.skeleton), 3), np.float32)
            score = np.full(len(span), FILLED_SCORE)
            dense[rows], score[rows] = keypoints[run], self._scores[order[run]]
            size = np.interp(span, frame[run], sizes[run])
            cleaning.mend(dense, self.times[span], size, max_gap, smooth)
            parts.append((dense, score, span, *np.tile(owners[run[0]], (len(span), 1)).T))
        del keypoints
        columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
        parts.clear()
        mended, score, span, *_ = columns
        order = np.lexsort((-score, span))
        order = order[mended[..., 2].max(axis=1)[order] > 0]
        new = copy.copy(self)
        new._keypoints, new._scores, new._frame, new._individual, new._segments = (
            column[order] for column in columns
        )
        return new

    def angles(self, triples: Triples | None = None) -> Mapping[str, np.ndarray]:
        """Angles in the picture's plane, in degrees from 0 to 180. A straight limb is at 180.

        Args:
            triples: By name, three joints with the vertex in the middle. By default a person's
                shoulders, elbows, hips and knees, or else each two limbs that meet.

        Returns:
            By name, (frames, individuals), NaN where a joint is missing. Each is built on request.
        """
        return _Angles(self, angles.resolve(self.skeleton, triples))

    def to_dataframe(self) -> Any:
        """A pandas table with a row for each individual in each frame, and their default angles."""
        rows = {
            "frame": self.frames[self._frame],
            "time": self.times[self._frame],
            "id": self.ids[self._individual],
            "score": self._scores,
        }
        return analysis.table(rows, self._keypoints, self._segments, self.skeleton)

    def plot(self, *names: str | Triples, triples: Triples | None = None, axes: Any = None) -> Any:
        """Plot angles against time, and return Matplotlib's axes.

        Args:
            names: Which angles. By default all of `triples`, or else the knees.
            triples: Angles of your own, as for `angles`. They may also stand among `names`, as
                may what `angles` returns.
            axes: Matplotlib's, to draw on.
        """
        usual, own, chosen = angles.resolve(self.skeleton), dict(triples or {}), list[str]()
        for one in names:
            if isinstance(one, Mapping):
                own |= one._triples if isinstance(one, _Angles) else one
            elif not isinstance(one, str):
                raise InputError(f"an angle is a name, or a dict of three joints each, not {one!r}")
            chosen += [one] if isinstance(one, str) else one
        known = {**usual, **own}
        chosen = chosen or [*own] or [name for name in usual if name.endswith("_knee")] or [*usual]
        if unknown := set(chosen) - known.keys():
            raise InputError(
                f"there is no angle {min(unknown)!r}; they are {', '.join(known)}. Give your own "
                "as triples="
            )
        longest = self.ids[np.argsort(-np.bincount(self._individual))[: analysis.MOST_PLOTTED]]
        shown = self.select(*longest)
        series = {name: shown.angles(known)[name] for name in chosen}
        return analysis.plot(self.times, series, shown.ids, shown.segments, axes)

    def _by_frame(self, values: np.ndarray, absent: object) -> np.ndarray:
        joints = values.shape[1] if values.ndim > 1 else 1
        way_round = "take some with select(*ids), or use to_dataframe()"
        require_little_padding(len(self), len(self.ids), len(values), joints, way_round)
        dense = np.full((len(self), len(self.ids), *values.shape[1:]), absent, values.dtype)
        dense[self._frame, self._individual] = values
        return dense


class _Angles(Mapping[str, np.ndarray]):
    def __init__(self, tracks: Tracks, triples: dict[str, list[int]]) -> None:
        self._tracks, self._triples = tracks, triples

    def __getitem__(self, name: str) -> np.ndarray:
        measured = angles.measure(self._tracks._keypoints, self._triples[name])
        return self._tracks._by_frame(measured, np.nan)

    def __iter__(self) -> Iterator[str]:
        return iter(self._triples)

    def __len__(self) -> int:
        return len(self._triples)
