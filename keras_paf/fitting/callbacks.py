"""Callbacks that work with any `model.fit`."""

import math
from typing import Any

import keras
import tensorflow as tf

from keras_paf.core.errors import TrainingDiverged
from keras_paf.core.files import PathLike
from keras_paf.data.pipeline import Sources, open_all
from keras_paf.inference import Predictor
from keras_paf.labels import Labels
from keras_paf.metrics.coco import coco_scores
from keras_paf.results.drawing import draw

PICTURES = 3


class StopOnNaN(keras.callbacks.Callback):
    """Raises at the first step whose loss is not finite, before anything can be saved."""

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if not math.isfinite(logs["loss"]):
            raise TrainingDiverged(
                f"the loss became {logs['loss']} at step {int(self.model.optimizer.iterations)}. "
                "Saved models are untouched; start a new run with a lower learning rate"
            )


class AveragePrecision(keras.callbacks.Callback):
    """Adds `val_AP`, `val_AP50` and `val_AR50` to each epoch's logs. List it before their users.

    Args:
        records: The validation set. Several sets count by their number of photos.
        log_dir: Where to write a few photos with their people and heatmaps, for TensorBoard.
    """

    def __init__(self, records: Sources, log_dir: PathLike | None = None) -> None:
        super().__init__()
        self.sets = [part for part in open_all(records) if any(part.joint_counts)]
        self.writer = tf.summary.create_file_writer(str(log_dir)) if log_dir else None

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        # Early people have low scores, and AP should show that they are improving.
        predictor = Predictor(self.model, min_score=0)
        totals = dict.fromkeys(("AP", "AP50", "AR50"), 0.0)
        for records in self.sets:
            photos, found = [], []
            for photo, file in records.photos():
                photos.append(photo)
                found.append(predictor(file))
            scores = coco_scores(Labels(records.skeleton, photos), found)
            for name in totals:
                totals[name] += (scores[name] or 0) * len(records) / sum(map(len, self.sets))
        logs.update({f"val_{name}": total for name, total in totals.items()})
        if self.writer and self.sets:
            self._write_pictures(Predictor(self.model), epoch)

    def _write_pictures(self, predictor: Predictor, epoch: int) -> None:
        with self.writer.as_default(step=epoch):  # type: ignore[union-attr]
            for number, (_, file) in zip(range(PICTURES), self.sets[0].photos(), strict=False):
                maps = predictor.maps(file)
                tf.summary.image(
                    f"photo {number}", draw(file, predictor.parse(maps), maps=maps)[None]
                )
