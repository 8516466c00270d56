"""Whatever could not be read is never taught as background, and whatever is left out is named."""

import json
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from PIL import Image

from keras_paf import InputError, Skeleton, data, labels, skeletons
from keras_paf.labels import wholebody
from tests.helpers import tiny_network

BIRD = Skeleton(["beak", "back", "tail"], [(0, 1), (1, 2)])
POINTS = [10, 20, 2, 40, 25, 2, 70, 30, 2]
LINE = "0 .4 .4 .7 .3 .1 .3 2 .4 .4 2 .7 .45 2\n"
SHAPE = "kpt_shape: [3, 3]\n"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(files):
    """Write text, JSON, or for None a photo."""
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            Image.new("RGB", (96, 64)).save(name, "PNG")
        else:
            Path(name).write_text(content if isinstance(content, str) else json.dumps(content))


def table(photo, **joints):
    columns = [
        (name, axis, value)
        for name, xy in joints.items()
        for axis, value in zip(["x", "y", "likelihood"], xy, strict=False)
    ]
    heads = "bodyparts", "coords", photo
    return "".join(
        f"{head},{','.join(map(str, row))}\n"
        for head, row in zip(heads, zip(*columns, strict=True), strict=True)
    )


def project(second):
    files = {"p/config.yaml": "scorer: me\nskeleton: [[beak, back]]"}
    for name, joints in {"a": {"beak": (10, 20), "back": (40, 25)}, "b": second}.items():
        photo = f"labeled-data/{name}/0.png"
        files |= {
            f"p/{photo}": None,
            f"p/labeled-data/{name}/CollectedData_me.csv": table(photo, **joints),
        }
    make(files)


def coco(categories, *annotations):
    make(
        {
            "a.png": None,
            "a.json": {
                "images": [{"id": 1, "file_name": "a.png"}],
                "categories": [
                    {"id": n, "name": f"kind{n}", "keypoints": one}
                    for n, one in enumerate(categories, 1)
                ],
                "annotations": [{"image_id": 1, "category_id": 1, **one} for one in annotations],
            },
        }
    )


def xs(found):
    return [photo.keypoints(len(found.skeleton))[..., 0].round().tolist() for photo in found.photos]


@pytest.mark.parametrize("given", ["p", "p/config.yaml"])
def test_a_trained_project_with_columns_in_any_order(given):
    project({"back": (42, 25, 0.9), "beak": (12, 20, 1)})
    make(
        {
            "p/training-datasets/CollectedData_me.csv": table(
                "labeled-data/a/0.png", beak=(1, 2), back=(3, 4)
            )
        }
    )
    make({"p/labeled-data/a/._CollectedData_me.csv": "\0\5"})
    Path("p/labeled-data/b/CollectedData_me.csv").rename("p/labeled-data/b/CollectedData_me.CSV")
    found = labels.load(given, "p")
    assert (xs(found), found.problems) == ([[[10, 40]], [[12, 42]]], [])


def test_a_joint_that_one_folder_lacks_is_masked_there():
    project({"beak": (12, 20), "back": (42, 25), "foot": (45, 50)})
    found = labels.load("p", "p")
    assert "Masked in the photos of p/labeled-data/a" in found.notes[0]
    batches = data.load(
        data.write_records(found, "records"), tiny_network(found.skeleton), augment=False
    )
    _, _, (weights, *_) = next(batches.as_numpy_iterator())
    assert weights.any((1, 2)).tolist() == [[True, True, False], [True, True, True]]


def test_a_folder_with_only_hdf5_is_named():
    project({"beak": (12, 20), "back": (42, 25)})
    make({"p/labeled-data/c/CollectedData_me.h5": "", "p/labeled-data/a/CollectedData_me.h5": ""})
    (problem,) = labels.load("p", "p").problems
    assert "c/CollectedData_me.h5" in problem


@pytest.mark.parametrize(("beak", "cause"), [((1920, 1005), "resized"), ((0.2, 0.4), "fractions")])
def test_joints_off_the_photo_name_the_likely_cause(beak, cause):
    make({"a.png": None, "a.csv": table("a.png", beak=beak, back=beak[::-1])})
    with pytest.raises(InputError, match=cause):
        labels.load("a.csv", ".")


def test_unnamed_keypoints_are_numbered_or_named_by_the_skeleton():
    coco([[]], {"keypoints": POINTS})
    assert labels.load("a.json", ".").skeleton.names == ("joint_0", "joint_1", "joint_2")
    assert xs(labels.load("a.json", ".", BIRD)) == [[[10, 40, 70]]]


@pytest.mark.parametrize("categories", [[[*BIRD.names, "foot"]], [BIRD.names, ["front", "rear"]]])
def test_a_skeleton_picks_the_joints_or_the_category(categories):
    worms = [{"category_id": 2, "keypoints": POINTS[:6]}] * (len(categories) - 1)
    coco(categories, {"keypoints": POINTS}, *worms)
    with pytest.raises(InputError, match="--skeleton"):
        labels.load("a.json", ".")
    assert xs(labels.load("a.json", ".", BIRD)) == [[[10, 40, 70]]]


def test_categories_with_the_same_joints_in_another_order_are_one_kind():
    coco(
        [BIRD.names, BIRD.names[::-1]],
        {"keypoints": POINTS},
        {"category_id": 2, "keypoints": POINTS},
    )
    assert xs(labels.load("a.json", ".")) == [[[10, 40, 70], [70, 40, 10]]]


def test_keypoints_of_an_unlisted_category_are_never_background():
    coco([BIRD.names], {"keypoints": POINTS}, {"category_id": 7, "keypoints": POINTS})
    with pytest.raises(InputError, match="no category with id 7"):
        labels.load("a.json", ".")


def test_whole_body_points_are_named_or_used():
    coco(
        [skeletons.COCO.names],
        {"keypoints": [9, 9, 2] * 17, "foot_kpts": POINTS * 2, "foot_valid": True},
    )
    assert wholebody.NOTE in labels.load("a.json", ".").notes
    assert xs(labels.load("a.json", ".", Skeleton(["nose", "left_heel"], [(0, 1)]))) == [[[9, 70]]]
    unusual = Skeleton([f"p{n}" for n in range(133)], [(0, n) for n in range(1, 133)])
    assert xs(labels.load("a.json", ".", unusual))[0][0][16:20] == [9, 10, 40, 70]


def test_yolo_classes_with_their_own_joints():
    names = "names: [bird, worm]\nkpt_names: {0: [beak, back, tail], 1: [front, rear, unused]}"
    make({"data.yaml": SHAPE + names, "images/a.png": None, "labels/a.txt": LINE + "1" + LINE[1:]})
    with pytest.raises(InputError, match="bird, worm have different joints"):
        labels.load("data.yaml", "images")
    found = labels.load("data.yaml", "images", BIRD)
    assert (xs(found), found.notes) == ([[[10, 38, 67]]], ["Other classes are background: worm"])


def test_the_yamls_list_decides_the_split():
    make(
        {f"images/{name}.png": None for name in "abc"}
        | {f"labels/{name}.txt": LINE for name in "ab"}
    )
    make(
        {
            "data.yaml": SHAPE + "train: train.txt\nval: val.txt",
            "train.txt": "./images/a.png",
            "val.txt": "/home/me/images/b.png",
        }
    )
    for split, name in ((None, "a.png"), ("val", "b.png")):
        found = labels.load("data.yaml", "images", split=split)
        assert ([photo.path.name for photo in found.photos], found.problems) == ([name], [])
    make({"train.txt": ""})
    with pytest.raises(InputError, match=r"train\.txt: it lists no photo"):
        labels.load("data.yaml", "images")


@pytest.mark.parametrize("config", ["", "train: ../train/images\nval: ../valid/images"])
@pytest.mark.parametrize("arguments", [("train", "train/images"), (".", ".")])
def test_a_roboflow_export(arguments, config):
    make(
        {
            "data.yaml": SHAPE + "node_names: [beak, back, tail]\n" + config,
            "README.export.txt": "Notes",
        }
    )
    for split in ("train", "valid"):
        make({f"{split}/images/a.png": None, f"{split}/labels/a.txt": LINE})
    found = labels.load(*arguments)
    assert ([str(photo.path) for photo in found.photos], found.problems) == (
        ["train/images/a.png"],
        [],
    )
    assert found.skeleton.names == BIRD.names


def test_label_files_are_found_in_any_case_and_unicode_form():
    decomposed = unicodedata.normalize("NFD", "é")
    make(
        {"data.yaml": SHAPE, "images/A.PNG": None, "images/é.png": None, "images/nobody.png": None}
    )
    make({"labels/a.TXT": LINE, f"labels/{decomposed}.txt": LINE, "labels/._a.txt": "\0"})
    found = labels.load("data.yaml", "images")
    assert ([len(photo.individuals) for photo in found.photos], found.problems) == ([1, 0, 1], [])
    make({"labels/nobody (1).txt": LINE})
    found = labels.load("data.yaml", "images")
    assert ([len(photo.individuals) for photo in found.photos], len(found.problems)) == ([1, 1], 2)


def test_other_formats_get_the_list_of_those_that_are_read():
    make({"labelme.json": {"shapes": []}, "cpm.json": [{"img_paths": "a.png"}], "a.xml": "<a/>"})
    scipy.io.savemat("release.mat", {"RELEASE": np.ones(1)})
    for name in ("labelme.json", "cpm.json", "a.xml", "release.mat"):
        with pytest.raises(InputError, match=f"{name}: .*Those are COCO"):
            labels.load(name, ".")
