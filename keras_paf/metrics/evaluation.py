"""`evaluate`: run a model on labelled photos, and score it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from tqdm import tqdm

from keras_paf.core.coco_person import has_limb_joints
from keras_paf.core.errors import InputError, abbreviate, require_flag
from keras_paf.core.files import PathLike, write_json
from keras_paf.core.joint_names import joint_sources
from keras_paf.core.overwriting import protect_inputs, require_replaceable
from keras_paf.core.poses import Poses
from keras_paf.core.skeleton import DEFAULT_SIGMA, Skeleton
from keras_paf.core.suffixes import require_file_name
from keras_paf.core.threads import map_on_cores
from keras_paf.inference.model_files import Model
from keras_paf.inference.predictor import PredictOptions, Predictor, as_predictor
from keras_paf.labels import LabelledPhoto, Labels, load
from keras_paf.labels.views import View
from keras_paf.metrics.coco import NAMES as COCO_NAMES
from keras_paf.metrics.coco import coco_results, coco_scores
from keras_paf.metrics.keypoints import keypoint_scores
from keras_paf.metrics.pixels import errors_by_photo, photo_rows, pixel_scores
from keras_paf.metrics.worst import draw_worst, earlier_worst
from keras_paf.results.writers import write_rows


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
    csv: PathLike | None = None,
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
        csv: A file for a table, with a row of errors for each photo.
        worst: A folder for the photos with the most error: truth in green, prediction in magenta.
        overwrite: Replace `results` and `csv` if they exist, and any picture in `worst`'s way.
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
    protect_inputs(labels.inputs, [results, csv])
    for path, suffix in ((results, ".json"), (csv, ".csv")):
        require_file_name(path, suffix)
        require_replaceable(path, overwrite)
    earlier = earlier_worst(labels, Path(worst), overwrite) if worst else []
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
    by_photo = errors_by_photo(labels, predictions) if csv or worst else []
    if csv:
        write_rows(csv, photo_rows(labels, by_photo), overwrite)
    if worst:
        drawn = draw_worst(labels, predictions, by_photo, Path(worst), overwrite)
        for path in set(earlier) - set(drawn):
            path.unlink(missing_ok=True)
    return scores


def score(labels: Labels, predictions: Sequence[Poses]) -> dict[str, Any]:
    """Score people that have already been found.

    Args:
        labels: From `labels.load`.
        predictions: `Poses` for each of its photos, in order.

    Returns:
        Every count and score by name. A score is from 0 to 1, or in pixels if it ends with _px.
        "joints" has a table, "notes" says how to read them, and "unsupported" names those
        that rest on a guess.

    Raises:
        InputError: There is not one prediction for each photo.
    """
    if len(predictions) != len(labels.photos):
        raise InputError(
            f"there are {len(predictions)} predictions for {len(labels.photos)} photos"
        )
    skeleton, notes, unsupported = labels.skeleton, list(labels.notes), list[str]()
    found = [poses.to_skeleton(skeleton) for poses in predictions]
    scores = {**coco_scores(labels, found), **keypoint_scores(labels, found)}
    if skeleton.sigmas is None:
        notes.append(f"AP and AR rest on a default OKS sigma of {DEFAULT_SIGMA} for every joint.")
        unsupported += COCO_NAMES
    boxed = (np.isfinite(one.head_size) for photo in labels.photos for one in photo.individuals)
    if scores["PCKh"] is not None and not any(boxed):
        notes.append("PCKh and MPII_mAP rest on head sizes estimated from the head's two joints.")
        if not has_limb_joints(skeleton.names):  # The estimate is of a human head.
            unsupported += ["PCKh", "PCKh_AUC", "MPII_mAP", "MPII_AP"]

    by_photo = errors_by_photo(labels, found)
    errors = np.concatenate([one.errors for one in by_photo])
    for row, own in zip(scores["joints"].values(), errors.T, strict=True):
        row |= pixel_scores(own)
    scores |= {"photos": len(labels.photos), "notes": notes}
    counts = {
        "labelled": len(errors),
        "missed": sum(one.missed for one in by_photo),
        "extra": sum(one.extra for one in by_photo),
    }
    return {**scores, **counts, **pixel_scores(errors), "unsupported": unsupported}
