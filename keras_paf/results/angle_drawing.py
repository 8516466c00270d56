"""Angles at the joints, and the count of repetitions, drawn on a picture.

Someone who is seen from the side gets the flexion of one side's joints, as the other side's would
lie on top of them. Anyone else gets the plain angles. The key says which is which.
"""

import cmath
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from keras_paf.core.body import Body, places
from keras_paf.core.coco_person import SIDES
from keras_paf.core.facing import facing_of
from keras_paf.core.flexion import directions, flexion_names, flexion_of, vertex_of
from keras_paf.core.poses import Poses, diagonals
from keras_paf.core.skeleton import Skeleton
from keras_paf.results import angles
from keras_paf.results.captions import (
    DARK,
    LEAST_SIZE,
    LIGHT,
    Colour,
    caption,
    plate_size,
    text_size,
)

ARC_COLOUR = (255, 214, 10)
ROOM = 2  # Someone must span this many lines of the smallest text for each number, to get any.
MOST_COUNTS = 4
BEHIND = ("hip", "shoulder", "trunk")  # The others' numbers go in front of the body.
KEY = {True: ("flexion", DARK), False: ("angle between limbs", LIGHT)}


class Count(NamedTuple):
    """Someone's repetitions so far, of the angle `name`."""

    name: str
    done: int
    colour: Colour
    is_among_others: bool


class _Mark(NamedTuple):
    """An angle that runs from the direction `start` to `end`. Places are x + iy."""

    degrees: float
    is_flexion: bool
    vertex: complex
    start: complex
    end: complex
    is_rightward: bool  # Of its number, from the vertex.


def draw_angles(
    picture: np.ndarray,
    poses: Poses,
    facing: np.ndarray | None = None,
    counts: Mapping[int, Count] | None = None,
    min_joint_score: float = 0,
) -> None:
    """In place. `facing` is each person's as judged over a clip, and `counts` are by identity."""
    body, counts = Body(poses.keypoints, poses.skeleton.names), counts or {}
    facing = facing_of(body) if facing is None else facing
    full_size, kinds = text_size(picture), set[bool]()
    taken = [_draw_counts(picture, counts, full_size)]
    for person, (pose, extent) in enumerate(zip(poses, diagonals(poses.boxes), strict=True)):
        size = max(min(full_size, round(extent / 14)), LEAST_SIZE)
        counted = counts[pose.id].name if pose.id is not None and pose.id in counts else ""
        keypoints = pose.keypoints * (pose.keypoints[:, 2:] >= min_joint_score)
        # Two numbers at one joint could not be told apart, so the first has it.
        marks: dict[complex, _Mark] = {}
        for mark in _marks(keypoints, poses.skeleton, facing[person], counted):
            marks.setdefault(mark.vertex, mark)
        for mark in marks.values() if extent >= ROOM * LEAST_SIZE * len(marks) else []:
            if _draw_mark(picture, mark, size, taken):
                kinds.add(mark.is_flexion)
    size = max(round(0.8 * full_size), LEAST_SIZE)
    left, top = size // 2, len(picture) - 2 * size
    for text, style in (KEY[kind] for kind in sorted(kinds, reverse=True)):
        left = caption(picture, [text], left, top, size, style)[0] + size // 2


def _marks(
    keypoints: np.ndarray, skeleton: Skeleton, facing: float, counted: str
) -> Iterator[_Mark]:
    """The counted angle is first, so that no other takes its place."""
    body, signed = Body(keypoints[None], skeleton.names), flexion_names(skeleton.names)
    if signed and np.isfinite(facing):
        if (side := counted.partition("_")[0]) not in SIDES:
            side = "right" if facing > 0 else "left"  # The near one.
        shown, facings = [one for one in signed if one.startswith(side)], np.array([facing])
        for name in _first(counted, [*shown, counted] if counted == "trunk" else shown):
            if np.isfinite(degrees := flexion_of(body, name, facings).item()):
                start, end = (one.item() for one in directions(body, name, facings))
                is_rightward = name.endswith(BEHIND) == (facing < 0)
                yield _Mark(degrees, True, vertex_of(body, name).item(), start, end, is_rightward)
        return
    joints, triples = places(keypoints), _triples(skeleton)
    for name in _first(counted, list(triples)):
        degrees = angles.measure(keypoints[None], triples[name]).item()
        if np.isfinite(degrees):
            start, vertex, end = joints[triples[name]].tolist()
            is_rightward = vertex.real > np.nanmean(joints).real
            yield _Mark(degrees, False, vertex, start - vertex, end - vertex, is_rightward)


_triples = functools.lru_cache(maxsize=8)(angles.resolve)


def _first(name: str, names: Sequence[str]) -> list[str]:
    return sorted(names, key=lambda other: other != name)


def _draw_mark(picture: np.ndarray, mark: _Mark, size: int, taken: list[tuple[int, ...]]) -> bool:
    """Draw it unless its number has no room beside those `taken`."""
    text, radius = f"{round(mark.degrees)}°", 1.3 * size
    width, height = plate_size(text, size)
    x = mark.vertex.real + (radius + 4 if mark.is_rightward else -radius - 4 - width)
    left = round(min(max(x, 0), picture.shape[1] - width))
    for shift in (0, 1, -1):
        top = round(mark.vertex.imag + (shift - 0.5) * height)
        box = left, top, left + width, top + height
        if not any(_overlap(box, other) for other in taken):
            break
    else:
        return False
    taken.append(box)
    turns = np.exp(1j * np.linspace(0, cmath.phase(mark.end / mark.start), 16))
    arc = mark.vertex + np.r_[0, radius * turns * mark.start / abs(mark.start)]
    points = np.column_stack([arc.real, arc.imag]).clip(-1e6, 1e6) * 16
    thickness = max(round(size / 10), 1)
    cv2.polylines(picture, [points.astype(np.int32)], False, ARC_COLOUR, thickness, cv2.LINE_AA, 4)
    caption(picture, [text], left, top, size, KEY[mark.is_flexion][1])
    return True


def _overlap(a: tuple[int, ...], b: tuple[int, ...]) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def _draw_counts(picture: np.ndarray, counts: Mapping[int, Count], size: int) -> tuple[int, ...]:
    """Returns the box that they take."""
    margin, widest, bottom = size // 2, 0, 0
    for identity, count in list(counts.items())[:MOST_COUNTS]:
        top, style = bottom + margin, DARK._replace(ink=count.colour)
        left, _ = caption(picture, [str(count.done)], margin, top, 2 * size, style)
        name = count.name.replace("_", " ") + (f" (ID {identity})" if count.is_among_others else "")
        lines = "repetition" if count.done == 1 else "repetitions", name
        right, bottom = caption(picture, lines, left, top, size)
        widest = max(widest, right)
    return 0, 0, widest, bottom
