"""The parser's thresholds. Each model carries its own, in its description."""

from typing import NamedTuple


class ParserConfig(NamedTuple):
    """Thresholds and weights. `benchmarks/tune_parser.py` searches for a model's best ones.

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
