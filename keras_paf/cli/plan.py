"""Which inputs there are, and where each one's outputs go."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from keras_paf.core.errors import InputError
from keras_paf.core.files import PathLike, protect_inputs
from keras_paf.media import images

VIDEO_SUFFIXES = {
    f".{name}"
    for name in "mp4 m4v mov 3gp avi mkv webm mpg mpeg mts ts wmv flv ogv mxf h264 hevc gif".split()
}
UNREADABLE_SUFFIXES = {".heic", ".heif"}  # Listed in a folder, so that each is reported.
SIGNABLE_SUFFIXES = images.SUFFIXES - {".bmp", ".ppm"}


@dataclass(frozen=True)
class Source:
    """A photo, a video or a camera's index. Its outputs are `stem` plus an ending."""

    given: Path | int
    stem: str

    @property
    def is_video(self) -> bool:
        return isinstance(self.given, int) or self.given.suffix.lower() in VIDEO_SUFFIXES


@dataclass(frozen=True)
class Outputs:
    """Files by their kind in `results.TABLES`, and folders that get files for each input."""

    tables: dict[str, Path] = field(default_factory=dict)
    draw: Path | None = None
    openpose: Path | None = None
    controlnet: Path | None = None
    show: str | None = None

    @property
    def folders(self) -> list[Path]:
        return [folder for folder in (self.draw, self.openpose, self.controlnet) if folder]

    def drawn(self, source: Source) -> Path | None:
        suffix = ".mp4" if source.is_video else Path(str(source.given)).suffix
        known = source.is_video or suffix.lower() in SIGNABLE_SUFFIXES
        name = source.stem.removesuffix(suffix) + (suffix if known else ".png")
        return self.draw and self.draw / name

    def for_frame(self, source: Source, frame: int | None) -> tuple[Path | None, Path | None]:
        """The OpenPose and ControlNet files."""
        stem = source.stem if frame is None else f"{source.stem}_{frame:012}"
        return (
            self.openpose and self.openpose / f"{stem}_keypoints.json",
            self.controlnet and self.controlnet / f"{stem}_pose.png",
        )

    def check(self, sources: Sequence[Source], also_read: Sequence[PathLike] = ()) -> None:
        """Refuse, before any work, what would lose a file or can't be done."""
        if "mot" in self.tables and not (len(sources) == 1 and sources[0].is_video):
            raise InputError("--mot takes one video, since its rows can't name a file")
        if self.show and (not self.draw or any(source.is_video for source in sources)):
            raise InputError("--show needs --draw, and is for photos only")
        for path in self.tables.values():
            if path.is_dir() or path.suffix.lower() in images.SUFFIXES | VIDEO_SUFFIXES:
                raise InputError(f"{path}: name a text file for the results")
        for folder in self.folders:
            if folder.is_file():
                raise InputError(f"{folder}: it is a file, and a folder is needed")
        read = [*also_read, *(source.given for source in sources if isinstance(source.given, Path))]
        written = [path for s in sources for path in (self.drawn(s), *self.for_frame(s, None))]
        protect_inputs(read, [*self.tables.values(), *written])
        for path in filter(None, map(self.drawn, sources)):
            if path.exists() and not _is_ours(path):
                raise InputError(
                    f"{path}: it exists, and is not an earlier drawing; choose another folder"
                )


def find_sources(inputs: Sequence[str], outputs: Outputs) -> list[Source]:
    """Expand folders. Outputs keep the files' places below the folder that holds them all."""
    found: dict[Path | int, None] = {}
    roots = []
    for text in inputs:
        path = Path(text)
        if path.is_dir():
            found |= dict.fromkeys(_in_folder(path, outputs))
            roots.append(os.path.abspath(path))  # noqa: PTH100  Links keep their own names.
        elif text.isdecimal() and not path.exists():
            found[int(text)] = None
        else:
            found[path] = None
            if path.exists():
                roots.append(os.path.abspath(path.parent))  # noqa: PTH100
    root = os.path.commonpath(roots) if roots else "."
    names = {given: _name(given, root) for given in found}
    stems = {given: os.path.splitext(name)[0] for given, name in names.items()}  # noqa: PTH122
    uses = Counter(stems.values())
    # a.jpg and a.png would both give a_keypoints.json.
    return [
        Source(given, stem if uses[stem] == 1 else names[given]) for given, stem in stems.items()
    ]


def _name(given: Path | int, root: str) -> str:
    if isinstance(given, int):
        return time.strftime(f"camera{given}_%Y%m%d_%H%M%S")  # A recording can't be made again.
    return os.path.relpath(given, root) if given.exists() else given.name


def _in_folder(folder: Path, outputs: Outputs) -> list[Path]:
    """A folder's photos and videos, but for those that an earlier run wrote to these outputs."""
    places = [place.resolve() for place in outputs.folders]
    files = [
        file
        for file in images.find(folder, images.SUFFIXES | VIDEO_SUFFIXES | UNREADABLE_SUFFIXES)
        if not (any(map(file.resolve().is_relative_to, places)) and _is_ours(file))
    ]
    if not files:
        raise InputError(f"{folder}: it holds no photos or videos")
    return files


def _is_ours(path: Path) -> bool:
    if path.suffix != ".mp4":
        return images.is_signed(path)
    from keras_paf.media import video_reader

    return video_reader.is_signed(path)
