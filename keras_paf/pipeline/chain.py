"""The one composition of the pipeline, which every export wraps.

Resize, network, parse, then the second pass if there is a refiner, and select.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import tensorflow as tf

from keras_paf.core import grid
from keras_paf.core.description import Description, Limits
from keras_paf.core.keypoints import boxes_around, select
from keras_paf.core.outputs import NETWORK, PARSER, REFINER, MapPair, People, RefinerOutputs
from keras_paf.core.refiner_description import RefinerDescription
from keras_paf.pipeline import arrays, resize
from keras_paf.second_pass import framing, merging
from keras_paf.second_pass.looking import Looker

PIXELS = tf.TensorSpec([None, None, None, 3], tf.uint8, name="pixels")
ONE_PHOTO = tf.TensorSpec([1, None, None, 3], tf.uint8, name="pixels")
PEOPLE_AT_ONCE = 2


def refiner_inputs(description: RefinerDescription) -> list[tf.TensorSpec]:
    """One crop at a time, so that nobody's result depends on who else is in the photo."""
    width, height = description.crop_size
    return [
        tf.TensorSpec([1, height, width, 3], tf.uint8, "crops"),
        tf.TensorSpec([1, *description.patches[::-1]], name="hints"),
    ]


def padded(people: People, count: int) -> People:
    """With rows of zeros after the last person, up to `count`."""

    def pad(rows: tf.Tensor) -> tf.Tensor:
        other_axes = [[0, 0]] * (rows.shape.rank - 1)
        return tf.pad(rows, [[0, count - tf.shape(rows)[0]], *other_axes])

    return people.with_rows(pad)


@dataclass(frozen=True)
class Pipeline:
    """The functions of `core.outputs.PARTS` by name, and the descriptions of their use."""

    parts: Mapping[str, Callable]
    description: Description
    refiner: RefinerDescription | None = None
    given_limits: Limits | None = None  # Tensors, in place of the description's numbers.

    @property
    def limits(self) -> Limits:
        return self.given_limits or self.description.limits(refined=self.refiner is not None)

    @property
    def first_pass(self) -> Description:
        return self.description.for_candidates() if self.refiner else self.description

    @property
    def least_decoded(self) -> int:
        """The long side that a JPEG must keep when it is decoded small."""
        return math.ceil(self.first_pass.size * (grid.CROP_DETAIL if self.refiner else 1))

    def find_maps(self, pixels: tf.Tensor, image_size: tf.Tensor) -> tuple[MapPair, tf.Tensor]:
        """A photo's maps as a batch of one, and how many photo pixels a network pixel spans."""
        fitted, scale = resize.fit(pixels, image_size, self.limits.size)
        return MapPair(*self.parts[NETWORK](resize.pad(fitted, self.description))), scale

    def find_people(self, pixels: tf.Tensor, image_size: tf.Tensor) -> People:
        """The people in one photo.

        Args:
            pixels: (height, width, 3), uint8.
            image_size: The photo's width and height. After a reduced decode, the pixels' is less.
        """
        first_pass, description = self.first_pass, self.description
        maps, scale = self.find_maps(pixels, image_size)
        image_size, config = (
            tf.cast(image_size, tf.float32),
            tf.constant(first_pass.parser, tf.float32),
        )
        keypoints, scores, overfull = self.parts[PARSER](*maps, scale, image_size, config)
        if self.refiner:
            keypoints = tf.ensure_shape(keypoints, [None, len(description.skeleton), 3])
            keypoints, scores, _ = select(
                keypoints, scores, first_pass.min_score, first_pass.people_limit, arrays
            )
            skeleton = description.output_skeleton
            found = merging.with_added_joints(keypoints, skeleton, arrays)
            keypoints, own_scores = self._second_pass(pixels, image_size, found, self.refiner)
            keypoints, scores, _ = merging.merge(keypoints, own_scores, scores, skeleton, arrays)
        _, min_score, max_people = self.limits
        keypoints, scores, cut = select(keypoints, scores, min_score, max_people, arrays)
        boxes, cut_off = boxes_around(keypoints, arrays), tf.cast(cut | overfull, tf.int32)
        return People(keypoints, scores, boxes, tf.size(scores), cut_off)

    def _second_pass(
        self,
        pixels: tf.Tensor,
        image_size: tf.Tensor,
        found: tf.Tensor,
        refiner: RefinerDescription,
    ) -> list[tf.Tensor]:
        """Each candidate's keypoints and score. Taking them in turn keeps memory flat."""
        skeleton, size = self.description.output_skeleton, refiner.crop_size
        decoded_size = tf.cast(resize.size_of(pixels), tf.float32)

        def see(matrix: tf.Tensor, hint: tf.Tensor) -> RefinerOutputs:
            sampling = framing.sampling(matrix, size, image_size, decoded_size, xp=arrays)
            crop = resize.crop(pixels, sampling, size)
            return RefinerOutputs(*self.parts[REFINER](crop, tf.expand_dims(hint, 0)))

        def step(person: tf.Tensor, *done: tf.Tensor) -> list[tf.Tensor]:
            one, looker = tf.gather(found, person), Looker(see, refiner, arrays)
            known = merging.known_joints(one, skeleton, refiner.skeleton, arrays)
            turn = framing.upright(one, skeleton.names, refiner.config, arrays)
            look = looker.best_look(one, turn, known, tf.while_loop)
            keypoints = merging.reported_joints(
                looker.keypoints(look, known), one, skeleton, refiner.skeleton, image_size, arrays
            )
            pairs = zip(done, (keypoints, looker.score(look)), strict=True)
            return [person + 1, *(tf.concat([rows, row[None]], 0) for rows, row in pairs)]

        shapes: list[list] = [[None, len(skeleton), 3], [None]]
        _, *refined = tf.while_loop(
            lambda person, *_: person < tf.shape(found)[0],
            step,
            [tf.constant(0), *(tf.zeros([0, *shape[1:]]) for shape in shapes)],
            list(map(tf.TensorShape, [[], *shapes])),
            parallel_iterations=PEOPLE_AT_ONCE,
        )
        return refined
