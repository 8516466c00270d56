"""SLEAP's .slp files, through sleap-io."""

import atexit
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from PIL import Image

from keras_paf.core.errors import InputError, abbreviate, error_context, import_extra
from keras_paf.core.skeleton import Skeleton, checked_names
from keras_paf.labels.moved_files import MovedFiles
from keras_paf.labels.types import Draft, Individual, LabelledPhoto, choose_kinds
from keras_paf.media import images

BODY_REACH = 0.3  # How far a body may reach beyond its joints, as a share of its length.


def read(path: Path, folder: Path, skeleton: Skeleton | None) -> Draft:
    """Frames of videos, embedded or in `folder`, are written out as photos until Python exits."""
    sleap_io = import_extra("sleap_io", "sleap")
    with error_context(path, Exception):  # Its errors share no narrower base.
        labels = sleap_io.load_slp(str(path.absolute()), open_videos=False)
    if not labels.skeletons:
        raise InputError("it has no skeleton")
    kinds = dict(enumerate(labels.skeletons))
    names = {number: one.node_names for number, one in kinds.items()}
    own = kinds[choose_kinds(names, {n: one.name for n, one in kinds.items()}, skeleton)[0]]
    limbs = {frozenset(limb): limb for limb in own.edge_inds if limb[0] != limb[1]}
    draft = Draft(checked_names(own.node_names), limbs=list(limbs.values()), located=True)
    draft.mirror_pairs = list(own.symmetry_inds) or None

    pictures, unlabelled = _Pictures(path, folder, labels.videos), []
    for number, frame in enumerate(labels.labeled_frames, 1):
        if not frame.user_instances and not frame.is_negative:
            unlabelled.append(frame.frame_idx)
            continue
        with draft.entry(f"{path}: frame {frame.frame_idx}"):
            photo = pictures.photo(frame.video, frame.frame_idx, number)
            _add_labels(photo, frame, own.node_names)
            draft.photos.append(photo)
    if not labels.user_labeled_frames and any(labels.instances):
        draft.notes.append(f"{path} holds only predictions; correct or accept some in SLEAP.")
    elif unlabelled:
        draft.notes.append(f"Left out, having no user's labels: frames {abbreviate(unlabelled)}")
    draft.notes += pictures.files.notes()
    return draft


def _add_labels(photo: LabelledPhoto, frame: Any, names: list[str]) -> None:
    own = [one for one in frame.user_instances if one.skeleton.node_names == names]
    photo.individuals = list(map(_individual, own))
    usual = np.median([_length(one) for one in photo.labelled] or [0])
    # Predictions that nobody has corrected are neither labels nor background.
    for guess in map(_individual, frame.unused_predictions):
        if not guess.ignored:
            # One that is shorter than the others has probably been found only in part.
            reach = max(BODY_REACH * _length(guess), (1 + BODY_REACH) * usual - _length(guess))
            low, high = guess.box.reshape(2, 2)
            photo.mark([*low - reach, *high - low + 2 * reach], len(names))


def _individual(instance: Any) -> Individual:
    xy = instance.numpy()
    return Individual.checked(np.column_stack([xy, np.full(len(xy), 2)]), len(xy))


def _length(one: Individual) -> float:
    return float(np.hypot(*one.box[2:] - one.box[:2]))


class _Pictures:
    """Only the .slp file and those of the folder are opened, whatever addresses it names."""

    def __init__(self, path: Path, folder: Path, videos: list[Any]) -> None:
        # Taken now, as sleap-io forgets them when a video is given its new place.
        self._written = {id(video): video.filename for video in videos}
        self._shapes = {id(video): video.backend_metadata.get("shape") for video in videos}
        named = (np.atleast_1d(written).tolist() for written in self._written.values())
        self.files = MovedFiles([name for names in named for name in names], folder)
        self._path, self._scratch = path.absolute(), Path(tempfile.mkdtemp(prefix="keras_paf-"))
        atexit.register(shutil.rmtree, self._scratch, ignore_errors=True)

    def photo(self, video: Any, index: int, number: int) -> LabelledPhoto:
        written = self._written[id(video)]
        length, height, width, *_ = self._shapes[id(video)] or (0, 0, 0)
        if isinstance(written, list):
            file = self.files.find(written[index])
            size = (width, height) if self._same_size(file, written[0]) else (0, 0)
        elif Path(written) == self._path:
            file, size = self._extract(video, index, number), (0, 0)
        else:
            self._open(video, written, length)
            file, size = self._extract(video, index, number), (width, height)
        return LabelledPhoto(file, number, size=size, size_was_seen=True)

    def _same_size(self, photo: Path, first: str) -> bool:
        """Of a list of photos, only the first one's size is stated."""
        with suppress(InputError):
            return images.read_header(photo)[:3] == images.read_header(self.files.find(first))[:3]
        return False

    def _open(self, video: Any, written: str, length: int) -> None:
        file = self.files.find(written)
        with error_context(written, Exception):
            if not video.is_open:
                video.replace_filename(str(file), open=False)
                video.open()
            # Decoders differ by a frame or two.
            if length and abs(len(video) - length) > 2 and self.files.is_elsewhere(written):
                raise InputError(f"it is missing, and {file} has another length")

    def _extract(self, video: Any, index: int, number: int) -> Path:
        written = self._written[id(video)]
        with error_context(written, Exception):
            if not video.is_open:
                video.open()
            pixels = video[index]
        file = self._scratch / str(number) / f"{PureWindowsPath(written).stem}_{index:06}.png"
        file.parent.mkdir()
        image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
        image.save(file, compress_level=1)
        return file
