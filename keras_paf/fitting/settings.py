"""What a run can be told."""

from dataclasses import dataclass
from typing import TypedDict

from keras_paf import losses, models
from keras_paf.core.errors import InputError, require_count, require_flag, require_positive
from keras_paf.core.files import PathLike
from keras_paf.data import Augmentation


class TrainOptions(TypedDict, total=False):
    """The keywords of `train`, as a type. `TrainSettings` says what they mean."""

    network: str | None
    start: PathLike | None
    stages: int | None
    size: int | None
    crop: int | None
    epochs: int
    steps_per_epoch: int | None
    batch_size: int
    learning_rate: float | None
    loss: str
    rotation: float
    mirror: bool | None
    mixed_precision: bool
    seed: int


@dataclass(frozen=True)
class TrainSettings:
    """The options of `train`. None means that it is chosen from the labels and the network.

    Attributes:
        network: A key of `models.NETWORKS`. By default the start's, or else the light one.
        start: "bundled", "imagenet", "scratch", a .keras model, or a file of ImageNet weights.
            By default the bundled weights for the light network, and ImageNet for the others.
        size: The long side at which the model sees photos, in training and afterwards.
        crop: The side of a training sample.
        loss: A key of `losses.BY_NAME`.
        rotation, mirror: See `data.Augmentation`.
        mixed_precision: Compute in 16 bits: float16 on a GPU, bfloat16 on a CPU.
    """

    network: str | None = None
    start: PathLike | None = None
    stages: int | None = None
    size: int | None = None
    crop: int | None = None
    epochs: int = 10
    steps_per_epoch: int | None = None
    batch_size: int = 8
    learning_rate: float | None = None
    loss: str = "l2"
    rotation: float = 30
    mirror: bool | None = None
    mixed_precision: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        for name, choices in (("network", models.NETWORKS), ("loss", losses.BY_NAME)):
            if getattr(self, name) not in (None, *choices):
                raise InputError(
                    f"{name} is one of {', '.join(choices)}, not {getattr(self, name)!r}"
                )
        counts = "stages size crop epochs steps_per_epoch batch_size".split()
        require_count(**{name: getattr(self, name) for name in counts})
        require_positive(learning_rate=self.learning_rate)
        require_flag(mixed_precision=self.mixed_precision)
        if not isinstance(self.seed, int) or not 0 <= self.seed < 2**31:
            raise InputError(f"seed must be from 0 to 2**31, not {self.seed!r}")

    @property
    def augmentation(self) -> Augmentation:
        return Augmentation(rotation=self.rotation, mirror=self.mirror)
