"""Pictures of the photos with the most error."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from keras_paf.core.overwriting import SIGNATURE, protect_inputs, require_replaceable
from keras_paf.core.poses import Poses
from keras_paf.core.suffixes import require_folder_name
from keras_paf.labels import Labels
from keras_paf.media import images
from keras_paf.metrics.pixels import PhotoErrors, pixel_scores
from keras_paf.results.captions import DARK, caption, plate_size, text_size
from keras_paf.results.drawing import draw, draw_on

WORST_PHOTOS = 20
WORST_SIGNATURE = f"{SIGNATURE} worst"
TRUTH_COLOUR, PREDICTION_COLOUR = (0, 255, 0), (255, 0, 255)


def earlier_worst(labels: Labels, folder: Path, overwrite: bool) -> list[Path]:
    """An earlier ranking's pictures, which would be taken for this one's. Others must not clash."""
    require_folder_name(folder)
    stems, earlier = {photo.path.stem for photo in labels.photos}, []
    for path in folder.glob("[0-9][0-9]_*.jpg"):
        if images.is_signed(path, WORST_SIGNATURE):
            earlier.append(path)
        elif path.stem[3:] in stems:
            require_replaceable(path, overwrite)
    protect_inputs(labels.inputs, earlier)
    return earlier


def draw_worst(
    labels: Labels,
    predictions: Sequence[Poses],
    by_photo: Sequence[PhotoErrors],
    folder: Path,
    overwrite: bool,
) -> list[Path]:
    def error(number: int) -> float:
        """The OKS that is missing, and the scores of any people beyond those labelled."""
        beyond = predictions[number].scores[len(labels.photos[number].individuals) :]
        return float((1 - by_photo[number].oks).sum() + beyond.sum())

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
        lines = _summary(by_photo[number], labels.skeleton.sigmas is not None)
        images.write(path, _with_footer(picture, lines), overwrite, WORST_SIGNATURE)
    return paths


def _summary(one: PhotoErrors, has_sigmas: bool) -> list[str]:
    scores = pixel_scores(one.errors)
    people = f"{len(one.errors)} labelled (green), {one.missed} missed, {one.extra} extra"
    if has_sigmas and len(one.oks):
        people += f", OKS {one.oks.mean():.2f}"
    if (mean := scores["mean_error_px"]) is None:
        return [people]
    return [
        people,
        f"{scores['found']:.0%} of joints found (magenta), {mean:.1f} px off on average",
    ]


def _with_footer(picture: np.ndarray, lines: list[str]) -> np.ndarray:
    """Below the photo, where it hides nothing and moves no pixel."""
    size = max(text_size(picture), 14)
    widths, heights = zip(*(plate_size(line, size) for line in lines), strict=True)
    height, width, _ = picture.shape
    framed = np.full((height + sum(heights), max(width, *widths), 3), DARK.plate, np.uint8)
    framed[:height, :width] = picture
    caption(framed, lines, 0, height, size)
    return framed
