"""Tracks as a pandas table and as a Matplotlib plot, which are an extra."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from keras_paf.core.errors import import_extra
from keras_paf.core.poses import FILLED_SCORE
from keras_paf.core.skeleton import Skeleton
from keras_paf.results import angles

MOST_PLOTTED = 5  # Individuals, by how long they are seen.


def without_guesses(keypoints: np.ndarray) -> np.ndarray:
    """A copy in which a missing joint's x and y are NaN, so that no mean counts them."""
    copy = keypoints.copy()
    copy[keypoints[..., 2] <= 0, :2] = np.nan
    return copy


def table(
    rows: Mapping[str, np.ndarray], keypoints: np.ndarray, segments: np.ndarray, skeleton: Skeleton
) -> Any:
    pandas, values = import_extra("pandas", "analysis"), without_guesses(keypoints)
    joints = {
        f"{name}_{part}": values[:, joint, axis]
        for joint, name in enumerate(skeleton.names)
        for axis, part in enumerate(("x", "y", "score"))
    }
    triples = angles.resolve(skeleton).items()
    measured = {f"{name}_angle": angles.measure(keypoints, triple) for name, triple in triples}
    marks = {"filled": (keypoints[..., 2] == FILLED_SCORE).any(1), "segment": segments}
    return pandas.DataFrame({**rows, **joints, **measured, **marks})


def plot(
    times: np.ndarray,
    series: Mapping[str, np.ndarray],
    ids: np.ndarray,
    segments: np.ndarray,
    axes: Any,
) -> Any:
    if axes is None:
        pyplot = import_extra("matplotlib.pyplot", "analysis")
        _, axes = pyplot.subplots(figsize=(8, 3.5), layout="constrained")
    for column, identity in enumerate(ids):
        breaks = np.flatnonzero(np.diff(segments[:, column])) + 1  # No line joins two segments.
        for name, values in series.items():
            label = name if len(ids) == 1 else f"{identity}: {name}"
            line = (np.insert(one, breaks, np.nan) for one in (times, values[:, column]))
            axes.plot(*line, label=label.replace("$", r"\$"))
    axes.set(xlabel="seconds", ylabel="degrees in the picture's plane")
    if len(ids):
        axes.legend()
    return axes
