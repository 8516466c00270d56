"""The `tf.data` pipeline: records in, (images, targets, weights) out."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from keras_paf import grid
from keras_paf.data import augment as views
from keras_paf.data.augment import Augmentation
from keras_paf.data.records import Records
from keras_paf.data.targets import DEFAULT_STYLE, TargetStyle, make_targets, make_weights
from keras_paf.description import Description
from keras_paf.errors import InputError, require_positive
from keras_paf.files import PathLike
from keras_paf.joint_names import joint_sources
from keras_paf.models.layers import describe
from keras_paf.skeleton import Skeleton

SHUFFLED_PHOTOS = 512
EARLY_STAGE_WEIGHT = 0.5

Sources = PathLike | Records | Sequence[PathLike | Records]


def load(
    records: Sources,
    model: keras.Model,
    *,
    batch_size: int = 8,
    crop: int = 368,
    augment: bool | Augmentation = True,
    style: TargetStyle = DEFAULT_STYLE,
    seed: int = 0,
    repeat: bool = False,
    shard: tuple[int, int] = (0, 1),
) -> tf.data.Dataset:
    """Batches for `model.fit`. Each pass differs from the last, and the seed fixes them all.

    Args:
        records: One or more record folders. Their joints are matched to the model's by name.
        crop: The side of a sample, rounded up to the model's multiple.
        augment: False gives whole photos at the model's size, in order, for validation.
        repeat: Go on for ever, in full batches, for use with `steps_per_epoch`.
        shard: (this worker, all workers). Each gets its own share of every global batch.
    """
    require_positive(batch_size=batch_size, crop=crop)
    sets, description = open_all(records), describe(model)
    options = Augmentation() if augment is True else augment or None
    photos = _photos(sets, description.skeleton, seed if options else None)
    photos = photos.apply(tf.data.experimental.assert_cardinality(sum(map(len, sets))))
    seeds = tf.data.Dataset.random(seed, rerandomize_each_iteration=True).batch(2)
    seeded = tf.data.Dataset.zip(photos.repeat() if repeat else photos, seeds)
    sampler = _Sampler(description, options, style, crop)
    worker, workers = shard
    samples = seeded.shard(workers, worker).map(sampler.sample, num_parallel_calls=tf.data.AUTOTUNE)
    stages = len(model.outputs) // 2
    early = EARLY_STAGE_WEIGHT if style.balanced else 1.0

    def for_every_stage(pixels: tf.Tensor, targets: tuple, weights: tuple) -> tuple:
        return pixels, targets * stages, tuple(early * w for w in weights) * (stages - 1) + weights

    return samples.batch(batch_size, drop_remainder=repeat).map(for_every_stage).prefetch(2)


def open_all(records: Sources) -> list[Records]:
    if isinstance(records, str) or not isinstance(records, Sequence):
        return [Records.open(records)]
    if not records:
        raise InputError("no records were given")
    return [Records.open(one) for one in records]


def known_joints(records: Records, skeleton: Skeleton) -> np.ndarray:
    """Which of a skeleton's joints a set has labels for."""
    if not any(records.joint_counts):  # Photos of nobody are evidence against every joint.
        return np.ones(len(skeleton), bool)
    counts = np.array([*records.joint_counts, 0])
    known = counts[np.array(joint_sources(skeleton.names, records.skeleton.names))].all(axis=1)
    if not known.any():
        raise InputError(
            f"{records.folder}: it labels {', '.join(records.skeleton.names)}, "
            f"and the model has none of those: {', '.join(skeleton.names)}"
        )
    return known


def _photos(sets: list[Records], skeleton: Skeleton, seed: int | None) -> tf.data.Dataset:
    parts = [_in_skeleton(records, skeleton, seed) for records in sets]
    if seed is None:
        order = np.repeat(np.arange(len(sets)), list(map(len, sets)))
        return tf.data.Dataset.choose_from_datasets(
            parts, tf.data.Dataset.from_tensor_slices(order)
        )
    shares = np.divide(list(map(len, sets)), sum(map(len, sets))).tolist()
    return tf.data.Dataset.sample_from_datasets(parts, shares, seed).shuffle(SHUFFLED_PHOTOS, seed)


def _in_skeleton(records: Records, skeleton: Skeleton, seed: int | None) -> tf.data.Dataset:
    """A set's photos, with the model's joints, and without the individuals who are ignored."""
    known = known_joints(records, skeleton)
    sources = np.array(joint_sources(skeleton.names, records.skeleton.names)).clip(0)

    def rename(fields: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        kept = (fields["crowds"] == 0) & tf.reduce_any(fields["keypoints"][..., 2] > 0, axis=1)
        pairs = tf.gather(fields["keypoints"][kept], sources, axis=1)
        seen = tf.reduce_min(pairs[..., 2:], axis=2) * known[:, None]
        return {
            "image": fields["image"],
            "mask": fields["mask"],
            "sides": tf.cast(fields["size"], tf.float32),
            "keypoints": tf.concat([tf.reduce_mean(pairs[..., :2], axis=2), seen], axis=2),
            "boxes": fields["boxes"][kept],
            "known": tf.constant(known),
        }

    return records.dataset(seed).map(rename)


class _Sampler:
    def __init__(
        self, description: Description, options: Augmentation | None, style: TargetStyle, crop: int
    ) -> None:
        self.description, self.options, self.style = description, options, style
        self.crop = grid.round_up(crop if options else description.size, description.multiple)
        self.mirror = bool(options and options.mirrors(description.skeleton))

    @tf.autograph.experimental.do_not_convert
    def sample(self, photo: dict[str, tf.Tensor], seed: tf.Tensor) -> tuple:
        description, options, crop = self.description, self.options, self.crop
        sides, boxes, cells = photo["sides"], photo["boxes"], crop // description.stride
        if options:
            view = views.random_view(
                sides, boxes, description.size, crop, options, self.mirror, seed
            )
        else:
            view = views.whole_view(sides, description.size)
        pixels = views.take_pixels(photo["image"], sides, view, crop)
        if options and options.colour:
            pixels = views.recolour(pixels, options.colour, seed + 1)

        skeleton = description.skeleton
        order = tf.where(view.mirrored, skeleton.mirror_order, tf.range(len(skeleton)))
        keypoints = tf.gather(views.take_keypoints(photo["keypoints"], view), order, axis=1)
        sizes = view.zoom * tf.sqrt(tf.reduce_prod(boxes[:, 2:] - boxes[:, :2], axis=1))
        targets = make_targets(keypoints, sizes, (cells, cells), description, self.style)
        ignored = views.take_mask(photo["mask"], sides, view, cells, description.stride)
        known = tf.gather(photo["known"], order)
        return pixels, targets, make_weights(*targets, ignored, known, description, self.style)
