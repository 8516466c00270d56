"""The cycles of one curve of degrees against time.

The curve is cut at its turning points into swings, each of which goes one way. A cycle is two
swings in a row: there and back. The thresholds follow from the curve's own size and noise.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# The least swing, in degrees and in standard deviations of the noise.
LEAST_IN_A_SET = 10, 5
LEAST_ALONE = 25, 10
# Cycles are a set if they keep time, or if there is little else in the curve.
RHYTHM = 0.2  # Most last within this share of the one before.
LITTLE = 0.33  # Of the usual swing.

# A cycle that keeps no rhythm must look like a limb's. These two are shares of a swing.
MOST_STEP, MOST_SETBACK = 0.45, 0.3
QUICKEST = 0.3  # Seconds under way, there and back.

LEAST_OF_RANGE = 0.25  # Of the whole curve's.
LEAST_OF_NEIGHBOURS = 0.45  # Any less is a wobble, such as the knee's when the heel lands.
LEAST_AT_ENDS = 0.7  # Of its other swing, for a swing that the clip's start or end may have cut.

MARGIN = 0.1  # A swing is under way from this share of its size, and until 1 less this.
BRIEF_REST = 0.8  # Seconds. After a shorter one, a cycle starts where the last one ended.
LONGEST_GAP_SHARE = 1 / 4  # Of a cycle's time.


class Cycles(NamedTuple):
    """Each is (cycles,). Times are in seconds, and `least` and `most` in degrees."""

    start: np.ndarray
    turn: np.ndarray
    end: np.ndarray
    least: np.ndarray
    most: np.ndarray
    clarity: np.ndarray  # Higher for a cycle that is large, slow, smooth, and like the others.


class _Swings(NamedTuple):
    """Each is (swings,)."""

    size: np.ndarray  # Degrees, negative if it falls.
    leaves: np.ndarray  # The time of its last frame before it is under way.
    arrives: np.ndarray  # And of its first frame after.
    frames: np.ndarray  # How many it has under way.
    step: np.ndarray  # The largest from one frame to the next, as a share of its size.
    setback: np.ndarray  # The farthest that it goes the wrong way, as a share of its size.

    def take(self, rows: slice | np.ndarray) -> _Swings:
        return _Swings(*(one[rows] for one in self))


def find_cycles(
    times: np.ndarray, values: np.ndarray, min_range: float | None = None
) -> tuple[Cycles, Cycles] | None:
    """Those that rise and come back, and those that fall and come back. `values` has no NaN."""
    if len(times) < 5 or np.ptp(values) < (min_range or LEAST_IN_A_SET[0]):
        return None
    period = _quantile(np.diff(times))
    window = 5 if period < 1 / 20 else 3
    curve, noise = _running_median(values, window), _noise(values)
    in_a_set, alone = (
        min_range or max(degrees, deviations * noise)
        for degrees, deviations in (LEAST_IN_A_SET, LEAST_ALONE)
    )
    if min_range:
        turns = _turning_points(curve, min_range)
    else:
        whole = _quantile(curve, 0.98) - _quantile(curve, 0.02)
        turns = _turning_points(curve, max(in_a_set, LEAST_OF_RANGE * whole))
        turns = _without_wobbles(turns, curve)
    if len(turns) < 3:
        return None

    swings = _swings(times, curve, turns)
    there, back = swings.take(np.s_[:-1]), swings.take(np.s_[1:])
    is_cycle = _are_cycles(there, back, times, period, window)
    size = np.minimum(np.abs(there.size), np.abs(back.size))
    moving = there.arrives - there.leaves + back.arrives - back.leaves
    step, setback = np.maximum(there.step, back.step), np.maximum(there.setback, back.setback)
    if not _keep_time(times[turns]):
        is_cycle &= (size >= alone) | _stand_out(turns, curve)
        is_smooth = (step <= MOST_STEP) & (setback <= MOST_SETBACK) & (moving >= QUICKEST)
        if 3 * (is_cycle & is_smooth).sum() < 2 * is_cycle.sum():  # Else the rest are mere slips.
            is_cycle &= is_smooth
    clarity = np.sqrt(size * moving) * (1 - step).clip(0.1) * (1 - setback).clip(0.1)
    if is_cycle.any():
        clarity *= np.exp(-np.abs(np.log(moving / _quantile(moving[is_cycle]))))
    turn_times = _plateau_middles(times, curve, turns)
    peaks = _running_median(values, 3)  # The wider median would cut a fast turn short.

    def going(way: int) -> Cycles:
        own = np.flatnonzero(is_cycle & (way * there.size > 0))
        start, end = _bounds(there.take(own), back.take(own))
        start, end = start.clip(times[0]), end.clip(max=times[-1])
        least, most = _extremes(peaks, np.searchsorted(times, start), np.searchsorted(times, end))
        return Cycles(start, turn_times[own + 1], end, least, most, clarity[own])

    return going(1), going(-1)


def _are_cycles(
    there: _Swings, back: _Swings, times: np.ndarray, period: float, window: int
) -> np.ndarray:
    """Which pairs of swings were seen whole."""
    # A joint that jumps between two places has no frames on the way.
    is_cycle = (there.frames * back.frames > 0) & (there.frames + back.frames >= window - 1)
    first, last = np.searchsorted(times, [there.leaves, back.arrives])
    longest_gap = _extremes(np.diff(times), first, last - 1)[1] - period
    is_cycle &= longest_gap <= LONGEST_GAP_SHARE * (back.arrives - there.leaves)
    is_cycle[0] &= abs(there.size[0]) >= LEAST_AT_ENDS * abs(back.size[0])
    is_cycle[-1] &= abs(back.size[-1]) >= LEAST_AT_ENDS * abs(there.size[-1])
    return is_cycle


def _quantile(values: np.ndarray, share: float = 0.5) -> float:
    """NumPy's own takes several times as long on the short curves of passers-by."""
    return float(np.sort(values)[int(share * len(values))])


def _running_median(values: np.ndarray, window: int) -> np.ndarray:
    around = np.arange(len(values))[:, None] + np.arange(window) - window // 2
    return np.sort(values.take(around, mode="clip"))[:, window // 2]


def _noise(values: np.ndarray) -> float:
    """Its standard deviation, from fourth differences, which hold almost no movement."""
    rough = np.abs(np.diff(values, 4))
    rough = rough[rough > 0]  # Someone whose pixels are unchanged keeps their pose.
    return _quantile(rough) / 0.6745 / math.sqrt(70) if len(rough) else 0.0


def _turning_points(curve: np.ndarray, least: float) -> np.ndarray:
    """The indices of the highs and lows, in turn, that are at least `least` apart."""
    slopes = np.sign(np.diff(curve))
    candidates = np.r_[0, np.flatnonzero(np.diff(slopes)) + 1, len(curve) - 1]
    values = curve[candidates].tolist()
    turns, way, low, high = [], 0, 0, 0
    for at, value in enumerate(values):
        if value > values[high]:
            high = at
        elif value < values[low]:
            low = at
        if way <= 0 and value - values[low] >= least:
            turns.append(low)
            way, high = 1, at
        elif way >= 0 and values[high] - value >= least:
            turns.append(high)
            way, low = -1, at
    return candidates[[*turns, high if way > 0 else low]]


def _without_wobbles(turns: np.ndarray, curve: np.ndarray) -> np.ndarray:
    """Drop each swing that is small beside those both before and after it."""
    while len(turns) > 3:
        sizes = np.abs(np.diff(curve[turns]))
        around = sliding_window_view(np.concatenate([[np.nan] * 2, sizes, [np.nan] * 2]), 5)
        before, after = np.fmax(*around.T[:2]), np.fmax(*around.T[3:])
        # At the clip's ends, a wobble's other half is all that there is on that side.
        before[:2], after[-2:] = np.nan, np.nan
        is_wobble = sizes < LEAST_OF_NEIGHBOURS * np.fmin(before, after)
        # The smallest go first, so that the turns that remain are still the extremes.
        is_wobble &= ~(around[:, 1] <= sizes) & ~(around[:, 3] < sizes)
        if not is_wobble.any():
            break
        # A wobble takes both its turns with it, but at an end only the outer one.
        turns = turns[~(np.r_[is_wobble[:-1], False, False] | np.r_[False, False, is_wobble[1:]])]
    return turns


def _swings(times: np.ndarray, curve: np.ndarray, turns: np.ndarray) -> _Swings:
    frames, firsts = np.arange(turns[0], turns[-1]), turns[:-1] - turns[0]
    size, lengths = np.diff(curve[turns]), np.diff(turns)
    progress = (curve[frames] - curve[turns[:-1]].repeat(lengths)) / size.repeat(lengths)
    near_end = np.where(progress >= 1 - MARGIN, frames, turns[1:].repeat(lengths))
    arrives = np.minimum.reduceat(near_end, firsts)
    is_early = frames < arrives.repeat(lengths)
    leaves = np.maximum.reduceat(frames * (is_early & (progress <= MARGIN)), firsts)
    rising = progress.clip(0, 1) + np.arange(len(size)).repeat(lengths)  # Through every swing.
    return _Swings(
        size,
        times[leaves],
        times[arrives],
        arrives - leaves - 1,
        np.maximum.reduceat(np.abs(curve[frames + 1] - curve[frames]), firsts) / np.abs(size),
        np.maximum.reduceat(np.maximum.accumulate(rising) - rising, firsts),
    )


def _plateau_middles(times: np.ndarray, curve: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """A median flattens each turn, and `turns` has the first frame of that."""
    plateaus = np.cumsum(np.diff(curve, prepend=np.nan) != 0)
    return (times[turns] + times[np.searchsorted(plateaus, plateaus[turns], "right") - 1]) / 2


def _stand_out(turns: np.ndarray, curve: np.ndarray) -> bool:
    """Jitter has swings of every size, and so has many more of them under a lower threshold."""
    if len(turns) < 7:
        return False
    usual = _quantile(np.abs(np.diff(curve[turns])))
    return len(_turning_points(curve, LITTLE * usual)) <= 1.2 * len(turns)


def _keep_time(turn_times: np.ndarray) -> bool:
    periods = turn_times[2:] - turn_times[:-2]
    changes = np.abs(np.log(periods[2:] / periods[:-2]))
    return len(changes) >= 4 and _quantile(changes, 0.7) < RHYTHM


def _bounds(there: _Swings, back: _Swings) -> tuple[np.ndarray, np.ndarray]:
    """When each cycle starts and ends. Strides adjoin, and a rest between squats is left out."""
    rests = there.leaves[1:] - back.arrives[:-1]
    brief = rests[rests < BRIEF_REST]
    lead, tail = (
        # A smooth swing spends a third as long again on each of its margins.
        _quantile(brief) / 2 if len(brief) else (swing.arrives - swing.leaves) / 3
        for swing in (there, back)
    )
    start, end = there.leaves - lead, back.arrives + tail
    adjoin = (rests < BRIEF_REST) | (start[1:] < end[:-1])
    start[1:][adjoin] = end[:-1][adjoin] = (back.arrives[:-1] + rests / 2)[adjoin]
    return start, end


def _extremes(values: np.ndarray, first: np.ndarray, last: np.ndarray) -> list[np.ndarray]:
    """The least and the most of each span, with both its ends."""
    bounds, padded = np.column_stack([first, last + 1]).ravel(), np.r_[values, 0]
    return [extreme.reduceat(padded, bounds)[::2] for extreme in (np.minimum, np.maximum)]
