"""Tracks as a pandas table and as a Matplotlib plot, which are an extra."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from keras_paf.core.errors import import_extra
from keras_paf.core.flexion import flexion_names
from keras_paf.core.poses import FILLED_SCORE
from keras_paf.results import angles
from keras_paf.results.repetitions import Repetition, numbered
from keras_paf.results.sightings import Sightings

MOST_PLOTTED = 5  # Individuals, by how long they are seen.
MOST_LABELLED = 12  # Repetitions. The labels of any more would run together.


def without_guesses(keypoints: np.ndarray) -> np.ndarray:
    """A copy in which a missing joint's x and y are NaN, so that no mean counts them."""
    copy = keypoints.copy()
    copy[keypoints[..., 2] <= 0, :2] = np.nan
    return copy


def table(seen: Sightings, frame_numbers: np.ndarray) -> Any:
    pandas, keypoints, skeleton = import_extra("pandas", "analysis"), seen.keypoints, seen.skeleton
    rows = {
        "frame": frame_numbers[seen.frames],
        "time": seen.times,
        "id": seen.ids,
        "score": seen.scores,
    }
    values = without_guesses(keypoints)
    joints = {
        f"{name}_{part}": values[:, joint, axis]
        for joint, name in enumerate(skeleton.names)
        for axis, part in enumerate(("x", "y", "score"))
    }
    triples = angles.resolve(skeleton).items()
    measured = {f"{name}_angle": angles.measure(keypoints, triple) for name, triple in triples}
    marks = {"filled": (keypoints[..., 2] == FILLED_SCORE).any(1), "segment": seen.segments}
    signed = {f"{name}_flexion": seen.flexion(name) for name in flexion_names(skeleton.names)}
    return pandas.DataFrame({**rows, **joints, **measured, **marks, **signed})


def plot(
    times: np.ndarray,
    series: Mapping[str, np.ndarray],
    ids: np.ndarray,
    segments: np.ndarray,
    is_flexion: bool,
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
    if is_flexion:
        axes.set(ylabel="degrees of flexion")
        axes.axhline(0, color="0.6", linewidth=0.8, zorder=1)
    if len(ids):
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return axes


def mark(axes: Any, repetitions: Sequence[Repetition]) -> None:
    """Shade each, and number it above the plot, with the range of its angle."""
    for number, one in numbered(repetitions):
        shade = 0.12 if number % 2 else 0.05
        axes.axvspan(one.start, one.end, color="grey", alpha=shade, linewidth=0)
        if len(repetitions) <= MOST_LABELLED:
            label = f"{number}\n{round(one.least)}° to {round(one.most)}°"
            place = {"transform": axes.get_xaxis_transform(), "ha": "center", "va": "bottom"}
            axes.text(one.turn, 1.01, label, size=8, **place)
