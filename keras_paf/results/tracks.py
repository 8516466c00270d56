"""`Tracks`: a whole clip as one value."""

import copy
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from keras_paf.core.errors import MALFORMED, InputError, error_context, import_extra, require_number
from keras_paf.core.files import PathLike
from keras_paf.core.flexion import require_flexion_names
from keras_paf.core.poses import FILLED_SCORE, Poses
from keras_paf.core.skeleton import Skeleton
from keras_paf.results import analysis, angles
from keras_paf.results.angles import Triples
from keras_paf.results.formats import require_little_padding
from keras_paf.results.reading import read_poses
from keras_paf.results.repetitions import Repetition, count_repetitions
from keras_paf.results.sightings import Recording, Sightings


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

    def __init__(self, tracked: Iterable[Poses] | Recording) -> None:
        clip = tracked if isinstance(tracked, Recording) else Recording(tracked)
        if not clip:
            raise InputError("there are no frames")
        self.skeleton, self.image_size = clip.skeleton, clip.image_sizes[-1]
        self.frames, self.times = np.asarray(clip.frames), np.asarray(clip.times)
        self._image_sizes = clip.image_sizes
        self.sightings = clip.sightings()
        self.ids = np.unique(self.sightings.ids)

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
        seen = self.sightings
        bounds = np.searchsorted(seen.frames, np.arange(len(self) + 1))
        places = zip(self._image_sizes, self.frames.tolist(), self.times.tolist(), strict=True)
        for at, (size, frame, time) in enumerate(places):
            rows = slice(bounds[at], bounds[at + 1])
            people = seen.keypoints[rows], seen.scores[rows], self.skeleton, size
            yield Poses(*people, seen.ids[rows], frame, time, seen.segments[rows])

    def __repr__(self) -> str:
        return (
            f"Tracks({len(self)} frames, {len(self.ids)} individuals, {len(self.skeleton)} joints)"
        )

    @property
    def keypoints(self) -> np.ndarray:
        """(frames, individuals, joints, 3), NaN where absent. A missing joint is NaN, NaN, 0."""
        return self._by_frame(analysis.without_guesses(self.sightings.keypoints), np.nan)

    @property
    def filled(self) -> np.ndarray:
        """(frames, individuals, joints), true where `clean` filled a gap. Those score 0.001."""
        return self._by_frame(self.sightings.keypoints[..., 2] == FILLED_SCORE, False)

    @property
    def segments(self) -> np.ndarray:
        """(frames, individuals), from 0. It rises where an identity may have changed hands."""
        return np.maximum.accumulate(self._by_frame(self.sightings.segments, 0))

    def select(self, *ids: int) -> Tracks:
        """The same frames with only these identities, whose arrays are smaller."""
        if unknown := set(ids) - set(self.ids.tolist()):
            raise InputError(f"there is no identity {min(unknown)}")
        return self._with(self.sightings.take(np.isin(self.sightings.ids, ids)))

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
        from keras_paf.results.cleaning import cleaned

        if not len(self.ids):
            return self
        return self._with(cleaned(self.sightings, self.times, max_gap, smooth))

    def angles(self, triples: Triples | None = None) -> Mapping[str, np.ndarray]:
        """Angles in the picture's plane, in degrees from 0 to 180. A straight limb is at 180.

        Args:
            triples: By name, three joints with the vertex in the middle. By default a person's
                shoulders, elbows, hips and knees, or else each two limbs that meet.

        Returns:
            By name, (frames, individuals), NaN where a joint is missing. Each is built on request.
        """
        joints, keypoints = angles.resolve(self.skeleton, triples), self.sightings.keypoints
        return self._angles(joints, lambda name: angles.measure(keypoints, joints[name]))

    def flexion(self) -> Mapping[str, np.ndarray]:
        """A person's signed angles, in degrees. Each is 0 when standing straight.

        Extension is negative, whichever way the person faces. The names are such as "left_knee",
        for the knees, hips, shoulders and elbows, and the ankles if there are heels and big toes.
        "trunk" is its lean forwards from the picture's vertical.

        Returns:
            By name, (frames, individuals), NaN where a joint is missing or the person is not seen
            from the side. Each is built on request.

        Raises:
            InputError: The skeleton is not a person's.
        """
        return self._angles(require_flexion_names(self.skeleton.names), self.sightings.flexion)

    def repetitions(
        self,
        name: str | None = None,
        *,
        triples: Triples | None = None,
        min_range: float | None = None,
    ) -> list[Repetition]:
        """The cycles of an angle: of its flexion where that is known, and else of its plain angle.

        Args:
            name: One of `flexion` or `angles`. By default, for each individual, the one that
                cycles most clearly, of `triples` if they are given.
            triples: Angles of your own, as for `angles`.
            min_range: The least swing to count, in degrees. By default that follows from the
                angle's noise and its other swings.

        Returns:
            Every whole repetition, by identity and then by time.

        Raises:
            InputError: There is no such angle.
        """
        return count_repetitions(self.sightings, name, triples, min_range)

    def to_dataframe(self) -> Any:
        """A pandas table with a row for each individual in each frame, and their default angles."""
        return analysis.table(self.sightings, self.frames)

    def plot(
        self,
        *names: str | Triples,
        triples: Triples | None = None,
        flexion: bool = False,
        repetitions: Iterable[Repetition] = (),
        axes: Any = None,
    ) -> Any:
        """Plot angles against time, and return Matplotlib's axes.

        Args:
            names: Which angles. By default all of `triples`, or else the knees.
            triples: Angles of your own, as for `angles`. They may also stand among `names`, as
                may what `angles` or `flexion` returns.
            flexion: Plot the signed angles of those names.
            repetitions: To shade and number.
            axes: Matplotlib's, to draw on.
        """
        own, chosen = dict(triples or {}), list[str]()
        for one in names:
            given = one.source if isinstance(one, _Angles) else one
            if isinstance(given, Mapping):
                own |= given
            elif isinstance(one, _Angles):
                flexion = True
            elif not isinstance(one, str):
                raise InputError(f"an angle is a name, or a dict of three joints each, not {one!r}")
            chosen += [one] if isinstance(one, str) else one
        if flexion and own:
            raise InputError("angles of your own have no flexion")
        _, seen = np.unique(self.sightings.ids, return_counts=True)
        shown = self.select(*self.ids[np.argsort(-seen)[: analysis.MOST_PLOTTED]])
        known = shown.flexion() if flexion else shown.angles(angles.resolve(self.skeleton) | own)
        chosen = chosen or [*own] or [name for name in known if name.endswith("_knee")] or [*known]
        angles.require_known(chosen, known)
        series = {name: known[name] for name in chosen}
        axes = analysis.plot(self.times, series, shown.ids, shown.segments, flexion, axes)
        analysis.mark(axes, [one for one in repetitions if one.id in shown.ids])
        return axes

    def _with(self, sightings: Sightings) -> Tracks:
        new = copy.copy(self)
        new.sightings, new.ids = sightings, np.unique(sightings.ids)
        return new

    def _angles(self, source: Collection[str], measure: Callable[[str], np.ndarray]) -> _Angles:
        return _Angles(source, lambda name: self._by_frame(measure(name), np.nan, is_angle=True))

    def _by_frame(self, values: np.ndarray, absent: object, is_angle: bool = False) -> np.ndarray:
        joints = values.shape[1] if values.ndim > 1 else 1
        way_round = "take some with select(*ids), or use to_dataframe()"
        require_little_padding(len(self), len(self.ids), len(values), joints, way_round, is_angle)
        dense = np.full((len(self), len(self.ids), *values.shape[1:]), absent, values.dtype)
        dense[self.sightings.frames, np.searchsorted(self.ids, self.sightings.ids)] = values
        return dense


class _Angles(Mapping[str, np.ndarray]):
    """Arrays that are built on request. `source` has their names, or by name their joints."""

    def __init__(self, source: Collection[str], build: Callable[[str], np.ndarray]) -> None:
        self.source, self._build = source, build

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self:
            raise KeyError(f"there is no angle {name!r}; they are {', '.join(self)}")
        return self._build(name)

    def __contains__(self, name: object) -> bool:
        return name in self.source

    def __iter__(self) -> Iterator[str]:
        return iter(self.source)

    def __len__(self) -> int:
        return len(self.source)
