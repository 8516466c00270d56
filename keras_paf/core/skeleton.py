"""Joints and limbs: the one value that every channel count and order derives from."""

import json
import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from keras_paf.core import coco_person, joint_names
from keras_paf.core.errors import MALFORMED, InputError, error_context
from keras_paf.core.files import PathLike, read_json, write_json
from keras_paf.core.overwriting import require_replaceable
from keras_paf.core.suffixes import require_file_name

DEFAULT_SIGMA = 0.07
MAX_JOINTS = 512

type Pairs = Iterable[Sequence[str | int]]


type Pair = tuple[int, int]


@dataclass(frozen=True, init=False)
class Skeleton:
    """An immutable set of named joints and the limbs that connect them.

    Args:
        names: The joints, in channel order.
        limbs: Pairs of names, or of indices from 0. They may form cycles, and must connect
            every joint. A limb's field points from its first joint to its second.
        mirror_pairs: Joints that swap in a mirror. Inferred from the names by default.
        sigmas: Each joint's OKS sigma. COCO's joints get COCO's, however they are spelt or
            ordered, and so do COCO-WholeBody's beside them. For others, scores assume 0.07 and
            say so.

    Raises:
        InputError: A joint or limb is repeated or unknown, or a joint is not connected.
    """

    names: tuple[str, ...]
    limbs: tuple[Pair, ...]
    mirror_pairs: tuple[Pair, ...]
    sigmas: tuple[float, ...] | None

    def __init__(
        self,
        names: Iterable[str],
        limbs: Pairs,
        mirror_pairs: Pairs | None = None,
        sigmas: Iterable[float] | None = None,
    ) -> None:
        object.__setattr__(self, "names", checked_names(names))
        object.__setattr__(self, "limbs", self._pairs(limbs, "limb"))
        if mirror_pairs is None:
            mirror_pairs = joint_names.infer_mirror_pairs(self.names)
        object.__setattr__(self, "mirror_pairs", self._pairs(mirror_pairs, "mirror pair"))
        if sigmas is None:
            sigmas = coco_person.sigmas_for(self.names)
        object.__setattr__(self, "sigmas", None if sigmas is None else self._sigmas(sigmas))
        paired = [joint for pair in self.mirror_pairs for joint in pair]
        for joint, name in enumerate(self.names):
            if paired.count(joint) > 1:
                raise InputError(f"joint {name!r} is in more than one mirror pair")
            if math.isinf(self.hops[0, joint]):
                raise InputError(f"no chain of limbs connects joint {name!r} to {self.names[0]!r}")

    @classmethod
    def load(cls, path: PathLike) -> Skeleton:
        """Read a file written by `save`, a COCO category, or a COCO label file.

        Raises:
            InputError: The file is not one of those.
        """
        with error_context(path, *MALFORMED):
            content = read_json(path)
            if "categories" in content:
                return cls.from_coco(keypoint_categories(content)[0])
            return cls.from_coco(content) if "keypoints" in content else cls.from_dict(content)

    @classmethod
    def from_coco(cls, category: Mapping[str, Any]) -> Skeleton:
        """Build from a COCO category. COCO's own person gives the preset."""
        names = category["keypoints"]
        limbs = complete_coco_limbs(names, coco_limbs(category))
        return cls(names, limbs, sigmas=category.get("sigmas"))

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> Skeleton:
        if unknown := content.keys() - {"names", "limbs", "mirror_pairs", "sigmas"}:
            raise InputError(
                f"a skeleton has names, limbs, mirror_pairs and sigmas, not {min(unknown)!r}"
            )
        return cls(
            content["names"], content["limbs"], content.get("mirror_pairs"), content.get("sigmas")
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "names": list(self.names),
            "limbs": [[self.names[a], self.names[b]] for a, b in self.limbs],
            "mirror_pairs": [[self.names[a], self.names[b]] for a, b in self.mirror_pairs],
            "sigmas": self.sigmas and list(self.sigmas),
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        text = json.dumps(self.to_dict(), indent=2).encode()
        require_file_name(path, ".json")
        require_replaceable(path, overwrite, lambda old: old.read_bytes().split() == text.split())
        write_json(path, self.to_dict(), indent=2)

    def __len__(self) -> int:
        return len(self.names)

    def index(self, joint: str | int) -> int:
        if isinstance(joint, str):
            if joint in self.names:
                return self.names.index(joint)
        elif 0 <= operator.index(joint) < len(self):
            return int(joint)
        raise InputError(f"there is no joint {joint!r}; the joints are {', '.join(self.names)}")

    def extended(self, other: Skeleton) -> Skeleton:
        """These joints, then those that only `other` has, with their limbs, pairs and sigmas."""
        own = joint_names.match_names(other.names, self.names)
        added = [joint for joint, match in enumerate(own) if match is None]
        if not added:
            return self
        place = [
            len(self) + added.index(joint) if match is None else match
            for joint, match in enumerate(own)
        ]

        def new(pairs: Iterable[Pair], ends: Callable) -> list[Pair]:
            return [(place[a], place[b]) for a, b in pairs if ends((a in added, b in added))]

        return Skeleton(
            [*self.names, *(other.names[joint] for joint in added)],
            [*self.limbs, *new(other.limbs, any)],
            [*self.mirror_pairs, *new(other.mirror_pairs, all)],
            (self.sigmas or other.sigmas) and [*self.oks_sigmas, *other.oks_sigmas[added]],
        )

    @cached_property
    def oks_sigmas(self) -> np.ndarray:
        return np.array(self.sigmas or [DEFAULT_SIGMA] * len(self))

    @cached_property
    def limb_ends(self) -> np.ndarray:
        """The limbs as an array of shape (limbs, 2)."""
        return np.array(self.limbs, np.int64).reshape(-1, 2)

    @cached_property
    def hops(self) -> np.ndarray:
        """(joints, joints): the fewest limbs between two joints."""
        hops = np.where(np.eye(len(self)), 0, np.inf)
        for a, b in self.limbs:
            hops[a, b] = hops[b, a] = 1
        for via in range(len(self)):
            hops = np.minimum(hops, hops[:, via, None] + hops[via])
        return hops

    @cached_property
    def mirror_order(self) -> list[int]:
        """The joint that each joint becomes in a mirror."""
        order = list(range(len(self)))
        for a, b in self.mirror_pairs:
            order[a], order[b] = b, a
        return order

    @cached_property
    def chains(self) -> list[list[int]]:
        """One side's joints of each pair of limbs, such as the left toe, heel, ankle, knee and hip.

        A chain hangs from one root, which comes last: a paired joint that is tied to the other
        side or to the midline.
        """
        mirror, neighbours = np.array(self.mirror_order), self.hops == 1
        on_midline = mirror == np.arange(len(self))
        is_root = (neighbours & on_midline).any(1) | neighbours[range(len(self)), mirror]
        on_trunk = is_root | on_midline
        chains: list[list[int]] = []
        for root in (pair[0] for pair in self.mirror_pairs if is_root[pair[0]]):
            for first in np.flatnonzero(neighbours[root] & ~on_trunk).tolist():
                chain = [first]
                for joint in chain:  # It grows as it is read.
                    onward = np.flatnonzero(neighbours[joint] & ~on_trunk).tolist()
                    chain += [other for other in onward if other not in chain]
                ties = np.flatnonzero(neighbours[chain].any(0) & on_trunk).tolist()
                is_new = all(first not in other for other in chains)
                if ties == [root] and is_new and not np.isin(mirror[chain], chain).any():
                    chains.append([*chain[::-1], root])
        return chains

    @cached_property
    def unpaired(self) -> list[str]:
        """Joints that name a side but have no partner, which makes mirroring wrong."""
        sides = joint_names.sides_and_parts(self.names)
        return [
            name
            for joint, name in enumerate(self.names)
            if sides[joint][0] and self.mirror_order[joint] == joint
        ]

    def describe_pairs(self) -> str:
        """A sentence on what mirroring would swap, for the user to check."""
        pairs = ", ".join(f"{self.names[a]} / {self.names[b]}" for a, b in self.mirror_pairs)
        lone = f" No partner for {', '.join(self.unpaired)}." if self.unpaired else ""
        return f"Mirror pairs: {pairs or 'none'}.{lone}"

    def require_paired_sides(self) -> None:
        if self.unpaired:
            raise InputError(
                f"joint {self.unpaired[0]!r} has a side but no partner, so mirroring would be "
                "wrong; turn it off, or give the skeleton its mirror_pairs"
            )

    def find_limb(self, start: int | None, end: int | None) -> tuple[int, int]:
        """The limb between two joints, and its sign: -1 if it runs backwards, 0 if absent."""
        for sign, limb in ((1, (start, end)), (-1, (end, start))):
            if limb in self.limbs:
                return self.limbs.index(limb), sign
        return 0, 0

    def _pairs(self, pairs: Pairs, kind: str) -> tuple[Pair, ...]:
        found: dict[frozenset[int], Pair] = {}
        for pair in pairs:
            with error_context(f"{kind} {pair!r}", TypeError):
                if isinstance(pair, str) or len(pair) != 2:
                    raise InputError("it must be two joints")
                a, b = map(self.index, pair)
                if a == b:
                    raise InputError(f"it joins {self.names[a]!r} to itself")
                if frozenset((a, b)) in found:
                    raise InputError("it is listed twice")
                found[frozenset((a, b))] = a, b
        return tuple(found.values())

    def _sigmas(self, sigmas: Iterable[float]) -> tuple[float, ...]:
        values = tuple(map(float, sigmas))
        if len(values) != len(self):
            raise InputError(f"there are {len(values)} sigmas for {len(self)} joints")
        for name, value in zip(self.names, values, strict=True):
            if not 0 < value < math.inf:
                raise InputError(f"the sigma of joint {name!r} must be above 0, not {value}")
        return values


def checked_names(names: Iterable[str]) -> tuple[str, ...]:
    if isinstance(names, str):
        raise InputError(f"joint names must be a list, not the text {names!r}")
    names = tuple(names)
    if not 2 <= len(names) <= MAX_JOINTS:
        raise InputError(f"a skeleton has 2 to {MAX_JOINTS} joints, not {len(names)}")
    for name in names:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"joint name {name!r} must be text that is not empty")
        if names.count(name) > 1:
            raise InputError(f"joint {name!r} is listed twice")
    return names


def keypoint_categories(content: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """The categories of a COCO file that have keypoints. They must share their joints."""
    categories = [category for category in content["categories"] if category.get("keypoints")]
    if not categories:
        raise InputError("no category lists any keypoints")
    if any(category["keypoints"] != categories[0]["keypoints"] for category in categories):
        names = ", ".join(str(category.get("name")) for category in categories)
        raise InputError(f"categories {names} have different joints; keep one kind in a file")
    return categories


def coco_limbs(category: Mapping[str, Any]) -> list[Pair]:
    """A category's limbs, counted from 0. COCO counts from 1, but some tools write a 0."""
    limbs = [[int(end) for end in limb] for limb in category.get("skeleton") or []]
    first = 0 if any(0 in limb for limb in limbs) else 1
    for limb in limbs:
        if len(limb) != 2 or not all(0 <= end - first < len(category["keypoints"]) for end in limb):
            raise InputError(f"limb {limb} is not two of the {len(category['keypoints'])} joints")
    return list({frozenset((a, b)): (a - first, b - first) for a, b in limbs}.values())


def complete_coco_limbs(names: Sequence[str], limbs: list[Pair]) -> list[Pair]:
    """COCO's own joints get the preset's limbs, unless the file has others."""
    known = set(map(frozenset, limbs)) <= set(map(frozenset, coco_person.LIMBS))
    return list(coco_person.LIMBS) if known and tuple(names) == coco_person.NAMES else limbs
