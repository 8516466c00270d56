"""Smoothing without lag: Savitzky-Golay filters, as long as the movement at each moment allows."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import savgol_coeffs, savgol_filter

ORDER = 4
WINDOWS = (0.3, 0.5, 0.75, 1.3)  # Seconds.
JUDGED_OVER = 1.2  # Seconds around each frame.
SHARPNESS = 10  # How strongly the best window outweighs the others. Blending avoids steps.
GAP_ROUNDS = 3


def smooth_both_ways(line: np.ndarray, found: np.ndarray, period: float) -> np.ndarray:
    """Smooth (frames, joints, 2), in which the gaps of `found` (frames, joints) are interpolated.

    Each window is judged by how well it predicts a frame from its neighbours, so a fast move gets
    a short one and a still joint a long one.
    """
    longest = (len(line) - 1) // 2 * 2 + 1
    lengths = {
        min(max(round(seconds / period / 2) * 2 + 1, ORDER + 3), longest) for seconds in WINDOWS
    }
    windows = sorted(length for length in lengths if length > ORDER + 1)
    if not windows or windows[0] * period > WINDOWS[-1]:  # Too few frames, or a time lapse.
        return line
    for _ in range(GAP_ROUNDS if not found.all() else 0):  # Takes the noise out of the gaps.
        curve = savgol_filter(line, windows[len(windows) // 2], ORDER, axis=0)
        line = np.where(found[..., None], line, curve)

    curves, errors = [savgol_filter(line, window, ORDER, axis=0) for window in windows], []
    for window, curve in zip(windows, curves, strict=True):
        own_share = float(savgol_coeffs(window, ORDER)[window // 2])
        squares = np.square(line - curve).sum(2) * found / (1 - own_share) ** 2
        errors.append(
            np.maximum(uniform_filter1d(squares, round(JUDGED_OVER / period), axis=0), 1e-6)
        )
    weights = (np.min(errors, axis=0) / np.array(errors))[..., None] ** SHARPNESS
    return np.sum([w * curve for w, curve in zip(weights, curves, strict=True)], 0) / weights.sum(0)
