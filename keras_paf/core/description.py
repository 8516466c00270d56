"""What a model says about itself, in its .keras file and in every export."""

import dataclasses
import json
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from keras_paf.core.errors import InputError, require_count, require_number
from keras_paf.core.files import migrate
from keras_paf.core.skeleton import Skeleton

FORMAT_VERSION = 2
DEFAULT_SIZE = 512
MAX_SIZE = 4096
MOST_PEOPLE = 500  # In one photo. The parser's work grows with their square.
MOST_CANDIDATES = 2 * MOST_PEOPLE


class ParserConfig(NamedTuple):
    """Thresholds and weights. `training/tune.py` searches for a model's best ones.

    Attributes:
        peak_floor: The least height of a joint's peak.
        agreement: The least share of a limb's samples that must agree with it.
        link_floor: The least line integral of a limb.
        near_cells: Joints closer than this have no reliable direction, so nearness links them.
        near_score: The score of such a link at zero length.
        peak_power: How much the heights of a link's two peaks count in its rank.
        reach: How far a missing joint looks for a peak, relative to its person's variance.
        taken_cost: How much less a peak attracts it for belonging to a sure person.
        pull_floor: The least attraction at which it takes that peak's place.
        joint_floor: A joint under this share of its person's highest peak is reported as missing.
            It keeps its place, so AP is unchanged, but it draws no stray limb.
    """

    peak_floor: float = 0.06
    agreement: float = 0.7
    link_floor: float = 0.1
    near_cells: float = 1.0
    near_score: float = 0.25
    peak_power: float = 0.4
    reach: float = 1.5
    taken_cost: float = 1.5
    pull_floor: float = 0.01
    joint_floor: float = 0.2


class Limits(NamedTuple):
    """What a user may set in an export: the first pass's size, and who is finally reported."""

    size: Any
    min_score: Any
    max_people: Any


@dataclass(frozen=True)
class RefiningConfig:
    """A model's settings when a second pass follows, in place of those that it has alone.

    Attributes:
        by_default: Whether the bundled refiner follows this model without being asked.
        size: The photo's long side in the first pass, if it is not the model's own.
        min_score: The least final score of a person.
        candidate_score: The least score from the parser that earns a second look.
        parser: Thresholds that may favour recall, since the refiner weeds out ghosts.
    """

    by_default: bool = False
    size: int | None = None
    min_score: float = 0.2
    candidate_score: float = 0.15
    parser: ParserConfig = dataclasses.field(default_factory=ParserConfig)


@dataclass(frozen=True)
class Description:
    """Everything but the weights that it takes to use a network.

    Attributes:
        size: The long side at which the network sees a photo, unless told otherwise.
        stride: Pixels to a cell of the maps.
        multiple: Inputs are padded, right and below, to a multiple of this and of the stride.
        pixel_mean, pixel_scale, bgr: The backbone sees `(rgb - pixel_mean) * pixel_scale`,
            with the channels then reversed if `bgr`.
        background: Whether the heatmaps end with a channel for "no joint".
        min_score, max_people: Which people are reported, unless told otherwise. None is everyone.
        parser: The parser's thresholds for this network's maps.
        refining: The settings when a second pass follows.
        reported: The joints of an export whose refiner adds to the network's. In the JSON, these
            are "skeleton", and the network's are "network_skeleton".
    """

    skeleton: Skeleton
    size: int = DEFAULT_SIZE
    stride: int = 8
    multiple: int = 8
    pixel_mean: tuple[float, ...] = (127.5, 127.5, 127.5)
    pixel_scale: float = 1 / 127.5
    bgr: bool = False
    background: bool = False
    min_score: float = 0.25
    max_people: int | None = None
    parser: ParserConfig = dataclasses.field(default_factory=ParserConfig)
    refining: RefiningConfig = RefiningConfig()
    reported: Skeleton | None = None

    def __post_init__(self) -> None:
        counts = {
            name: getattr(self, name) for name in ("size", "stride", "multiple", "max_people")
        }
        require_count(**counts)
        require_number(min_score=self.min_score)
        for name, count in counts.items():  # NumPy's numbers have no JSON form.
            object.__setattr__(self, name, count and int(count))
        object.__setattr__(self, "multiple", math.lcm(self.multiple, self.stride))
        object.__setattr__(self, "min_score", float(self.min_score))
        if not self.stride <= self.size <= MAX_SIZE:
            raise InputError(f"size must be from {self.stride} to {MAX_SIZE}, not {self.size}")
        if not 0 <= self.min_score <= 1:
            raise InputError(f"min_score must be from 0 to 1, not {self.min_score}")

    @property
    def heatmap_channels(self) -> int:
        return len(self.skeleton) + self.background

    @property
    def paf_channels(self) -> int:
        return 2 * len(self.skeleton.limbs)

    @property
    def output_skeleton(self) -> Skeleton:
        return self.reported or self.skeleton

    @property
    def people_limit(self) -> int:
        return self.max_people or MOST_PEOPLE

    @property
    def padding_colour(self) -> tuple[int, ...]:
        """The colour that the backbone sees as zero."""
        return tuple(round(mean) for mean in self.pixel_mean)

    def override(self, **options: Any) -> Description:
        """A copy with the options that are not None. A size or least score is for both modes."""
        given = {name: value for name, value in options.items() if value is not None}
        changed = dataclasses.replace(self, **given)
        shared = {name: getattr(changed, name) for name in ("size", "min_score") if name in given}
        return changed.with_refining(**shared) if shared else changed

    def with_refining(self, **changes: Any) -> Description:
        return dataclasses.replace(self, refining=dataclasses.replace(self.refining, **changes))

    def for_candidates(self) -> Description:
        """The first pass as it runs ahead of a second: it reports everyone worth a look."""
        refining = self.refining
        return dataclasses.replace(
            self,
            size=refining.size or self.size,
            parser=refining.parser,
            min_score=refining.candidate_score,
            max_people=MOST_CANDIDATES,
        )

    def limits(self, refined: bool) -> Limits:
        if refined:
            return Limits(self.for_candidates().size, self.refining.min_score, self.people_limit)
        return Limits(self.size, self.min_score, self.people_limit)

    def to_json(self) -> str:
        content = {
            **vars(self),
            "skeleton": self.skeleton.to_dict(),
            "parser": self.parser._asdict(),
            "refining": {**vars(self.refining), "parser": self.refining.parser._asdict()},
        }
        if reported := content.pop("reported"):
            content |= {"skeleton": reported.to_dict(), "network_skeleton": content["skeleton"]}
        return json.dumps({"format_version": FORMAT_VERSION, **content})

    @classmethod
    def from_json(cls, text: str | bytes) -> Description:
        content = migrate(json.loads(text), FORMAT_VERSION, [_from_version_1])
        del content["format_version"]
        content["skeleton"] = Skeleton.from_dict(content["skeleton"])
        if own := content.pop("network_skeleton", None):
            content |= {"skeleton": Skeleton.from_dict(own), "reported": content["skeleton"]}
        content["pixel_mean"] = tuple(content["pixel_mean"])
        content["parser"] = ParserConfig(**content["parser"])
        refining = {**content["refining"], "parser": ParserConfig(**content["refining"]["parser"])}
        return cls(**{**content, "refining": RefiningConfig(**refining)})


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """Version 1 stored no thresholds. These are the ones that its release parsed with."""
    parser = {
        "peak_floor": 0.06,
        "agreement": 0.7,
        "link_floor": 0.1,
        "near_cells": 1.0,
        "near_score": 0.25,
        "peak_power": 0.4,
        "reach": 1.5,
        "taken_cost": 1.5,
        "pull_floor": 0.01,
        "joint_floor": 0.2,
    }
    if content["max_people"] == 100:  # The default, which cut a crowd short without a word.
        content = {**content, "max_people": None}
    return {**content, "parser": parser, "refining": {"parser": parser}}
