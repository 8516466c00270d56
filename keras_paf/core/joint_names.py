"""What a joint's name says: which side it is on, and which other names mean the same."""

import functools
import re
from collections.abc import Sequence

import numpy as np

_SIDES = {"left": "left", "l": "left", "right": "right", "r": "right"}
_OTHER_SIDE = {"left": "right", "right": "left"}
_OTHER_LETTER = {"l": "r", "r": "l"}
UNCLEAR = "unclear"
_LEG_CODE = re.compile("[FHBMR][LR]|[LR][FHBM]", re.IGNORECASE)  # Front, hind, back, middle, rear.
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\dA-Za-z_]+")
_JOINED_SIDE = re.compile(r"((?<!^c)left|(?<!^b)(?<!up)right)")  # Not cleft, bright or upright.
_VERTEBRA = re.compile(r"[Ll]\d")


def split_side(name: str) -> tuple[str | None, str]:
    """("left", "wrist") for left_wrist, LWrist, wrist.L or leftwrist; (None, "nose") for Nose."""
    words = [
        piece for word in _WORD.findall(name) for piece in _JOINED_SIDE.split(word.lower()) if piece
    ]
    for sides in (("left", "right"), ("l", "r")):
        for at, word in enumerate(words):
            if word in sides:
                return _SIDES[word], "".join(words[:at] + words[at + 1 :])
    return None, "".join(words) or name


def sides_and_parts(names: Sequence[str]) -> list[tuple[str | None, str]]:
    """`split_side` for a whole skeleton, which resolves the names that are unclear alone.

    "lwrist" or "FL_paw" has a side if "rwrist" or "FR_paw" is there, and "L5" only if some "R1"
    or "R5" is.
    """
    split = [split_side(name) for name in names]
    if not any(side == "right" and part.isdigit() for side, part in split):
        split = [
            (None, name.lower()) if _VERTEBRA.fullmatch(name) else key
            for name, key in zip(names, split, strict=True)
        ]
    plain = {part for side, part in split if side is None}

    def by_letter(name: str, part: str) -> tuple[str | None, str]:
        twins = [
            (_SIDES[letter], part[:at] + part[at + 1 :])
            for at, letter in enumerate(part)
            if letter in "lr" and part[:at] + _OTHER_LETTER[letter] + part[at + 1 :] in plain
        ]
        if len(twins) == 1:
            return twins[0]
        # With two possible twins, or a code such as FL and none, the side is there but unclear.
        in_doubt = twins or any(map(_LEG_CODE.fullmatch, _WORD.findall(name)))
        return UNCLEAR if in_doubt else None, part

    named = zip(names, split, strict=True)
    return [(side, part) if side else by_letter(name, part) for name, (side, part) in named]


def infer_mirror_pairs(names: Sequence[str]) -> list[tuple[int, int]]:
    keys = sides_and_parts(names)
    unique = {key: joint for joint, key in enumerate(keys) if keys.count(key) == 1}
    return [
        (joint, unique[_OTHER_SIDE[side], part])
        for (side, part), joint in unique.items()
        if side == "left" and (_OTHER_SIDE[side], part) in unique
    ]


def match_names(wanted: Sequence[str], given: Sequence[str]) -> list[int | None]:
    """For each wanted joint, its index among the given ones, however each spells it."""
    exact = {name: joint for joint, name in enumerate(given)}
    loose = {
        key: joint for joint, key in enumerate(sides_and_parts(given)) if given[joint] not in wanted
    }
    keys = sides_and_parts(wanted)
    return [exact.get(name, loose.get(key)) for name, key in zip(wanted, keys, strict=True)]


def joint_sources(wanted: Sequence[str], given: Sequence[str]) -> list[tuple[int, int]]:
    """For each wanted joint, the two given ones whose midpoint it is, or (-1, -1).

    That is the same joint twice, but for a missing neck, which lies between the shoulders.
    """
    left, right = match_names(["left_shoulder", "right_shoulder"], given)
    sources = []
    for name, joint in zip(wanted, match_names(wanted, given), strict=True):
        if joint is not None:
            sources.append((joint, joint))
        elif name.lower() == "neck" and left is not None and right is not None:
            sources.append((left, right))
        else:
            sources.append((-1, -1))
    return sources


@functools.lru_cache(maxsize=16)
def refiner_indices(model: tuple[str, ...], refiner: tuple[str, ...]) -> tuple[np.ndarray, ...]:
    """How a model's joints and a refiner's are gathered from each other.

    Returns:
        For each of the refiner's joints, the model's counted from 1, or 0 for none. Then for each
        of the model's joints, its place among the refiner's joints followed by the model's own.
    """
    to_refiner = [0 if joint is None else joint + 1 for joint in match_names(refiner, model)]
    to_model = [
        len(refiner) + own if joint is None else joint
        for own, joint in enumerate(match_names(model, refiner))
    ]
    return np.array(to_refiner, np.int32), np.array(to_model, np.int32)
