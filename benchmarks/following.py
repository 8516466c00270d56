"""Following against searching every frame: joints, steadiness and identities.

python -m benchmarks.following [train]
"""

import sys
from collections import Counter

import cv2
import numpy as np
from pycocotools import mask

import keras_paf
from benchmarks.common import DATA, coco, show
from keras_paf import Tracks, metrics
from keras_paf.labels import Labels
from keras_paf.media import images
from keras_paf.metrics.coco import coco_scores
from keras_paf.metrics.matching import match
from keras_paf.metrics.tracks import OVERLAP
from keras_paf.results.formats import mot_rows

STREET, CAMPUS = DATA / "video/street.avi", DATA / "video/TUD-Campus.mp4"
MODES = {"following": {}, "searching every frame": {"search_every": 0}}
STILLS = 24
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


def stillness(labels, noise):
    """The widest swing of each person's angles over a second of one photo, with sensor noise."""
    swings = []
    for seed, photo in enumerate(labels.photos[:STILLS]):
        pixels, random = images.read(photo.path).pixels, np.random.default_rng(seed)
        frames = (pixels + random.normal(0, noise, pixels.shape) for _ in range(30))
        clip = (frame.round().clip(0, 255).astype(np.uint8) for frame in frames)
        angles = np.array(list(Tracks(keras_paf.track(clip, smooth=False)).angles().values()))
        swing = np.fmax.reduce(np.fmax.reduce(angles, 1) - np.fmin.reduce(angles, 1))
        swings += swing[np.isfinite(swing)].tolist()
    steady, median = np.less(swings, 20).sum(), np.median(swings)
    return f"{steady} of {len(swings)} under 20; median {median:.1f}, most {max(swings):.1f}"


def chosen(truth):
    """Follow each person of the first frame, and count the frames by whose box is matched."""
    for person, (left, top, width, height) in truth[1].items():
        counts = Counter(labelled=sum(person in boxes for boxes in truth.values()))
        for poses in keras_paf.track(CAMPUS, follow=(left + width / 2, top + height / 2)):
            boxes = truth[poses.frame + 1]
            for row in mot_rows(poses):
                overlaps = mask.iou([row[2:6]], list(boxes.values()), [0] * len(boxes))[0]
                matched = [one for one, iou in zip(boxes, overlaps, strict=True) if iou >= OVERLAP]
                counts["them" if person in matched else "another" if matched else "nobody"] += 1
        print(f"TUD-Campus, following person {person}:", dict(counts))


def identities():
    truth = metrics.read_mot(CAMPUS.with_suffix(".gt.txt"))
    for name, options in MODES.items():
        print(
            f"TUD-Campus, {name}:", metrics.track_scores(truth, keras_paf.track(CAMPUS, **options))
        )
    chosen(truth)
    for name, options in MODES.items():
        ids = np.concatenate([poses.ids for poses in keras_paf.track(STREET, **options)])
        print(f"street.avi has no labels. Frames of each identity, {name}:", np.bincount(ids)[1:])


if __name__ == "__main__":
    show("The last frame", joints(coco(*sys.argv[1:])), "%")
    for noise in (0, 2, 8):
        print(f"A still photo with noise of {noise} levels:", stillness(coco(), noise))
    identities()
