"""`Predictor` and `predict`."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, overload

import cv2
import numpy as np

from keras_paf import images, maps
from keras_paf.description import MAX_SIZE
from keras_paf.errors import InputError
from keras_paf.images import ImageLike, Upright
from keras_paf.inference import resize
from keras_paf.inference.engines import Model, load_engine
from keras_paf.maps import Maps
from keras_paf.poses import Poses
from keras_paf.threads import Item, Result, map_ahead


class Predictor:
    """A loaded model and its options. Call it on a photo or a list. Threads may share one.

    Args:
        model: A .keras or .onnx file, a SavedModel or serving folder, or a live Keras model.
            By default, the bundled one.
        size: The photo's long side as the network sees it. By default, the model's own.
        scales: Multiples of `size` to run at. Their maps are averaged.
        mirror: Also average in the maps of the mirrored photo.
        min_score, max_people: Which people to report. By default, the model's own.
        device: "cpu" or "gpu".
        precision: "float32" or "int8". By default int8, if the model has that form.
    """

    def __init__(
        self,
        model: Model = None,
        *,
        size: int | None = None,
        scales: Sequence[float] = (1,),
        mirror: bool = False,
        min_score: float | None = None,
        max_people: int | None = None,
        device: str = "cpu",
        precision: str | None = None,
    ) -> None:
        self.engine = load_engine(model, device, precision)
        self.description = self.engine.description.override(
            size=size, min_score=min_score, max_people=max_people
        )
        self.skeleton = self.description.skeleton
        if (
            not np.ndim(scales)
            or not len(scales)
            or not all(0 < s * self.description.size <= MAX_SIZE for s in scales)
        ):
            raise InputError(
                f"scales must be a list that gives sizes up to {MAX_SIZE}, not {scales}"
            )
        self.sizes = [math.ceil(scale * self.description.size) for scale in scales]
        if mirror:
            self.skeleton.require_paired_sides()
        self.mirror = mirror

    @overload
    def __call__(self, image: ImageLike) -> Poses: ...
    @overload
    def __call__(self, image: list | tuple) -> list[Poses]: ...
    def __call__(self, image: Any) -> Poses | list[Poses]:
        if not isinstance(image, list | tuple):
            return self.parse(self.maps(image))
        return [self(image[0])] if len(image) == 1 else list(self.stream(image))

    def stream(self, photos: Iterable[ImageLike]) -> Iterator[Poses]:
        """Lazily, and in order, the people in each photo. The photos are spread over the cores."""
        return self.spread(self, photos)

    def spread(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Map `work`, which calls this predictor, over `items`, with a core for each call.

        That does more photos a second than giving all the cores to one photo at a time.
        """

        def on_one_core(item: Item) -> Result:
            with self.engine.one_core():
                return work(item)

        return map_ahead(on_one_core, items)

    def maps(self, image: ImageLike) -> Maps:
        """The heatmaps and fields that people are parsed from."""
        photo = images.read(image, at_least=max(self.sizes))
        passes = [self._run(photo, size) for size in self.sizes]
        if not self.mirror:
            return maps.average(passes)
        mirrored = photo._replace(pixels=cv2.flip(photo.pixels, 1))
        return maps.average(passes, [self._run(mirrored, size) for size in self.sizes])

    def parse(self, maps: Maps) -> Poses:
        sides = np.array(maps.image_size, np.float32)
        keypoints, scores = self.engine.parser(
            maps.heatmaps[None], maps.pafs[None], maps.scale, sides
        )
        count = min(int((scores >= self.description.min_score).sum()), self.description.max_people)
        return Poses(keypoints[:count], scores[:count], self.skeleton, maps.image_size)

    def _run(self, photo: Upright, size: int) -> Maps:
        pixels, scale = resize.fit(photo, size)
        heatmaps, pafs = self.engine.network(resize.pad(pixels, self.description))
        return Maps(heatmaps[0], pafs[0], scale, (photo.width, photo.height), self.description)


def as_predictor(model: Model | Predictor, **options: Any) -> Predictor:
    if not isinstance(model, Predictor):
        return Predictor(model, **options)
    if options:
        raise InputError(f"give {', '.join(options)} to the Predictor, which has its own options")
    return model


@overload
def predict(image: ImageLike, model: Model = None, **options: Any) -> Poses: ...
@overload
def predict(image: list | tuple, model: Model = None, **options: Any) -> list[Poses]: ...
def predict(image: Any, model: Model = None, **options: Any) -> Poses | list[Poses]:
    """Find the people in a photo: a path, encoded bytes, an RGB array or a PIL image.

    A list gives a list. The options are `Predictor`'s, and the last few models stay loaded.
    """
    return as_predictor(model, **options)(image)
