"""The graphs and their outputs, named once: stage1_heatmaps, stage1_pafs and so on."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import keras

# The graphs that `predict` runs, by the names that they have in an export.
PARTS = NETWORK, PARSER, REFINER = "network", "parser", "refiner"


class MapPair(NamedTuple):
    """One value for each branch of a stage. Its fields name the branches everywhere."""

    heatmaps: Any
    pafs: Any


class RefinerOutputs(NamedTuple):
    """The names of a refiner's outputs. `models.refiner` gives their shapes."""

    place: Any
    shows: Any
    person: Any


class People(NamedTuple):
    """What every export returns for a photo, under these names."""

    keypoints: Any  # (people, joints, 3)
    scores: Any  # (people,)
    boxes: Any  # (people, 4)
    num_people: Any
    cut_off: Any  # 1 if there were more people than are reported.

    def with_rows(self, change: Callable) -> People:
        """Change each output that has a row for each person."""
        names = "keypoints", "scores", "boxes"
        return self._replace(**{name: change(getattr(self, name)) for name in names})


BRANCHES = MapPair._fields
_OUTPUT_NAME = re.compile(rf"stage(\d+)_({'|'.join(BRANCHES)})")


def output_name(stage: int, branch: str) -> str:
    return f"stage{stage}_{branch}"


def parse_output_name(name: str) -> tuple[int, str] | None:
    """The stage (from 1) and the branch, or None if this layer is not an output."""
    match = _OUTPUT_NAME.fullmatch(name)
    return (int(match[1]), match[2]) if match else None


def output_branches(model: keras.Model) -> list[tuple[int, str]]:
    """The stage and the branch of each of a model's outputs, in their order."""
    return list(filter(None, map(parse_output_name, model.output_names)))


def stage_count(model: keras.Model) -> int:
    return max(stage for stage, _ in output_branches(model))


def last_stage(model: keras.Model) -> MapPair:
    """The symbolic maps that people are parsed from."""
    names = (output_name(stage_count(model), branch) for branch in BRANCHES)
    return MapPair(*(model.get_layer(name).output for name in names))
