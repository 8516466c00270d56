import json

import pytest
from PIL import Image

from keras_paf import InputError, labels
from keras_paf.data.example import ignore_mask
from tests.helpers import encoded


def point(name, x, **more):
    value = {"x": x, "y": 50, "keypointlabels": [name] if name else []}
    size = {"original_width": 200, "original_height": 100}
    return {"type": "keypointlabels", "to_name": "img", "value": value, **size, **more}


def bird(x):
    return [point("beak", x), point("tail", x + 10)]


def box(name):
    value = {"x": 0, "y": 0, "width": 9, "height": 9}
    return {"id": name, "type": "rectanglelabels", "value": value}


@pytest.fixture
def load(tmp_path):
    def load(*annotations, data=None):
        task = {
            "data": data or {"img": "/data/upload/1/0a1b2c3d-a b.png"},
            "annotations": [{"result": one} if type(one) is list else one for one in annotations],
        }
        (tmp_path / "a.json").write_text(json.dumps([task]))
        return labels.load(tmp_path / "a.json", tmp_path).photos[0]

    Image.new("RGB", (200, 100)).save(tmp_path / "a b.png")
    return load


def test_points_are_grouped_by_their_boxes(load):
    assert load(bird(10)).keypoints(2).tolist() == [[[20, 50, 2], [40, 50, 2]]]
    relation = {"type": "relation", "from_id": "a", "to_id": "t"}
    points = point("beak", 10, parentID="a"), point("tail", 20, id="t"), point("beak", 70)
    photo = load([box("a"), box("b"), *points, relation])
    assert (photo.keypoints(2)[..., 0].tolist(), len(photo.regions)) == ([[20, 40], [140, 0]], 1)
    with pytest.raises(InputError, match="a joint is there twice"):
        load([*bird(10), point("beak", 70)])


@pytest.mark.parametrize(
    "annotations",
    [
        [bird(10), {"result": bird(50), "ground_truth": True}],
        [{"result": bird(10), "was_cancelled": True}, bird(50)],
        [[], bird(50)],
        [bird(50), bird(10)],
    ],
)
def test_the_ground_truth_is_read_or_else_the_first_with_points(load, annotations):
    assert load(*annotations).keypoints(2)[0, 0, 0] == 100


@pytest.mark.parametrize(
    "data",
    [
        {"cage": "B7", "weight": 20, "image": "a b.png"},
        {"depth": "other.png", "img": "a b.png"},
        {"img": "https://bucket.example/x/a%20b.png?X-Amz-Signature=a/b.jpg"},
        {"img": "/data/local-files/?d=birds%5Ca%20b.png"},
        {"img": "s3://bucket/a b.png"},
    ],
)
def test_the_photo_is_found_among_the_columns(load, data):
    assert load(bird(10), data=data).path.name == "a b.png"


def test_two_columns_of_photos_are_not_guessed_between(load):
    with pytest.raises(InputError, match="which column has its photo: left, right"):
        load(bird(10), data={"left": "a b.png", "right": "c.png"})


def test_a_point_with_no_label_is_ignored(load):
    photo = load([point(None, 80), *bird(10)])
    assert photo.keypoints(2)[..., 0].tolist() == [[20, 40]]
    assert ignore_mask(photo)[50, [20, 160]].tolist() == [0, 255]


def test_a_malformed_task_leaves_the_others(tmp_path, load):
    results = [{"value": {}}], bird(10)
    tasks = [{"data": {"img": "a b.png"}, "annotations": [{"result": one}]} for one in results]
    (tmp_path / "a.json").write_text(json.dumps(tasks))
    read = labels.load(tmp_path / "a.json", tmp_path)
    assert (len(read.photos), read.problems) == (
        1,
        [f"{tmp_path}/a.json: task 1: 'type' is missing"],
    )


def test_a_file_with_no_labelled_point_says_so(load):
    with pytest.raises(InputError, match="no annotation has a labelled keypoint"):
        load([box("a")])


def test_its_size_is_the_one_that_was_shown(load, tmp_path):
    (tmp_path / "a b.png").write_bytes(encoded(Image.new("RGB", (100, 200)), "PNG", 6))
    assert load(bird(10)).keypoints(2)[0, 0].tolist() == [49, 20, 2]
