import contextlib
import json

import numpy as np
import pytest
import scipy.io
from PIL import Image

from keras_paf import InputError, Skeleton, labels
from keras_paf.data.example import ignore_mask
from tests.helpers import SHARED, mutations, needs_data

EXPECTED = [[[10, 20, 2], [30.5, 25, 2], [0, 0, 0]]]
DEEPLABCUT = """scorer,s,s,s,s,s,s
bodyparts,a,a,b,b,c,c
coords,x,y,x,y,x,y
labeled-data/v/1.png,10,20,30.5,25,,
"""
YOLO = "0 0.2 0.4 0.3 0.2 0.1 0.4 2 0.305 0.5 2 0.7 0.7 0\n"


def coco(image=(), annotation=(), category=()):
    return {
        "images": [{"id": 7, "file_name": "1.png", "width": 100, "height": 50, **dict(image)}],
        "annotations": [
            {
                "image_id": 7,
                "category_id": 3,
                "keypoints": np.ravel(EXPECTED).tolist(),
                **dict(annotation),
            }
        ],
        "categories": [
            {"id": 3, "keypoints": ["a", "b", "c"], "skeleton": [[1, 2], [2, 3]], **dict(category)}
        ],
    }


@pytest.fixture
def load(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "labels").mkdir()
    Image.new("RGB", (100, 50)).save(tmp_path / "images/1.png")
    (tmp_path / "data.yaml").write_text("kpt_shape: [3, 3]\n")

    def load(name, content, **options):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return labels.load(
            tmp_path / ("data.yaml" if name.endswith("txt") else name),
            tmp_path / "images",
            **options,
        )

    return load


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", coco()),
        ("a.json", "\ufeff" + json.dumps(coco({"file_name": "C:\\mine\\1.png", "id": "7"}))),
        ("a.json", coco({"width": None}, category={"skeleton": [[0, 1], [1, 2]]})),
        ("a.csv", DEEPLABCUT),
        (
            "a.csv",
            "\ufeffMy mice\r\n\r\n"
            + DEEPLABCUT.replace(",", ";").replace("30.5", "30,5").replace("\n", "\r\n"),
        ),
        ("a.csv", DEEPLABCUT.replace(",,\n", ",NaN,NaN\n,,,\n").replace("/", "\\")),
        ("labels/1.txt", YOLO),
        ("labels/1.txt", "\ufeff\r\n" + YOLO.replace(" ", "\t")),
    ],
)
def test_all_become_one_form(load, name, content):
    found = load(name, content)
    assert np.allclose(found.photos[0].keypoints(3), EXPECTED)
    assert (len(found.skeleton.limbs), found.photos[0].size, found.problems) == (2, (100, 50), [])


def test_mpii_and_both_kinds_of_lsp(load, tmp_path):
    xy = np.arange(32.0).reshape(16, 2) + 1
    found = load(
        "a.json", [{"image": "1.png", "joints": xy.tolist(), "joints_vis": [1] * 15 + [0]}]
    )
    assert found.photos[0].keypoints(16)[0, [1, 15]].tolist() == [[2, 3, 2], [0, 0, 0]]
    joints = np.column_stack([xy[:14], np.arange(14) == 0])[..., None]
    for name, stored, flags in (
        ("im00001", joints, [2, 0]),
        ("im0001", joints.swapaxes(0, 1), [1, 2]),
    ):
        Image.new("RGB", (100, 50)).save(tmp_path / f"images/{name}.jpg")
        scipy.io.savemat(tmp_path / "joints.mat", {"joints": stored})
        assert (
            labels.load(tmp_path / "joints.mat", tmp_path)
            .photos[0]
            .keypoints(14)[0, :2, 2]
            .tolist()
            == flags
        )


def test_a_skeleton_is_matched_by_name_or_else_by_position(load):
    skeleton = Skeleton(["B", "tail", "A"], [(0, 1), (1, 2)])
    found = load("a.csv", DEEPLABCUT, skeleton=skeleton)
    assert found.photos[0].keypoints(3)[0, :, 0].tolist() == [30.5, 0, 10]
    assert "Left out, as the skeleton lacks them: c" in found.notes
    assert np.allclose(
        load("labels/1.txt", YOLO, skeleton=skeleton).photos[0].keypoints(3), EXPECTED
    )


def test_derived_limbs_join_neighbours_and_are_shown(load):
    found = load(
        "a.json",
        coco(annotation={"keypoints": [5, 5, 2, 90, 5, 2, 50, 9, 2]}, category={"skeleton": []}),
    )
    assert found.notes == ["Limbs derived from the labels: a - c, b - c"]


def test_a_resized_photo_scales_its_labels(load):
    found = load("a.json", coco({"width": 200, "height": 100}))
    assert found.photos[0].keypoints(3)[0, 0].tolist() == [4.75, 9.75, 2]
    assert "scaled" in found.notes[0]


@pytest.mark.parametrize(
    "region",
    [
        {"segmentation": [[0, 0, 9, 0, 9, 49, 0, 49]], "bbox": [0, 0, 90, 49]},
        {"segmentation": {"size": [50, 100], "counts": [0, 500, 4500]}, "iscrowd": 1},
        {"segmentation": {"size": [50, 100], "counts": "0d?d\\4"}, "iscrowd": 1},
        {"bbox": [0, 0, 9, 49]},
    ],
)
def test_ignored_by_outline_runs_or_box(load, region):
    (photo,) = load("a.json", coco(annotation={"keypoints": [0] * 9, **region})).photos
    assert (ignore_mask(photo) == 255 * (np.arange(100) < 10)).all()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", coco({"file_name": "2.png"}), r"2\.png: No such file"),
        ("a.json", coco({"width": 70}), "100x50, but the labels say 70x50"),
        (
            "a.json",
            coco(annotation={"keypoints": [1, 2], "id": 5}),
            "annotation 5: it has 2 keypoint",
        ),
        ("a.json", "{", "line 1"),
        ("a.json", {"images": []}, "'categories' is missing"),
        ("a.csv", DEEPLABCUT.replace("30.5", "x"), "line 4"),
        ("a.csv", DEEPLABCUT.replace("s,s\n", "é,é\n").encode("cp1252"), "UTF-8"),
        ("labels/1.txt", YOLO.replace("0.305", "30"), "line 1: .*fractions"),
    ],
)
def test_faults_are_named(load, name, content, message):
    with pytest.raises(InputError, match=message):
        load(name, content)


def test_one_bad_photo_is_named_and_the_rest_kept(load):
    content = coco()
    content["images"].append({"id": 8, "file_name": "lost.png"})
    content["annotations"].append({"image_id": 9})
    found = load("a.json", content)
    assert (len(found.photos), len(found.problems)) == (1, 2)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(coco())),
        ("a.csv", DEEPLABCUT),
        ("labels/1.txt", YOLO),
        ("data.yaml", "kpt_shape: [3, 3]\nflip_idx: [0, 2, 1]"),
    ],
)
def test_garbage_gives_labels_or_an_input_error(load, name, content):
    load("labels/1.txt", YOLO)
    load(name, content)
    read = 0
    for damaged in mutations(content.encode(), 300):
        with contextlib.suppress(InputError):
            found = load(name, damaged)
            assert np.isfinite(found.photos[0].keypoints(len(found.skeleton))).all()
            read += 1
    assert 0 < read < 300


@needs_data
@pytest.mark.parametrize(
    ("path", "images", "photos", "joints"),
    [
        ("mpii/test_mpii.json", "mpii", 5, 16),
        ("lspet/joints.mat", "lspet/images", 5, 14),
        ("crowdpose/test_crowdpose.json", "crowdpose", 2, 14),
        ("posetrack18/annotations/val", "posetrack18", 3, 17),
        ("yolo-salmon/data.yaml", "yolo-salmon/images/train", 3, 11),
        ("yolo-salmon/labels/val", "yolo-salmon/images/val", 3, 11),
        ("deeplabcut/sleap", "deeplabcut/sleap", 3, 3),
    ],
)
def test_real_samples(path, images, photos, joints):
    found = labels.load(SHARED / "formats" / path, SHARED / "formats" / images)
    assert (len(found.photos), len(found.skeleton), found.problems) == (photos, joints, [])


def test_a_photo_is_never_swapped_for_a_namesake(load, tmp_path):
    (tmp_path / "images/day1").mkdir()
    Image.new("RGB", (100, 50)).save(tmp_path / "images/day1/2.png")
    content = coco({"file_name": "day2/1.png"})
    content["images"].append({"id": 8, "file_name": "day1/2.png"})
    assert "day2/1.png: No such file" in load("a.json", content).problems[0]
    (tmp_path / "v").mkdir()
    with pytest.raises(InputError, match="labels the photos of v,"):
        load("a.csv", DEEPLABCUT)
