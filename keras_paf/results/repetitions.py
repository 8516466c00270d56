"""Repetitions: which of someone's angles to count, and which way round its cycles go."""

import itertools
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from keras_paf.core.errors import Note, require_positive
from keras_paf.core.flexion import flexion_names
from keras_paf.results import angles
from keras_paf.results.angles import Triples
from keras_paf.results.cycles import Cycles, find_cycles
from keras_paf.results.sightings import Sightings

LONGEST_GAP = 1.0  # Seconds.
# Several joints cycle in most exercises, and people go by the legs first.
PREFERENCE = {"hip": 0.8, "elbow": 0.6, "shoulder": 0.55, "ankle": 0.5, "trunk": 0.5}
NEAR_SIDE = 0.15  # The side that is towards the camera gains this share, and the other loses it.


class Repetition(NamedTuple):
    """One movement, there and back.

    Attributes:
        id: Whose it is.
        start, turn, end: In seconds. `turn` is the farthest point, such as the bottom of a squat.
        least, most: The angle's range, in degrees.
        name: The angle's, such as "left_knee".
        measure: Whether the degrees are those of `Tracks.flexion` or of `Tracks.angles`.
    """

    id: int
    start: float
    turn: float
    end: float
    least: float
    most: float
    name: str
    measure: Literal["flexion", "angle"]


class _Run(NamedTuple):
    """One angle of one individual, within a segment and with no long gap."""

    rows: np.ndarray  # Of the sightings.
    cycles: Cycles


def count_repetitions(
    seen: Sightings,
    name: str | None = None,
    triples: Triples | None = None,
    min_range: float | None = None,
) -> list[Repetition]:
    """As `Tracks.repetitions` describes."""
    require_positive(min_range=min_range)
    own = angles.resolve(seen.skeleton, triples or {})
    plain = angles.resolve(seen.skeleton) | own
    signed = [one for one in flexion_names(seen.skeleton.names) if one not in own]
    known = dict.fromkeys([*signed, *plain])
    angles.require_known([] if name is None else [name], known)

    best: dict[int, tuple[float, list[Iterator[Repetition]]]] = {}
    unknown = np.full(len(seen.ids), np.nan)
    for one in [name] if name else own or known:
        flexion = seen.flexion(one) if one in signed else unknown
        angle = angles.measure(seen.keypoints, plain[one]) if one in plain else unknown
        bend = np.where(np.isnan(flexion), _bend(one, angle), flexion).astype(float)
        if name and 2 * np.isnan(bend).sum() > len(bend):  # Else it would seem not to move.
            warnings.warn(
                f"{name} can't be measured in {np.isnan(bend).mean():.0%} of the poses, so "
                "repetitions may be missed; in a side view, count the near side",
                Note,
                stacklevel=3,
            )
        for identity, runs in _runs(seen, bend, min_range):
            clarity = sum(run.cycles.clarity.sum() * _preference(one, seen, run) for run in runs)
            if clarity > best.get(identity, [0])[0]:
                found = [
                    _described(
                        identity,
                        one,
                        seen.times[run.rows],
                        np.isfinite(flexion[run.rows]),
                        run.cycles,
                    )
                    for run in runs
                ]
                best[identity] = clarity, found
    return [one for _, (_, found) in sorted(best.items()) for run in found for one in run]


def numbered(repetitions: Iterable[Repetition]) -> Iterator[tuple[int, Repetition]]:
    """From 1, for each identity."""
    counts = Counter[int]()
    for one in repetitions:
        counts[one.id] += 1
        yield counts[one.id], one


def _runs(
    seen: Sightings, bend: np.ndarray, min_range: float | None
) -> Iterator[tuple[int, list[_Run]]]:
    """For each identity, those that have cycles."""
    order, begins = seen.by_individual
    is_known = np.isfinite(bend[order])
    rows, segments = order[is_known], np.cumsum(begins)[is_known]
    breaks = (np.diff(segments) > 0) | (np.diff(seen.times[rows]) > LONGEST_GAP)
    spans = np.split(rows, np.flatnonzero(breaks) + 1) if len(rows) else []
    for identity, own in itertools.groupby(spans, lambda span: int(seen.ids[span[0]])):
        bending, straightening = list[_Run](), list[_Run]()
        for span in own:
            if found := find_cycles(seen.times[span], bend[span], min_range):
                bending.append(_Run(span, found[0]))
                straightening.append(_Run(span, found[1]))
        # A squat bends and comes back, and a stand from a chair straightens and comes back.
        # Taken the wrong way round, either has one whole cycle fewer.
        starts_bent = _first_turn(straightening) < _first_turn(bending)
        is_reversed = starts_bent and _count(straightening) > _count(bending)
        yield identity, straightening if is_reversed else bending


def _preference(name: str, seen: Sightings, run: _Run) -> float:
    side, _, part = name.partition("_")
    nearness = {"left": -1, "right": 1}.get(side, 0) * np.nan_to_num(seen.facing[run.rows]).mean()
    return PREFERENCE.get(part or name, 1) * (1 + NEAR_SIDE * nearness)


def _first_turn(runs: list[_Run]) -> float:
    return min((run.cycles.turn.min(initial=np.inf) for run in runs), default=np.inf)


def _count(runs: list[_Run]) -> int:
    return sum(len(run.cycles.turn) for run in runs)


def _bend(name: str, plain: np.ndarray) -> np.ndarray:
    """A plain angle on flexion's scale, so that a count goes on while someone turns. And back."""
    return plain if name in ("left_shoulder", "right_shoulder") else 180 - plain


def _described(
    identity: int, name: str, times: np.ndarray, has_flexion: np.ndarray, cycles: Cycles
) -> Iterator[Repetition]:
    start, turn, end, *bends, _ = cycles
    first, last = np.searchsorted(times, [start, end])
    totals = np.r_[0, np.cumsum(has_flexion)]
    is_signed = 2 * (totals[last] - totals[first]) > last - first
    ranges = np.where(is_signed, bends, np.sort(_bend(name, np.clip(bends, 0, 180)), axis=0))
    for row, signed in zip(
        np.vstack([start, turn, end, ranges]).T.tolist(), is_signed, strict=True
    ):
        yield Repetition._make([identity, *row, name, "flexion" if signed else "angle"])
