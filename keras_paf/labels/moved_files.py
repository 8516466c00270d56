"""Finding videos and photos that were named on another machine, each by the end of its path."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePath, PureWindowsPath

from keras_paf.core.errors import InputError, abbreviate
from keras_paf.core.files import walk


class MovedFiles:
    """A file that is missing never takes the place of another of its name.

    Args:
        written: Every path that the labels name.
        folder: Where they are now, at any depth.
    """

    def __init__(self, written: Iterable[str], folder: Path) -> None:
        self._folder, self._found = folder.resolve(), dict[str, Path]()
        # By file name. A Windows path splits at either slash.
        self._written, self._files = defaultdict[str, set[PurePath]](set), defaultdict(list)
        for path in map(PureWindowsPath, written):
            self._written[path.name].add(path)
        for file in walk(self._folder):
            self._files[file.name].append(file)

    def find(self, written: str) -> Path:
        if written not in self._found:
            self._found[written] = self._search(written)
        return self._found[written]

    def is_elsewhere(self, written: str) -> bool:
        """Whether it was found in a subfolder that its own path does not end with."""
        file = self.find(written)
        return _overlap(PureWindowsPath(written), file) < len(file.relative_to(self._folder).parts)

    def notes(self) -> list[str]:
        moved = [f"{old} as {new}" for old, new in self._found.items() if self.is_elsewhere(old)]
        return [f"Found in another folder: {abbreviate(moved)}"] if moved else []

    def _search(self, written: str) -> Path:
        path = PureWindowsPath(written)
        overlaps = {file: _overlap(path, file) for file in self._files[path.name]}
        most = max(overlaps.values(), default=0)
        files = [file for file, overlap in overlaps.items() if overlap == most]
        if not files:
            raise InputError(f"{written}: it is missing from {self._folder}")
        if len(files) > 1:
            raise InputError(f"{written}: it could be any of {abbreviate(files)}")
        (file,) = files
        is_taken = any(_overlap(other, file) >= most for other in self._written[path.name] - {path})
        if is_taken or self._is_its_sibling(path, file, most):
            raise InputError(f"{written}: it is missing, and {file} seems to be another's")
        return file

    def _is_its_sibling(self, path: PurePath, file: Path, overlap: int) -> bool:
        """Whether the paths part at folders of one series, such as day1 and day2."""
        if overlap >= min(len(path.parts), len(file.relative_to(self._folder).parts)):
            return False
        was, now = path.parts[-overlap - 1], file.parents[overlap - 1]
        is_alike = re.sub(r"\d+", "", was) == re.sub(r"\d+", "", now.name)
        return is_alike or (now.parent / was).is_dir()


def _overlap(a: PurePath, b: PurePath) -> int:
    """How many parts two paths have in common at their ends."""
    pairs = list(zip(reversed(a.parts), reversed(b.parts), strict=False))
    return next((at for at, (one, other) in enumerate(pairs) if one != other), len(pairs))
