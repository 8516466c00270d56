"""The error in pixels, which needs no sigmas, boxes or head sizes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from keras_paf.core.poses import Poses
from keras_paf.labels import LabelledPhoto, Labels
from keras_paf.metrics.matching import match, overlap

# Someone is found if their prediction's centre is this near theirs: a share of the longer side of
# their box, or for a very small box, of the photo.
REACH_OF_BOX, REACH_OF_PHOTO = 0.5, 0.03


class PhotoErrors(NamedTuple):
    """`errors` is (labelled individuals, joints): NaN where unlabelled, and infinite if missed."""

    errors: np.ndarray
    oks: np.ndarray
    extra: int  # Predictions of nobody who is marked.

    @property
    def missed(self) -> int:
        return int((~np.isfinite(self.errors).any(1)).sum())


def errors_by_photo(labels: Labels, predictions: Sequence[Poses]) -> list[PhotoErrors]:
    return list(map(_photo_errors, labels.photos, predictions, strict=True))


def _photo_errors(photo: LabelledPhoto, poses: Poses) -> PhotoErrors:
    errors, oks, partners = match(photo.labelled, poses)
    is_extra = np.ones(len(poses), bool)
    for truth, own, partner in zip(photo.labelled, errors, partners, strict=True):
        if (both := np.isfinite(own)).any():
            apart = (truth.keypoints - poses.keypoints[partner])[both, :2].mean(0)
            side = (truth.box[2:] - truth.box[:2]).max()
            if np.hypot(*apart) <= max(REACH_OF_BOX * side, REACH_OF_PHOTO * max(photo.size)):
                is_extra[partner] = False
            else:  # It is someone else's, and its distance would swamp the mean.
                own[both] = np.inf
    ignored = [one for one in photo.individuals if one.ignored]
    extra = sum(
        all(overlap(keypoints, one) < 0.5 for one in ignored)
        for keypoints in poses.keypoints[is_extra]
    )
    return PhotoErrors(errors, oks, extra)


def pixel_scores(errors: np.ndarray) -> dict[str, float | None]:
    """Of the joints that were found, and their share of those that are labelled."""
    labelled, found = errors[~np.isnan(errors)], errors[np.isfinite(errors)]
    return {
        "found": len(found) / len(labelled) if len(labelled) else None,
        "mean_error_px": float(found.mean()) if len(found) else None,
        "median_error_px": float(np.median(found)) if len(found) else None,
        "rms_error_px": float(np.square(found).mean() ** 0.5) if len(found) else None,
    }


def photo_rows(labels: Labels, by_photo: Sequence[PhotoErrors]) -> list[dict[str, Any]]:
    """A row for each photo, with None for what it has nothing to measure."""
    has_sigmas = labels.skeleton.sigmas is not None
    return [
        {
            "file": str(photo.path),
            "labelled": len(one.errors),
            "missed": one.missed,
            "extra": one.extra,
            **pixel_scores(one.errors),
            **({"OKS": float(one.oks.mean()) if len(one.oks) else None} if has_sigmas else {}),
            **{
                f"{name}_px": pixel_scores(errors)["mean_error_px"]
                for name, errors in zip(labels.skeleton.names, one.errors.T, strict=True)
            },
        }
        for photo, one in zip(labels.photos, by_photo, strict=True)
    ]
