"""Label Studio's JSON export. Its coordinates are percentages of the photo's sides."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from keras_paf.core import suffixes
from keras_paf.core.errors import MALFORMED, InputError, abbreviate
from keras_paf.core.skeleton import checked_names
from keras_paf.labels.types import Draft, Individual, LabelledPhoto, box_region

UPLOAD_PREFIX = re.compile(r"(?<=/)[0-9a-f]{8}-(?=[^/]*$)")
POINTS, BOXES = ("keypointlabels", "keypoint"), ("rectanglelabels", "rectangle")
NAMELESS_REACH = 0.03  # Of the photo's long side: what is ignored around a point with no label.


def is_export(content: list[Any]) -> bool:
    return any(
        isinstance(task, dict) and {"data", "annotations"} <= task.keys() for task in content
    )


def read(path: Path, tasks: list[Any], folder: Path) -> Draft:
    joints: list[str | None] = []
    for task in tasks:
        with suppress(*MALFORMED):  # That task is named below.
            joints += map(_joint, _points(_results(task)))
    if not any(joints):
        raise InputError("no annotation has a labelled keypoint, and predictions are not labels")
    draft = Draft(checked_names(dict.fromkeys(filter(None, joints))))
    noted = defaultdict[str, list[str]](list)
    for number, task in enumerate(tasks, 1):
        with draft.entry(f"{path}: task {task.get('id', number)}"):
            results = _results(task)
            points = _points(results)
            name = _photo_name(task, points, folder)
            if not any(map(_joint, points)):
                noted["Left out, having no keypoints"].append(name)
                continue
            size = int(points[0]["original_width"]), int(points[0]["original_height"])
            photo = LabelledPhoto(Path(name), number, size=size, size_was_seen=True)
            _add_labels(photo, results, draft.names)
            draft.photos.append(photo)
            if not all(map(_joint, points)):
                noted["Points with no label are ignored"].append(name)
            annotations = _annotations(task)
            if len(annotations) > 1 and not annotations[0].get("ground_truth"):
                noted["No annotation is the ground truth, so the first is read"].append(name)
    draft.notes += [f"{note}: {abbreviate(names)}" for note, names in noted.items()]
    return draft


def _annotations(task: Any) -> list[Any]:
    """The ground truth comes first, and any without points last."""
    done = [one for one in task["annotations"] if not one.get("was_cancelled")]
    return sorted(done, key=lambda one: (not one.get("ground_truth"), not _points(one["result"])))


def _results(task: Any) -> list[Any]:
    annotations = _annotations(task)
    return annotations[0]["result"] if annotations else []


def _points(results: list[Any]) -> list[Any]:
    return [one for one in results if one["type"] in POINTS]


def _joint(point: Any) -> str | None:
    return next(iter(point["value"].get("keypointlabels") or []), None)


def _add_labels(photo: LabelledPhoto, results: list[Any], names: tuple[str, ...]) -> None:
    """A box's points, nested or related, are an individual. So are all those that have no box."""
    boxes = {one.get("id", n): one for n, one in enumerate(results) if one["type"] in BOXES}
    links = [(one["from_id"], one["to_id"]) for one in results if one["type"] == "relation"]
    box_of = {a: b for link in links for a, b in (link, link[::-1]) if b in boxes}
    groups = defaultdict[object, np.ndarray](lambda: np.zeros((len(names), 3)))
    nameless = []
    for point in _points(results):
        x, y = _in_pixels(point, photo.size, "x", "y")
        box = point["parentID"] if point.get("parentID") in boxes else box_of.get(point.get("id"))
        if np.isnan(x + y):  # SLEAP exports a missing joint so.
            continue
        if (joint := _joint(point)) is None:
            nameless.append((x, y))
        elif groups[box][names.index(joint), 2]:
            raise InputError("a joint is there twice; group each individual's under a box")
        else:
            groups[box][names.index(joint)] = x, y, 2
    photo.individuals = [Individual.checked(keypoints, len(names)) for keypoints in groups.values()]
    for box in (box for key, box in boxes.items() if key not in groups):
        photo.mark(_in_pixels(box, photo.size, "x", "y", "width", "height"), len(names))
    reach = NAMELESS_REACH * max(photo.size)
    photo.regions += [box_region([x - reach, y - reach, x + reach, y + reach]) for x, y in nameless]


def _in_pixels(result: Any, size: tuple[int, int], *keys: str) -> list[float]:
    percent = np.array([result["value"][key] for key in keys], float).reshape(-1, 2)
    return (percent * size / 100).ravel().tolist()


def _photo_name(task: Any, points: list[Any], folder: Path) -> str:
    """A task names an address or an upload, among other columns. Nothing is fetched."""
    texts = {key: _path_in(one) for key, one in task["data"].items() if isinstance(one, str)}
    photos = {key: one for key, one in texts.items() if Path(one).suffix.lower() in suffixes.PHOTOS}
    columns = photos or texts
    if len(set(columns.values())) > 1:  # The column usually has its image tag's name.
        tags = {point.get("to_name") for point in points}
        if len(tags) != 1 or not tags <= columns.keys():
            raise InputError(f"it is unclear which column has its photo: {abbreviate([*columns])}")
        columns = {tag: columns[tag] for tag in tags}
    name = next(iter(columns.values()), None) or _path_in(task["meta"]["video"]["filename"])
    return name if (folder / Path(name).name).exists() else UPLOAD_PREFIX.sub("", name)


def _path_in(address: str) -> str:
    """Local storage gives the path as the query. Any other query is a signature."""
    return unquote(address.rpartition("?d=")[2].partition("?")[0])
