"""Which inputs there are, and where each one's outputs go."""

import glob
import os
import re
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from keras_paf.cli.terminal import say
from keras_paf.core import suffixes
from keras_paf.core.errors import InputError, abbreviate, import_extra, require_count
from keras_paf.core.files import Parts, PathLike, in_natural_order, name_below, shared_parts, walk
from keras_paf.core.overwriting import protect_inputs, require_replaceable
from keras_paf.media import images
from keras_paf.media.images import SIGNABLE_SUFFIXES, kind_of
from keras_paf.results.writers import check_table

FRAME_NUMBER = re.compile(r"(?<=_)\d{12}(?=_[a-z]+\.[a-z]+$)")  # In a name from `for_frame`.


@dataclass(frozen=True)
class Source:
    """A photo, video, clip of photos or camera. Its outputs are `stem` plus an ending."""

    given: Path | int
    stem: str
    name: str  # Below the folder that holds all the inputs.
    photos: tuple[Path, ...] = ()  # A clip's. `given` is then their folder.

    @classmethod
    def of_clip(cls, path: Path) -> Source:
        """A video, or a folder of photos."""
        name = _absolute(path).name
        if path.is_dir():
            return cls(path, name, name, tuple(images.find(path)))
        if kind_of(path) == "photo":
            raise InputError(f"{path}: it is a photo, not a video")
        return cls(path, path.stem, name)

    @cached_property
    def kind(self) -> str:
        if self.photos:
            return "photos"
        return "camera" if isinstance(self.given, int) else kind_of(self.given)

    @property
    def is_video(self) -> bool:
        return self.kind != "photo"

    @property
    def frames(self) -> Path | int | tuple[Path, ...]:
        """What `track` takes."""
        return self.photos or self.given


@dataclass(frozen=True)
class Outputs:
    """Files by their kind in `results.TABLES`, and folders that get files for each input."""

    tables: dict[str, Path] = field(default_factory=dict)
    draw: Path | None = None
    openpose: Path | None = None
    controlnet: Path | None = None
    show: str | None = None
    overwrite: bool = False
    binary_scores: bool = False
    clean: bool = False
    style: dict[str, Any] = field(default_factory=dict)  # For `draw`.
    _listed: dict[Path, dict[str, list[Path]]] = field(default_factory=dict, init=False)

    @property
    def folders(self) -> list[Path]:
        return [folder for folder in (self.draw, self.openpose, self.controlnet) if folder]

    def drawn(self, source: Source) -> Path | None:
        if self._draws_one_file(source):
            return self.draw
        suffix = ".mp4" if source.is_video else Path(str(source.given)).suffix
        known = source.is_video or suffix.lower() in SIGNABLE_SUFFIXES
        stand_in = ".jpg" if suffix.lower() in (".heic", ".heif") else ".png"
        name = source.stem.removesuffix(suffix) + (suffix if known else stand_in)
        return self.draw and self.draw / name

    def for_frame(self, source: Source, frame: int | None) -> tuple[Path | None, Path | None]:
        """The OpenPose and ControlNet files."""
        stem = source.stem if frame is None else f"{source.stem}_{frame:012}"
        return (
            self.openpose and self.openpose / f"{stem}_keypoints.json",
            self.controlnet and self.controlnet / f"{stem}_pose.png",
        )

    def earlier_frames(self, source: Source) -> list[Path]:
        """The files for frames that a video of this name had before this run, which it replaces."""
        found = []
        for first in filter(None, self.for_frame(source, 0)):
            if first.parent not in self._listed:  # Once, since many videos may share a folder.
                self._listed[first.parent] = _by_first_frame(first.parent)
            found += self._listed[first.parent].get(first.name, [])
        return found

    def check(self, sources: Sequence[Source], also_read: Sequence[PathLike] = ()) -> None:
        """Refuse, before any work, what would lose a file or can't be done."""
        for kind in self.tables.keys() & {"mot", "deeplabcut"}:
            if not (len(sources) == 1 and sources[0].is_video):
                raise InputError(f"--{kind} takes one video, since its rows can't name a file")
        if "coco" in self.tables and any(source.is_video for source in sources):
            raise InputError("--coco takes photos; pick some from a video with `keras-paf frames`")
        if self.clean:
            import_extra("scipy")  # Now, rather than after the whole clip.
        if self.clean and self.draw and any(source.kind == "camera" for source in sources):
            raise InputError("--clean can't draw on a camera's frames; record them first")
        require_count(line_width=self.style.get("line_width"))
        if self.show and not self.draw:
            raise InputError("--show needs --draw")
        if self.show not in (None, "angles") and any(source.is_video for source in sources):
            raise InputError(f"--show {self.show} is for photos only")
        if len(sources) > 1 or not self._draws_one_file(sources[0]):
            suffixes.require_folder_name(self.draw, "a folder, or for one input a file of its kind")
        for folder in (self.openpose, self.controlnet):
            suffixes.require_folder_name(folder)
        read = [*also_read, *(source.given for source in sources if isinstance(source.given, Path))]
        read += [photo for source in sources for photo in source.photos]
        written = [self.drawn(source) for source in sources]
        for source in sources:
            if source.is_video:  # Its first frame's names stand for those of the new files.
                written += dict.fromkeys([*self.for_frame(source, 0), *self.earlier_frames(source)])
            else:
                written += self.for_frame(source, None)
        protect_inputs(read, [*self.tables.values(), *written])
        for kind, path in self.tables.items():
            check_table(path, kind, self.overwrite)
        for file in written:
            require_replaceable(file, self.overwrite, _is_ours)

    def _draws_one_file(self, source: Source) -> bool:
        """Whether --draw names the copy itself, as in one.png."""
        kinds = [".mp4"] if source.is_video else SIGNABLE_SUFFIXES
        return (
            self.draw is not None and self.draw.suffix.lower() in kinds and not self.draw.is_dir()
        )


def _by_first_frame(folder: Path) -> dict[str, list[Path]]:
    groups = defaultdict(list)
    for path in folder.glob("*_*_*"):
        groups[FRAME_NUMBER.sub("0" * 12, path.name)].append(path)
    return groups


def find_sources(inputs: Sequence[str], outputs: Outputs, as_clips: bool = False) -> list[Source]:
    """Expand folders. Outputs keep the files' places below the folder that holds them all.

    With `as_clips`, each folder's photos are a clip, and so are all those that are listed.
    """
    found: dict[Path | int, None] = {}
    roots, listed = [], set()
    for text in (match for pattern in inputs for match in _expanded(pattern)):
        path = Path(text)
        if path.is_dir():
            found |= dict.fromkeys(_in_folder(path, outputs))
            roots.append(_absolute(path))
        elif text.isdecimal() and not path.exists():
            found[int(text)] = None
        else:
            found[path] = None
            listed.add(path)
            if path.exists():
                roots.append(_absolute(path.parent))
    root = shared_parts(roots)
    sources = [Source(given, "", _name(given, root)) for given in found]
    if as_clips:
        sources = _as_clips(sources, listed, root)
    stems = [one.name if one.photos else os.path.splitext(one.name)[0] for one in sources]  # noqa: PTH122
    uses = Counter(stems)
    # a.jpg and a.png would both give a_keypoints.json.
    fuller = [f"{one.name}_clip{n}" if one.photos else one.name for n, one in enumerate(sources, 1)]
    return [
        replace(source, stem=stem if uses[stem] == 1 else other)
        for source, stem, other in zip(sources, stems, fuller, strict=True)
    ]


def _as_clips(sources: list[Source], listed: set[Path], root: Parts) -> list[Source]:
    photos = {Path(str(source.given)) for source in sources if not source.is_video}
    clips = defaultdict[Path, list[Path]](list)
    if listed := photos & listed:
        folder = Path(*shared_parts([_absolute(photo.parent) for photo in listed]))
        as_typed = {photo.parent for photo in listed}
        clips[as_typed.pop() if len(as_typed) == 1 else folder] += listed
    for photo in sorted(photos - listed):
        clips[photo.parent].append(photo)
    return [source for source in sources if source.is_video] + [
        Source(folder, "", _name(folder, root), tuple(in_natural_order(own)))
        for folder, own in clips.items()
    ]


def _expanded(text: str) -> list[str]:
    """Windows's shells leave *.jpg to the program."""
    return [text] if Path(text).exists() else sorted(glob.glob(text.replace("[", "[[]"))) or [text]  # noqa: PTH207


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100  Links keep their own names.


def _name(given: Path | int, root: Parts) -> str:
    if isinstance(given, int):
        return time.strftime(f"camera{given}_%Y%m%d_%H%M%S")  # A recording can't be made again.
    if not given.exists():
        return given.name
    return name_below(root, _absolute(given)) or _absolute(given).name or "clip"


def _in_folder(folder: Path, outputs: Outputs) -> list[Path]:
    """A folder's photos and videos, but for those that an earlier run wrote to these outputs."""
    places = [place.resolve() for place in outputs.folders]
    everything, media = walk(folder), suffixes.PHOTOS | suffixes.VIDEOS
    if others := [file.name for file in everything if file.suffix.lower() not in media]:
        say(f"{folder}: passed over {len(others)} other files: {abbreviate(others, 3)}")
    files = [
        file
        for file in everything
        if file.suffix.lower() in media
        and not (any(map(file.resolve().is_relative_to, places)) and _is_ours(file))
    ]
    if not files:
        raise InputError(f"{folder}: it holds no photos or videos")
    return files


def _is_ours(path: Path) -> bool:
    if path.suffix.lower() != ".mp4":
        return images.is_signed(path)
    from keras_paf.media import video_reader

    return video_reader.is_signed(path)
