"""A picture of what the network is taught, which is the quickest way to debug labels."""

import numpy as np
import tensorflow as tf

from keras_paf.core.description import Description
from keras_paf.core.maps import Maps
from keras_paf.core.outputs import BRANCHES
from keras_paf.results.drawing import draw_maps

MASK_COLOUR = np.array([255, 0, 0], np.uint8)


def sample_sheet(samples: tf.data.Dataset, description: Description, count: int = 6) -> np.ndarray:
    """RGB pixels with a column for each sample: its ignored cells in red, heatmaps, and fields."""
    columns = []
    for pixels, targets, weights in samples.take(count).as_numpy_iterator():
        photo = pixels.astype(np.uint8)
        maps = Maps(targets.heatmaps, targets.pafs, np.ones(2), photo.shape[1::-1], description)
        # Joints that this set never labels are masked all over.
        taught = weights.heatmaps.any(axis=(0, 1))
        ignored = (weights.heatmaps[..., taught] == 0).any(axis=2) | ~taught.any()
        ignored = ignored.repeat(description.stride, 0).repeat(description.stride, 1)
        masked = np.where(ignored[..., None], photo // 2 + MASK_COLOUR // 2, photo)
        columns.append(np.vstack([masked, *(draw_maps(photo, maps, kind) for kind in BRANCHES)]))
    return np.hstack(columns)
