"""The lines with which `keras-paf predict` ends."""

from collections import Counter
from collections.abc import Sequence

from keras_paf.core.coco_person import has_limb_joints
from keras_paf.core.poses import Poses
from keras_paf.core.skeleton import Skeleton
from keras_paf.results import Repetition

MOST_LINES = 10


class Tally:
    """In a video, whoever stays from frame to frame counts once."""

    def __init__(self, skeleton: Skeleton) -> None:
        is_human = has_limb_joints(skeleton.names)
        self._subject = ("person", "people") if is_human else ("individual", "individuals")
        self._photos = self._in_photos = self._frames = self._most_at_once = 0
        self._identities: set[tuple[str, int]] = set()

    def add(self, poses: Poses, source: str) -> None:
        if poses.ids is None:
            self._photos, self._in_photos = self._photos + 1, self._in_photos + len(poses)
        else:
            self._frames, self._most_at_once = self._frames + 1, max(self._most_at_once, len(poses))
            self._identities.update((source, identity) for identity in poses.ids.tolist())

    def __bool__(self) -> bool:
        return bool(self._photos or self._frames)

    def __str__(self) -> str:
        parts = []
        if self._photos:
            photos = _counted(self._photos, "photo", "photos")
            parts.append(f"{_counted(self._in_photos, *self._subject)} in {photos}")
        if self._frames:
            found = _counted(self._most_at_once, *self._subject)
            if len(self._identities) > self._most_at_once:  # Some may be one who came back.
                found = f"{len(self._identities)} identities, at most {found} at once,"
            parts.append(f"{found} in {_counted(self._frames, 'frame', 'frames')}")
        return f"Found {', and '.join(parts)}."


def counted_lines(repetitions: Sequence[Repetition]) -> list[str]:
    """Whose angle was counted, and how far."""
    counts = Counter((one.id, one.name) for one in repetitions)
    lines = [
        f"identity {identity} did {_counted(count, 'repetition', 'repetitions')}, by {name}"
        for (identity, name), count in counts.most_common(MOST_LINES)
    ]
    if len(counts) > MOST_LINES:
        lines.append(f"{len(counts) - MOST_LINES} more are in the file")
    return lines or ["there are no repetitions"]


def _counted(count: int, one: str, several: str) -> str:
    return f"{count} {one if count == 1 else several}"
