"""Following against searching every frame: joints, identities, and how soon newcomers are found.

python -m benchmarks.following [train]
"""

import sys

import cv2
import numpy as np

import keras_paf
from benchmarks.common import DATA, coco, show
from keras_paf import metrics
from keras_paf.labels import Labels
from keras_paf.media import images
from keras_paf.metrics.coco import coco_scores
from keras_paf.metrics.matching import match

STREET, CAMPUS = DATA / "video/street.avi", DATA / "video/TUD-Campus.mp4"
MODES = {"following": {}, "searching every frame": {"search_every": 0}}
PHOTOS, FRAMES = 150, 18  # At 30 frames a second, the last is the longest after a search.


def under_a_moving_camera(pixels, random, count=FRAMES):
    """A pan, a roll and a zoom at steady rates, which end on the photo as it is."""
    height, width = pixels.shape[:2]
    pan, roll, zoom = random.normal(0, 4, 2), random.normal(0, 0.4), random.normal(0, 0.006)
    for left in reversed(range(count)):
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), roll * left, np.exp(zoom * left))
        matrix[:, 2] += pan * left
        yield cv2.warpAffine(pixels, matrix, (width, height), borderValue=(128,) * 3)


def joints(labels, modes=MODES):
    photos, figures = labels.photos[:PHOTOS], {}
    for name, options in modes.items():
        last = []
        for seed, photo in enumerate(photos):
            pixels = images.read(photo.path).pixels
            clip = under_a_moving_camera(pixels, np.random.default_rng(seed))
            # Without smoothing, searching every frame makes no use of the earlier ones.
            clip = [pixels] if options.get("search_every") == 0 else clip
            last.append(list(keras_paf.track(clip, smooth=False, **options))[-1])
        oks = [match(one.labelled, poses)[1] for one, poses in zip(photos, last, strict=True)]
        figures[f"{name}, mean OKS"] = 100 * np.concatenate(oks).mean()
        figures[f"{name}, AP"] = 100 * coco_scores(Labels(labels.skeleton, photos), last)["AP"]
    return figures


def identities():
    truth = metrics.read_mot(CAMPUS.with_suffix(".gt.txt"))
    for name, options in MODES.items():
        print(
            f"TUD-Campus, {name}:", metrics.track_scores(truth, keras_paf.track(CAMPUS, **options))
        )
    for name, options in MODES.items():
        ids = np.concatenate([poses.ids for poses in keras_paf.track(STREET, **options)])
        print(f"street.avi has no labels. Frames of each identity, {name}:", np.bincount(ids)[1:])


if __name__ == "__main__":
    show("The last frame", joints(coco(*sys.argv[1:])), "%")
    identities()
