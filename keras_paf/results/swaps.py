"""Repairs the frames in which left and right were named the wrong way round.

The offset from a right joint to its left one moves smoothly, and a swap negates it. So Viterbi's
search finds the signs under which a curve through the last few frames best predicts each next one.
Predicting by a curve lets legs pass each other, where matching by place would bounce them. Frames
that are far apart predict little, and then the network's own naming stands.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from keras_paf.core.skeleton import Skeleton

PAST = 4  # The frames that predict the next.
# An offset is taken for a Gaussian process. Lengths are in sizes of the person.
NOISE, SWING, SWING_SECONDS = 0.02, 0.4, 0.115
MOST_COST = 4.0  # Of one surprise, so that a stray joint can't outvote the rest.
SWITCH_COST = 1.5
SWAPPED_COST = 10.0  # A second.
LONE_PAIR_CAUTION = 2.0  # One pair alone is weaker evidence than a whole limb.
CHUNK, OVERLAP = 1500, 100  # Long clips are cut up, and the pieces are searched side by side.
BLOCK = 20_000  # Frames whose costs are worked out at once, which bounds memory.

# A pattern's bits say which frames are swapped. The lowest is the newest.
PATTERNS = np.arange(2 ** (PAST + 1))
BITS = PATTERNS[:, None] >> np.arange(PAST, -1, -1) & 1  # Oldest first.


def repair_swaps(
    keypoints: np.ndarray, seconds: np.ndarray, sizes: np.ndarray, skeleton: Skeleton
) -> None:
    """In place: whole limbs first, then each pair on its own. `seconds` is as for `find_swaps`."""
    groups = [(chain, 1.0) for chain in skeleton.chains if len(chain) > 1]
    groups += [([joint], LONE_PAIR_CAUTION) for joint, _ in skeleton.mirror_pairs]
    for joints, caution in groups:
        others = [skeleton.mirror_order[joint] for joint in joints]
        one, other = keypoints[:, joints], keypoints[:, others]
        offsets = ((one - other)[..., :2] @ np.array([1, 1j], np.complex64)) / sizes[:, None]
        offsets[(one[..., 2] <= 0) | (other[..., 2] <= 0)] = np.nan
        rows = np.flatnonzero(find_swaps(offsets, seconds, caution))[:, None]
        keypoints[rows, joints], keypoints[rows, others] = other[rows[:, 0]], one[rows[:, 0]]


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
    if not len(rows):
        return np.zeros(len(offsets), bool)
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
    # A frame that shows one side only goes with that person's frames around it.
    swapped, frames = _cheapest_in_chunks(costs), np.arange(len(offsets))
    before = (np.searchsorted(rows, frames, "right") - 1).clip(0)
    after = np.searchsorted(rows, frames).clip(max=len(rows) - 1)
    is_between = (rows[before] <= frames) & (frames <= rows[after])
    is_one_person = person[rows[before]] == person[rows[after]]
    return swapped[before] & swapped[after] & is_between & is_one_person


def _surprises(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """(frames, patterns), from windows of (frames, PAST + 1, pairs) that end at time 0."""
    known = np.isfinite(values)
    which = (known[:, :-1] << np.arange(PAST - 1, -1, -1)[:, None]).sum(1)
    spacings, spacing = np.unique(times.round(4), axis=0, return_inverse=True)
    weights = _error_weights(spacings)[spacing[:, None], which] * known[:, -1, :, None]
    terms = weights * np.where(known, values, 0).swapaxes(1, 2)
    # Swapping every frame changes nothing, so the patterns' second half mirrors the first.
    signs = (1 - 2 * BITS[: len(PATTERNS) // 2]).T.astype(np.complex64)
    misses = np.abs(terms.reshape(-1, PAST + 1) @ signs)
    costs = (
        np.minimum(np.hypot(misses, 1), MOST_COST).reshape(len(values), values.shape[2], -1).sum(1)
    )
    return np.hstack([costs, costs[:, ::-1]])


def _error_weights(times: np.ndarray) -> np.ndarray:
    """(windows, 2 ** PAST, PAST + 1): from offsets to the last one's error, in deviations.

    The second axis is which of the earlier offsets are known, as bits.
    """
    apart = (times[:, None, :, None] - times[:, None, None]) / SWING_SECONDS
    noise = np.where(BITS[1::2], NOISE**2, 1e6)[:, None] * np.eye(PAST + 1)
    row = np.linalg.inv(SWING**2 * np.exp(-(apart**2) / 2) + noise)[..., -1]
    return (row / np.sqrt(row[..., -1:])).astype(np.float32)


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
