"""Search the parser's settings for AP, one at a time, on maps computed once.

    python -m benchmarks.tune_parser TRAIN_LABELS IMAGES NOBODY_FOLDER [--model M]

Tune on training photos, so that the validation figures stay honest. Copy the result into
the model's description.
"""

import argparse
from functools import partial

from keras_paf import Predictor, labels
from keras_paf.media import images
from keras_paf.metrics.coco import coco_scores

LEAST_GAIN = 0.05  # AP points. Less is noise on a few hundred photos.
FACTORS = (0.5, 0.8, 1.25, 2)
MIN_SCORES = (0, 0.1, 0.15, 0.2, 0.25, 0.3)


def parse_all(predictor, all_maps, config):
    predictor.description = predictor.description.override(parser=config)
    return [predictor.parse(maps) for maps in all_maps]


def search(average_precision, best, rounds):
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

    predictor = Predictor(args.model, precision="float32", min_score=0)
    truth = labels.load(args.labels, args.images)
    maps = [predictor.maps(photo.path) for photo in truth.photos]
    run = partial(parse_all, predictor)
    best = search(
        lambda tried: 100 * coco_scores(truth, run(maps, tried))["AP"],
        predictor.description.parser,
        args.rounds,
    )
    print(best)

    found = run(maps, best)
    ghosts = run([predictor.maps(path) for path in images.find(args.nobody)], best)
    for least in MIN_SCORES:
        ap = coco_scores(truth, [poses[poses.scores >= least] for poses in found])["AP"]
        count = sum((poses.scores >= least).sum() for poses in ghosts)
        print(f"min_score {least}: AP {100 * ap:.2f}, {count} people in photos of nobody")


if __name__ == "__main__":
    main()
