"""Finds the frames in which left and right were named the wrong way round.

The offset from a right joint to its left one moves smoothly, and a swap negates it. So Viterbi's
search finds the signs under which a line through the last few frames best predicts each next one.
Predicting by a line lets legs pass each other, where matching by place would bounce them.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

PAST = 4  # The frames that predict the next.
# How far a prediction may be off, in sizes of the person: always, and for each square second ahead.
NOISE, ACCELERATION = 0.04, 3.0
LEAST_SPAN = 0.02  # Seconds. Frames that span less say little about speed.
MOST_COST = 9.0  # Of one surprise, so that a stray joint can't outvote the rest.
SWITCH_COST = 0.5
SWAPPED_COST = 11.0  # A second. Without evidence, the network's own naming stands.
CHUNK, OVERLAP = 1500, 100  # Long clips are cut up, and the pieces are searched side by side.
BLOCK = 20_000  # Frames whose costs are worked out at once, which bounds memory.

# A pattern's bits say which frames are swapped. The lowest is the newest.
PATTERNS = np.arange(2 ** (PAST + 1))
BITS = PATTERNS[:, None] >> np.arange(PAST, -1, -1) & 1  # Oldest first.


def find_swaps(offsets: np.ndarray, seconds: np.ndarray, caution: float = 1) -> np.ndarray:
    """(frames,), true where a group of pairs should be swapped.

    Args:
        offsets: (frames, pairs), left less right as x + iy, in sizes of the person. NaN if unknown.
        seconds: (frames,), since the previous frame. Infinite where another person begins.
        caution: Multiplies the costs of swapping at all.
    """
    gaps = np.where(np.isinf(seconds), 0, seconds)
    times, person = np.cumsum(gaps), np.cumsum(np.isinf(seconds))
    rows = np.flatnonzero(np.isfinite(offsets).any(1))
    swapped = np.zeros(len(offsets), bool)
    if not len(rows):
        return swapped
    windows = sliding_window_view(np.pad(rows, (PAST, 0), constant_values=-1), PAST + 1)
    costs = np.empty((len(rows), len(PATTERNS)), np.float32)
    for at in range(0, len(rows), BLOCK):
        block = windows[at : at + BLOCK]
        newest = block[:, -1:]
        related = (block >= 0) & (person[block] == person[newest])
        values = np.where(related[..., None], offsets[block], np.nan)
        switches = related[:, -2:-1] * (BITS[:, -1] != BITS[:, -2])
        priors = SWITCH_COST * switches + SWAPPED_COST * gaps[newest] * BITS[:, -1]
        costs[at : at + BLOCK] = _surprises(values, times[block] - times[newest]) + caution * priors
    swapped[rows] = _cheapest_in_chunks(costs)
    return swapped


def _surprises(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """(frames, patterns), from windows of (frames, PAST + 1, pairs) that end at time 0."""
    known, when = np.isfinite(values[:, :-1]), times[:, :-1, None].astype(np.float32)
    count = np.maximum(known.sum(1, keepdims=True, dtype=np.float32), 1)
    middle = (known * when).sum(1, keepdims=True) / count
    centred = known * (when - middle)
    span = np.square(centred).sum(1, keepdims=True) + LEAST_SPAN**2
    weights = known / count - middle * centred / span  # Of the least-squares line, at time 0.
    terms = np.nan_to_num(np.concatenate([-weights * values[:, :-1], values[:, -1:]], axis=1))
    terms = terms * (known.any(1) & np.isfinite(values[:, -1]))[:, None]
    terms = (terms / (NOISE + ACCELERATION * middle**2)).astype(np.complex64)
    # Swapping every frame changes nothing, so the patterns' second half mirrors the first.
    signs = (1 - 2 * BITS[: len(PATTERNS) // 2]).T.astype(np.float32)
    flat = terms.swapaxes(1, 2).reshape(-1, PAST + 1)
    squares = np.square(flat.real.copy() @ signs) + np.square(flat.imag.copy() @ signs)
    costs = (
        np.minimum(2 * np.log1p(squares), MOST_COST)
        .reshape(len(values), values.shape[2], -1)
        .sum(1)
    )
    return np.hstack([costs, costs[:, ::-1]])


def _cheapest_in_chunks(costs: np.ndarray) -> np.ndarray:
    """Each frame's bit on the cheapest path through costs (frames, patterns)."""
    count, states = len(costs), len(PATTERNS) // 2
    length = min(count, CHUNK + 2 * OVERLAP)
    firsts = np.clip(np.arange(0, count, CHUNK) - OVERLAP, 0, count - length)
    total = np.zeros((len(firsts), states), np.float32)
    oldest_bits = np.zeros((length, len(firsts), states), bool)
    for step in range(length):
        options = (total.repeat(2, axis=1) + costs[firsts + step]).reshape(-1, 2, states)
        oldest_bits[step], total = options[:, 1] < options[:, 0], options.min(1)
    state, bits = total.argmin(1), np.zeros((length, len(firsts)), bool)
    for step in reversed(range(length)):
        bits[step] = state & 1
        state = (oldest_bits[step, np.arange(len(firsts)), state] * states + state) >> 1
    chunk = np.arange(count) // CHUNK
    return bits[np.arange(count) - firsts[chunk], chunk]
