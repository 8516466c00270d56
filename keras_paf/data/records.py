"""A folder of TFRecord shards and its manifest."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from keras_paf.core.atomic import atomic_contents, clear_scratch
from keras_paf.core.errors import MALFORMED, InputError, error_context
from keras_paf.core.files import PathLike, migrate, read_json, write_json
from keras_paf.core.skeleton import Skeleton
from keras_paf.core.suffixes import require_folder_name
from keras_paf.core.threads import map_ahead
from keras_paf.data import example
from keras_paf.labels import LabelledPhoto, Labels

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
PHOTOS_A_SHARD = 500


@dataclass(frozen=True, eq=False)
class Records:
    """A set written by `write_records`, or a part of one.

    Attributes:
        joint_counts: How often each joint is labelled.
        chosen: For each photo of the set, whether it is in this part.
    """

    folder: Path
    skeleton: Skeleton
    shards: list[str]
    joint_counts: list[int]
    chosen: np.ndarray

    @classmethod
    def open(cls, folder: PathLike | Records) -> Records:
        """Open a folder that `write_records` wrote.

        Raises:
            InputError: It has no manifest, or a shard is missing or incomplete.
        """
        if isinstance(folder, Records):
            return folder
        folder = Path(folder)
        with error_context(folder, *MALFORMED):
            if not (folder / MANIFEST).is_file():
                raise InputError(f"it has no {MANIFEST}; make records with `keras-paf records`")
            # Version 2 only adds a field that a record may lack.
            manifest = migrate(read_json(folder / MANIFEST), FORMAT_VERSION, [dict])
            for name, size in manifest["shards"].items():
                if not (folder / name).is_file() or (folder / name).stat().st_size != size:
                    raise InputError(f"shard {name} is missing or incomplete")
            skeleton = Skeleton.from_dict(manifest["skeleton"])
            shards = [str(folder / name) for name in manifest["shards"]]
            chosen = np.ones(manifest["photos"], bool)
            return cls(folder, skeleton, shards, manifest["joint_counts"], chosen)

    def __len__(self) -> int:
        return int(self.chosen.sum())

    def hold_out(self, share: float = 0.1, seed: int = 0) -> tuple[Records, Records]:
        """Split into a part to train on, and a seeded share to validate on."""
        if len(self) < 2:
            raise InputError(f"{self.folder}: one photo is too few to hold any out; give --val")
        numbers = np.random.default_rng(seed).permutation(np.flatnonzero(self.chosen))
        held = np.zeros_like(self.chosen)
        held[numbers[: max(round(share * len(self)), 1)]] = True
        return replace(self, chosen=self.chosen & ~held), replace(self, chosen=held)

    def dataset(self, shuffle_seed: int | None = None) -> tf.data.Dataset:
        """The fields of each record, as `example.parse` gives them. A seed mixes the shards."""
        if shuffle_seed is None:
            records = tf.data.TFRecordDataset(self.shards)
        else:
            shards = tf.data.Dataset.from_tensor_slices(self.shards)
            shards = shards.shuffle(len(self.shards), shuffle_seed)
            records = shards.interleave(tf.data.TFRecordDataset, cycle_length=8)
        chosen = tf.constant(self.chosen)
        parsed = records.map(lambda record: example.parse(record, len(self.skeleton)))
        return parsed.filter(lambda fields: chosen[fields["number"]])

    def photos(self) -> Iterator[tuple[LabelledPhoto, bytes]]:
        """Each photo's labels and encoded file."""
        for fields in self.dataset().as_numpy_iterator():
            yield example.to_labels(fields), fields["image"]


def write_records(labels: Labels, folder: PathLike, progress: bool = False) -> Records:
    """Write labelled photos as TFRecords.

    Args:
        labels: From `labels.load`. Photos that prove unreadable join its `problems`.
        folder: A new or empty folder.
        progress: Show a progress bar on a terminal.

    Returns:
        The written `Records`.

    Raises:
        InputError: The folder holds something, or no photo can be read.
    """
    folder = Path(folder)
    require_folder_name(folder)
    clear_scratch(folder)
    # A fresh volume holds lost+found.
    if any(path.name != "lost+found" for path in folder.glob("*")):
        raise InputError(f"{folder}: it already exists; remove it, or name a new folder")
    joint_counts = np.zeros(len(labels.skeleton), int)
    shards: dict[str, int] = {}
    photos = individuals = 0
    readable = _readable(labels, progress)
    with atomic_contents(folder, MANIFEST) as scratch:
        for first in readable:
            shard = scratch / f"shard-{len(shards):05}.tfrecord"
            with (
                error_context(folder, tf.errors.OpError),
                tf.io.TFRecordWriter(str(shard)) as writer,
            ):
                rest = itertools.islice(readable, PHOTOS_A_SHARD - 1)
                for photo, record in itertools.chain([first], rest):
                    record.features.feature["number"].int64_list.value.append(photos)
                    writer.write(record.SerializeToString(deterministic=True))
                    keypoints = photo.keypoints(len(labels.skeleton))
                    joint_counts += (keypoints[..., 2] > 0).sum(0)
                    photos, individuals = photos + 1, individuals + len(keypoints)
            shards[shard.name] = shard.stat().st_size
        if not photos:
            raise InputError(f"no photo could be read. {labels.problems[-1]}")
        manifest = {
            "format_version": FORMAT_VERSION,
            "skeleton": labels.skeleton.to_dict(),
            "photos": photos,
            "individuals": individuals,
            "joint_counts": joint_counts.tolist(),
            "shards": shards,
        }
        write_json(scratch / MANIFEST, manifest, indent=2)
    return Records.open(folder)


def _readable(labels: Labels, progress: bool) -> Iterator[tuple[LabelledPhoto, tf.train.Example]]:
    def encode(photo: LabelledPhoto) -> tf.train.Example | InputError:
        try:
            with error_context(photo.path, *MALFORMED):
                return example.encode(photo)
        except InputError as error:
            return error

    shown = tqdm(labels.photos, unit="photo", disable=None if progress else True)
    for photo, record in zip(shown, map_ahead(encode, labels.photos), strict=True):
        if isinstance(record, InputError):
            labels.problems.append(str(record))
        else:
            yield photo, record
