"""Generated photos of arrows with COCO labels, so that the examples have no data to fetch."""

import json
from pathlib import Path

import cv2
import numpy as np

JOINTS = ["tail", "middle", "tip"]
CATEGORY = {"id": 1, "name": "arrow", "keypoints": JOINTS, "skeleton": [[1, 2], [2, 3]]}
COLOURS = [(230, 60, 60), (60, 230, 60), (60, 120, 255)]
LENGTH = 44
CELL = 64


def draw_arrow(pixels, centre, random):
    angle = random.uniform(0, 2 * np.pi)
    points = centre + np.outer([-0.5, 0, 0.5], [np.cos(angle), np.sin(angle)]) * LENGTH
    points = points.round().astype(int).tolist()
    cv2.line(pixels, points[0], points[2], (240, 240, 240), 4, cv2.LINE_AA)
    for point, colour in zip(points, COLOURS, strict=True):
        cv2.circle(pixels, point, 6, colour, -1, cv2.LINE_AA)
    return [value for point in points for value in (*point, 2)]


def write_shapes(folder, photos, columns=2, rows=2, seed=0):
    """Write photos and labels.json. Each photo's top left corner is marked as a crowd."""
    folder, random = Path(folder), np.random.default_rng(seed)
    folder.mkdir(parents=True)
    width, height = CELL * columns, CELL * rows
    images, annotations = [], []
    for number in range(photos):
        pixels = random.integers(0, 90, (height, width, 3), np.uint8)
        for cell in np.ndindex(columns, rows):
            centre = (np.array(cell) + 0.5) * CELL + random.uniform(-5, 5, 2)
            keypoints = draw_arrow(pixels, centre, random)
            annotations.append({"image_id": number, "keypoints": keypoints, "area": LENGTH**2})
        annotations.append({"image_id": number, "iscrowd": 1, "bbox": [0, 0, 10, 10]})
        images.append(
            {"id": number, "file_name": f"{number}.png", "width": width, "height": height}
        )
        cv2.imwrite(str(folder / f"{number}.png"), pixels[..., ::-1])
    content = {"images": images, "annotations": annotations, "categories": [CATEGORY]}
    (folder / "labels.json").write_text(json.dumps(content))
    return folder / "labels.json"
