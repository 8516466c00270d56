"""`evaluate`: run a model on labelled photos, and score it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from tqdm import tqdm

from keras_paf.core.errors import InputError, abbreviate, require_flag
from keras_paf.core.files import PathLike, write_json
from keras_paf.core.joint_names import joint_sources
from keras_paf.core.overwriting import SIGNATURE, protect_inputs, require_replaceable
from keras_paf.core.poses import Poses
from keras_paf.core.skeleton import DEFAULT_SIGMA, Skeleton
from keras_paf.core.suffixes import require_file_name, require_folder_name
from keras_paf.core.threads import map_on_cores
from keras_paf.inference.model_files import Model
from keras_paf.inference.predictor import PredictOptions, Predictor, as_predictor
from keras_paf.labels import LabelledPhoto, Labels, load
from keras_paf.labels.views import View
from keras_paf.media import images as image_files
from keras_paf.metrics.coco import coco_results, coco_scores
from keras_paf.metrics.keypoints import keypoint_scores
from keras_paf.metrics.matching import match
from keras_paf.results.drawing import draw, draw_on

WORST_PHOTOS = 20
WORST_SIGNATURE = f"{SIGNATURE} worst"
TRUTH_COLOUR, PREDICTION_COLOUR = (0, 255, 0), (255, 0, 255)


def evaluate(
    labels: PathLike | Labels,
    images: PathLike | None = None,
    model: Model | Predictor = None,
    *,
    skeleton: Skeleton | PathLike | None = None,
    split: str | None = None,
    labelled_on: View | None = None,
    true_boxes: bool = False,
    results: PathLike | None = None,
    worst: PathLike | None = None,
    overwrite: bool = False,
    progress: bool = False,
    **options: Unpack[PredictOptions],
) -> dict[str, Any]:
    """Score a model on the labels' joints, matched by name.

    Args:
        labels, images, skeleton, labelled_on: As for `labels.load`, or labels already loaded.
        split: Of YOLO-pose labels. By default "val", if `images` holds it.
        model: As for `Predictor`, or a `Predictor`.
        true_boxes: Score the second pass alone, on the box of each labelled individual.
        results: A file for the predictions, as COCO results JSON.
        worst: A folder for the photos with the most error: truth in green, prediction in magenta.
        overwrite: Replace `results` if it exists, and pictures that `worst` did not draw.
        progress: Show a progress bar on a terminal.
        **options: Those of `Predictor`.

    Returns:
        What `score` returns.

    Raises:
        InputError: A photo can't be scored, or the model has none of the labels' joints.
    """
    require_flag(true_boxes=true_boxes)
    if not isinstance(labels, Labels):
        labels = load(
            labels,
            images or Path(labels).parent,
            skeleton,
            split=split,
            usual_split="val",
            labelled_on=labelled_on,
        )
    if labels.problems:  # Scoring the rest would give a figure that looks complete.
        raise InputError(f"some photos can't be scored. {abbreviate(labels.problems, 3)}")
    predictor = as_predictor(model, **options)
    sources = joint_sources(labels.skeleton.names, predictor.skeleton.names)
    lacking = [name for name, (a, _) in zip(labels.skeleton.names, sources, strict=True) if a < 0]
    if len(lacking) == len(labels.skeleton):
        raise InputError(f"the model has none of the labels' joints: {abbreviate(lacking)}")
    protect_inputs(labels.inputs, [results])
    require_file_name(results, ".json")
    require_replaceable(results, overwrite)
    earlier_worst = _earlier_worst(labels, Path(worst), overwrite) if worst else []
    if results and len({photo.id for photo in labels.photos}) < len(labels.photos):
        raise InputError(f"{results}: photos of different label files share ids; score one file")

    def people_in(photo: LabelledPhoto) -> Poses:
        boxes = [one.box for one in photo.labelled] if true_boxes else None
        return predictor(photo.path, boxes=boxes)

    found = map_on_cores(people_in, labels.photos, predictor.threads)
    shown = tqdm(found, total=len(labels.photos), unit="photo", disable=None if progress else True)
    predictions = [poses.to_skeleton(labels.skeleton) for poses in shown]
    scores = score(labels, predictions)
    if true_boxes:
        scores["notes"].append(
            "The boxes were given, so these scores are of the second pass alone."
        )
    if lacking:
        scores["notes"].append(
            f"The model lacks these joints, which count as missed: {abbreviate(lacking)}"
        )
    if results:
        write_json(results, coco_results(labels, predictions))
    if worst:
        drawn = _draw_worst(labels, predictions, Path(worst), overwrite)
        for path in set(earlier_worst) - set(drawn):
            path.unlink(missing_ok=True)
    return scores


def score(labels: Labels, predictions: Sequence[Poses]) -> dict[str, Any]:
    """Score people that have already been found.

    Args:
        labels: From `labels.load`.
        predictions: `Poses` for each of its photos, in order.

    Returns:
        Every score from 0 to 1 by name, a table under "joints", and "notes" on how to read them.

    Raises:
        InputError: There is not one prediction for each photo.
    """
    if len(predictions) != len(labels.photos):
        raise InputError(
            f"there are {len(predictions)} predictions for {len(labels.photos)} photos"
        )
    notes = list(labels.notes)
    if labels.skeleton.sigmas is None:
        notes.append(f"AP and AR rest on a default OKS sigma of {DEFAULT_SIGMA} for every joint.")
    scores = {**coco_scores(labels, predictions), **keypoint_scores(labels, predictions)}
    boxed = (np.isfinite(one.head_size) for photo in labels.photos for one in photo.individuals)
    if scores["PCKh"] is not None and not any(boxed):
        notes.append("PCKh and MPII_mAP rest on head sizes estimated from the head's two joints.")
    return {**scores, "photos": len(labels.photos), "notes": notes}


def _earlier_worst(labels: Labels, folder: Path, overwrite: bool) -> list[Path]:
    """An earlier ranking's pictures, which would be taken for this one's. Others must not clash."""
    require_folder_name(folder)
    stems, earlier = {photo.path.stem for photo in labels.photos}, []
    for path in folder.glob("[0-9][0-9]_*.jpg"):
        if image_files.is_signed(path, WORST_SIGNATURE):
            earlier.append(path)
        elif path.stem[3:] in stems:
            require_replaceable(path, overwrite)
    protect_inputs(labels.inputs, earlier)
    return earlier


def _draw_worst(
    labels: Labels, predictions: list[Poses], folder: Path, overwrite: bool
) -> list[Path]:
    def error(number: int) -> float:
        """The OKS that is missing, and the scores of any people beyond those labelled."""
        photo, poses = labels.photos[number], predictions[number]
        _, oks = match(photo.labelled, poses)
        return float((1 - oks).sum() + poses.scores[len(photo.individuals) :].sum())

    ranked = sorted(range(len(predictions)), key=error, reverse=True)[:WORST_PHOTOS]
    paths = [
        folder / f"{rank:02}_{labels.photos[number].path.stem}.jpg"
        for rank, number in enumerate(ranked, 1)
    ]
    protect_inputs((photo.path for photo in labels.photos), paths)
    for number, path in zip(ranked, paths, strict=True):
        photo = labels.photos[number]
        truth = photo.keypoints(len(labels.skeleton))
        picture = draw(
            photo.path, Poses(truth, np.ones(len(truth)), labels.skeleton), colour=TRUTH_COLOUR
        )
        draw_on(picture, predictions[number], PREDICTION_COLOUR)
        image_files.write(path, picture, overwrite, WORST_SIGNATURE)
    return paths
