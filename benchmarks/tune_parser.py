"""Search the parser's settings for AP, one at a time, on maps computed once.

    python -m benchmarks.tune_parser TRAIN_LABELS IMAGES NOBODY_FOLDER [--model M]

Tune on training photos, so that the validation figures stay honest. Copy the result into
keras_paf/parser/settings.py, and the least score into keras_paf/description.py. Then run
training/bundle.py.
"""

import argparse

import tensorflow as tf

from keras_paf import Poses, Predictor, grid, images, labels
from keras_paf.metrics.coco import coco_scores
from keras_paf.parser import ParserSettings, parse

LEAST_GAIN = 0.05  # AP points. Less is noise on a few hundred photos.
FACTORS = (0.5, 0.8, 1.25, 2)
MIN_SCORES = (0, 0.1, 0.15, 0.2, 0.25, 0.3)


def make_parser(description):
    """From a list of maps and settings to people. The settings are tensors, so it traces once."""
    channels = description.heatmap_channels, description.paf_channels
    signature = [*(tf.TensorSpec([None, None, count]) for count in channels), tf.TensorSpec([None])]

    @tf.function(input_signature=signature, autograph=False)
    def traced(heatmaps, pafs, values):
        settings = ParserSettings(*tf.unstack(values, len(ParserSettings._fields)))
        return parse(heatmaps, pafs, description, settings)

    def one(maps, values):
        keypoints, scores = (part.numpy() for part in traced(maps.heatmaps, maps.pafs, values))
        keypoints[..., :2] = grid.rescale(keypoints[..., :2], maps.scale)
        return Poses(keypoints, scores, description.skeleton)

    return lambda all_maps, settings: [one(maps, tf.constant(settings)) for maps in all_maps]


def search(average_precision, rounds):
    best = ParserSettings()
    best_ap = average_precision(best)
    print(f"start: {best_ap:.2f}")
    for _ in range(rounds):
        for name in best._fields:
            values = [round(getattr(best, name) * factor, 3) for factor in FACTORS]
            tried = {value: average_precision(best._replace(**{name: value})) for value in values}
            value = max(tried, key=tried.get)
            if tried[value] > best_ap + LEAST_GAIN:
                best, best_ap = best._replace(**{name: value}), tried[value]
            print(
                name,
                *(f"{v}: {ap:.2f} " for v, ap in tried.items()),
                f"-> {best_ap:.2f}",
                flush=True,
            )
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("labels", "images", "nobody", "--model"):
        parser.add_argument(name)
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()

    predictor = Predictor(args.model, precision="float32")
    truth = labels.load(args.labels, args.images)
    maps = [predictor.maps(photo.path) for photo in truth.photos]
    run = make_parser(predictor.description)
    best = search(lambda tried: 100 * coco_scores(truth, run(maps, tried))["AP"], args.rounds)
    print(best)

    found = run(maps, best)
    ghosts = run([predictor.maps(path) for path in images.find(args.nobody)], best)
    for least in MIN_SCORES:
        ap = coco_scores(truth, [poses[poses.scores >= least] for poses in found])["AP"]
        count = sum((poses.scores >= least).sum() for poses in ghosts)
        print(f"min_score {least}: AP {100 * ap:.2f}, {count} people in photos of nobody")


if __name__ == "__main__":
    main()
