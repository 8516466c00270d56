"""Cleans a clip, one joint's path at a time: spikes, noise and gaps.

A path is its `times` in seconds and its `places` as x + iy. Every step goes by those times, and
changes only what the person can't have done.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.interpolate import PchipInterpolator
from scipy.linalg import solveh_banded
from scipy.ndimage import median_filter, uniform_filter1d

from keras_paf.core.keypoints import boxes_around
from keras_paf.core.poses import FILLED_SCORE, diagonals
from keras_paf.results.sightings import Sightings
from keras_paf.results.swaps import repair_swaps

SIZE_WINDOW = 31  # Frames.

SPIKE, SPIKE_FRAMES = 0.06, 3  # The least of a person's size, and the most frames.
SNAP = 60.0  # In t seconds, a snap kick goes this times t squared of that size, from rest.
RUN_UP = 2.5  # A real move speeds up by no more than this from one step to the next.

NOISE_ORDER = 5  # Differences of this order hold almost no movement.
MOST_NOISE = 0.01  # Of a person's size. Any more is taken for movement.
MOST_CHANGE = 3.5  # Times the noise.
WIDTHS = (0.6, 1.0, 1.7, 2.9, 5.0, 8.5)  # Of the splines, in frames.
WIDEST, JUDGED_OVER = 0.18, 0.5  # Seconds.


def cleaned(seen: Sightings, times: np.ndarray, max_gap: float, smooth: bool) -> Sightings:
    """As `Tracks.clean` describes. `times` are those of every frame."""
    order, begins = seen.by_individual
    keypoints, frame = seen.keypoints[order], seen.frames[order]
    # A run is one individual in one segment, never unseen for longer than `max_gap`.
    begins = begins | (times[frame - 1] - times[np.roll(frame, 1)] > max_gap + 1e-6)
    runs = np.split(np.arange(len(order)), np.flatnonzero(begins)[1:])
    sizes = np.concatenate([body_sizes(keypoints[run]) for run in runs])
    seconds = np.where(begins, np.inf, np.diff(times[frame], prepend=0))
    repair_swaps(keypoints, seconds, sizes, seen.skeleton)

    parts = []
    for run in runs:
        span, rows = np.arange(frame[run[0]], frame[run[-1]] + 1), frame[run] - frame[run[0]]
        dense = np.zeros((len(span), len(seen.skeleton), 3), np.float32)
        score = np.full(len(span), FILLED_SCORE)
        dense[rows], score[rows] = keypoints[run], seen.scores[order[run]]
        mend(dense, times[span], np.interp(span, frame[run], sizes[run]), max_gap, smooth)
        owner = (np.full(len(span), one[order[run[0]]]) for one in (seen.ids, seen.segments))
        parts.append((dense, score, *owner, span, times[span]))
    del keypoints
    mended = Sightings(seen.skeleton, *map(np.concatenate, zip(*parts, strict=True)))
    parts.clear()
    order = np.lexsort((-mended.scores, mended.frames))
    return mended.take(order[mended.keypoints[..., 2].max(axis=1)[order] > 0])


def body_sizes(keypoints: np.ndarray) -> np.ndarray:
    """(frames,): the diagonal of one person's box, steadied."""
    sizes = diagonals(boxes_around(keypoints))
    return np.maximum(median_filter(sizes, SIZE_WINDOW, mode="nearest"), 1)


def mend(
    keypoints: np.ndarray, times: np.ndarray, sizes: np.ndarray, max_gap: float, smooth: bool
) -> None:
    """In place, for one person's (frames, joints, 3). A frame without them has scores of 0."""
    period = float(np.median(np.diff(times))) if len(times) > 1 else math.inf
    size = float(np.median(sizes))
    for joint in keypoints.swapaxes(0, 1):
        places, scores = joint[:, :2] @ np.array([1, 1j]), joint[:, 2]
        seen = np.flatnonzero(scores > FILLED_SCORE)
        seen = seen[~_spikes(times[seen], places[seen], sizes[seen])]
        if smooth:
            places[seen] = _smoothed(times[seen], places[seen], period, size)
        joint[seen, :2], lost = _as_columns(places[seen]), np.delete(np.arange(len(times)), seen)
        # A gap is timed between its two sides, which adds a frame.
        spans = np.diff(times[seen], prepend=-np.inf, append=np.inf)
        filled = lost[spans[np.searchsorted(seen, lost)] < max_gap + 1.01 * period]
        scores[lost], scores[filled] = 0, FILLED_SCORE
        if len(filled):  # This curve never leaves the range of a gap's two sides.
            joint[filled, :2] = PchipInterpolator(times[seen], joint[seen, :2])(times[filled])


def _spikes(times: np.ndarray, places: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Where a joint is briefly far off its path, and got there or back faster than it could."""
    is_spike = np.zeros(len(times), bool)
    velocities = np.diff(places) / np.diff(times)
    for length in range(1, SPIKE_FRAMES + 1):
        before = np.arange(1, len(times) - length - 2)
        after, inside = before + length + 1, before + np.arange(1, length + 1)[:, None]
        since, until = times[inside] - times[before], times[after] - times[inside]
        across = (places[after] - places[before]) / (times[after] - times[before])
        off = np.abs(places[inside] - places[before] - across * since)
        allowed = np.minimum(
            *(
                sizes[before] * (SPIKE + SNAP * time**2) + RUN_UP * np.abs(velocity - across) * time
                for time, velocity in ((since, velocities[before - 1]), (until, velocities[after]))
            )
        )
        is_spike[inside[:, (off > allowed).all(0)]] = True
    return is_spike


def _smoothed(times: np.ndarray, places: np.ndarray, period: float, size: float) -> np.ndarray:
    """A blend of smoothing splines, weighted at each moment by Stein's estimate of their error.

    The path itself is one of them, so a move that stands out from the noise is left as it is.
    """
    widths = np.array([width for width in WIDTHS if width * period <= WIDEST])
    if len(times) <= 2 * NOISE_ORDER or not len(widths):
        return places
    noise = min(_noise(times, places), MOST_NOISE * size)
    if not noise:
        return places
    changes = (_splines(times / period, places, widths) - places) / noise
    frames = max(round(JUDGED_OVER / period), 1)
    # A spline gives each place a weight of 1 / (3 * width) in its own estimate.
    errors = uniform_filter1d(np.abs(changes) ** 2, frames) + 2 / (3 * widths[:, None]) - 2
    lowest = np.minimum(errors.min(0), 0)  # The path itself scores 0.
    weights = np.exp(np.maximum((lowest - errors) * frames / 2, -50))
    change = (weights * changes).sum(0) / (weights.sum(0) + np.exp(lowest * frames / 2))
    return places + noise * change / np.maximum(np.abs(change) / MOST_CHANGE, 1)


def _noise(times: np.ndarray, places: np.ndarray) -> float:
    """Its root mean square, from the median of high differences. Repeated places don't count."""
    windows = sliding_window_view(places, NOISE_ORDER + 1)
    rough = np.abs((_differences(times, NOISE_ORDER).T * windows).sum(1))
    rough = rough[windows[:, 0] != windows[:, -1]]
    return float(np.median(rough)) / math.sqrt(math.log(2)) if len(rough) else 0.0


def _splines(frames: np.ndarray, places: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """(widths, places): Whittaker's smoother, which trades nearness against third differences."""
    steps = np.maximum((frames[3:] - frames[:-3]) / 3, 1)
    rows = _differences(frames, 3) * math.sqrt(20) / steps**3  # 1, -3, 3, -1 at even steps.
    bands = np.zeros((4, len(frames)))
    for first in range(4):
        bands[: 4 - first, first : first + len(steps)] += rows[first] * rows[first:]
    diagonal, columns = np.eye(4, 1), _as_columns(places)
    curves = [
        solveh_banded(diagonal + width**6 * bands, columns, lower=True, check_finite=False)
        for width in widths
    ]
    return np.array(curves) @ np.array([1, 1j])


def _differences(times: np.ndarray, order: int) -> np.ndarray:
    """(order + 1, windows): the weights of divided differences, scaled to a length of 1."""
    windows = sliding_window_view(times, len(times) - order)
    weights = 1 / (windows[:, None] - windows + np.eye(order + 1)[..., None]).prod(1)
    return weights / np.linalg.norm(weights, axis=0)


def _as_columns(places: np.ndarray) -> np.ndarray:
    return np.column_stack([places.real, places.imag])
