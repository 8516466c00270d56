"""Labels of a phone's photo, which is stored 100x50 and shown 50x100."""

import io
import json

import numpy as np
import pytest
from PIL import Image

from keras_paf import InputError, labels
from keras_paf.cli import main
from keras_paf.data.example import ignore_mask
from tests.helpers import encoded

STORED_SIZE = {"width": 100, "height": 50}
MIDDLE, ENDS = [(12, 48), (30, 49)], [(12, 10), (30, 90)]


@pytest.fixture
def write(tmp_path):
    def write(*photos, orientation=6, size=STORED_SIZE, name="a"):
        """Each photo is its upright joints and the view in which they are labelled."""
        content = {"images": [], "annotations": [], "categories": [{"id": 1, "keypoints": [*"ab"]}]}
        for number, (joints, view) in enumerate(photos):
            pixels = np.zeros((100, 50), np.uint8)
            for joint, (x, y) in enumerate(joints, 1):
                pixels[y, x] = joint
            file = encoded(pixels, "PNG", orientation)
            (tmp_path / f"{name}{number}.png").write_bytes(file)
            seen = np.asarray(Image.open(io.BytesIO(file))) if view == "stored" else pixels
            xy = [np.argwhere(seen == joint)[0, ::-1].tolist() for joint in (1, 2)]
            content["images"].append({"id": number, "file_name": f"{name}{number}.png", **size})
            content["annotations"] += [
                {"image_id": number, "keypoints": [*xy[0], 2, *xy[1], 2]},
                {"image_id": number, "bbox": [xy[0][0] - 1, xy[0][1] - 1, 2, 2]},
            ]
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
        return tmp_path / f"{name}.json"

    return write


def assert_placed(read, *expected):
    for photo, joints in zip(read.photos, expected, strict=True):
        assert np.array_equal(photo.keypoints(2)[0, :, :2], joints)
        assert ignore_mask(photo).shape == (100, 50)
        assert ignore_mask(photo)[joints[0][::-1]] == 255


@pytest.mark.parametrize("size", [STORED_SIZE, {}])
@pytest.mark.parametrize("view", ["upright", "stored"])
@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_joints_that_fit_one_way_settle_their_file(write, tmp_path, orientation, view, size):
    path = write((MIDDLE, view), (ENDS, view), orientation=orientation, size=size)
    assert_placed(labels.load(path, tmp_path), MIDDLE, ENDS)


@pytest.mark.parametrize("view", ["upright", "stored"])
def test_labels_that_fit_both_ways_are_asked_about(write, tmp_path, view):
    path = write((MIDDLE, view))
    with pytest.raises(InputError, match="--labelled-on"):
        labels.load(path, tmp_path)
    assert_placed(labels.load(path, tmp_path, labelled_on=view), MIDDLE)
    command = ["records", str(path), str(tmp_path), str(tmp_path / "out"), "--labelled-on", view]
    assert main(command) == 0


def test_a_photo_that_is_upside_down_goes_by_the_answer(write, tmp_path):
    path = write((ENDS, "stored"), orientation=3, size={"width": 50, "height": 100})
    assert_placed(labels.load(path, tmp_path, labelled_on="stored"), ENDS)


def test_mixed_views_and_other_files_settle_nothing(write, tmp_path):
    write((ENDS, "upright"), (ENDS, "stored"), (MIDDLE, "stored"))
    write((ENDS, "upright"), name="b"), write((MIDDLE, "stored"), name="c")
    read = labels.load(tmp_path, tmp_path)
    assert_placed(read, ENDS, ENDS, ENDS)
    assert ["--labelled-on" in problem for problem in read.problems] == [True, True]
