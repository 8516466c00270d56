"""The pipeline's parts, which an export chains and `predict` runs, and what passes between them."""

from typing import Any, NamedTuple

NETWORK = "network"  # `models.freezing.frozen_network`
PARSER = "parser"  # `pipeline.parser.parser_function`
FIRST_PASS = (NETWORK, PARSER)

REFINER = "refiner"  # `models.freezing.frozen_refiner`
FRAMING, DECODING, MERGING = "framing", "decoding", "merging"  # `pipeline.second_pass`
SECOND_PASS = (FRAMING, REFINER, DECODING, MERGING)


class Framing(NamedTuple):
    """One person's crop. Pairs are x, then y.

    Attributes:
        centre, step: The crop's middle in the photo, and photo pixels to a crop pixel. A mirrored
            crop steps backwards in x.
        hints: (1, patch rows, patch columns), for the refiner.
        region: The left, top, right and bottom of the decoded pixels that the crop needs.
        block: The size of the blocks that are averaged in that region.
        origin, pooled_step: Where the crop's first pixel lies among those blocks, and its step.
    """

    centre: Any
    step: Any
    hints: Any
    region: Any
    block: Any
    origin: Any
    pooled_step: Any


class Look(NamedTuple):
    """What the refiner saw in one crop.

    Attributes:
        table: (joints, 5): x and y in the photo, the expected OKS of that place, the chance that
            the joint shows, and the chance that the crop holds anyone.
        next_keypoints: (joints, 3), to frame another look by.
    """

    table: Any
    next_keypoints: Any
