"""Search the parser's thresholds for AP, one at a time, on maps computed once.

    python -m benchmarks.tune_parser TRAIN_LABELS IMAGES [--model M] [--size N] [--no-refine]

Tune on training photos, so that the validation figures stay honest. Their ghosts are the people
found where nobody is marked. For the bundled model, copy the result into training/bundle.py.
"""

import argparse
from functools import partial

from keras_paf import Predictor, labels
from keras_paf.inference import second_pass
from keras_paf.media import images
from keras_paf.metrics.coco import coco_scores
from keras_paf.metrics.matching import is_ghost

LEAST_GAIN = 0.12  # AP points. Less is noise on a few hundred photos.
FACTORS = (0.5, 0.75, 1.33, 2)
MIN_SCORES = (0, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35)


def remember_looks():
    """Most candidates are the same from one trial to the next."""
    look, seen = second_pass.look, {}

    def remembered(engine, photo, keypoints):
        key = id(photo), keypoints[:, :2].tobytes(), (keypoints[:, 2] > 0).tobytes()
        return seen.get(key) or seen.setdefault(key, look(engine, photo, keypoints))

    second_pass.look = remembered


def find_people(predictor, photos_and_maps, config):
    predictor.description = predictor.description.override(parser=config).with_refining(
        parser=config
    )
    return list(predictor.map_parallel(lambda pair: predictor.people_in(*pair), photos_and_maps))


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
            trials = (f"{value}: {ap:.2f} " for value, ap in tried.items())
            print(name, *trials, f"-> {best_ap:.2f}", flush=True)
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("labels", "images", "--model"):
        parser.add_argument(name)
    parser.add_argument("--size", type=int)
    parser.add_argument("--refine", action=argparse.BooleanOptionalAction)
    parser.add_argument("--rounds", type=int, default=1)
    args = parser.parse_args()

    remember_looks()
    predictor = Predictor(args.model, refine=args.refine, size=args.size, min_score=0)
    truth, description = labels.load(args.labels, args.images), predictor.description
    photos = [images.read(photo.path) for photo in truth.photos]
    run = partial(find_people, predictor, [(one, predictor.maps(one.pixels)) for one in photos])
    start = description.refining.parser if predictor.refiner else description.parser
    best = search(lambda tried: 100 * coco_scores(truth, run(tried))["AP"], start, args.rounds)
    print(best)

    found = run(best)
    for least in MIN_SCORES:
        kept = [poses[poses.scores >= least] for poses in found]
        pairs = zip(truth.photos, kept, strict=True)
        ghosts = sum(is_ghost(pose.keypoints, photo) for photo, poses in pairs for pose in poses)
        print(f"min_score {least}: AP {100 * coco_scores(truth, kept)['AP']:.2f}, {ghosts} ghosts")


if __name__ == "__main__":
    main()
