import json
from pathlib import Path

import numpy as np
import pandas
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import keras_paf
from keras_paf import InputError, Poses, Skeleton, metrics, skeletons
from keras_paf.cli import main
from keras_paf.labels import LabelledPhoto, Labels
from keras_paf.labels.types import Individual
from keras_paf.media import images
from tests.helpers import SHARED, needs_data, people_at

BODY = Skeleton(["left_shoulder", "right_hip", "knee"], [(0, 1), (1, 2)])
TRUTH = np.array([[0, 0, 2], [30, 40, 2], [30, 100, 2]])  # Torso 50, thigh 60, box side 100.
ASIDE = np.array([500, 0, 0])


def labelled(skeleton, *people, head_size=np.nan):
    individuals = [Individual.checked(one, len(skeleton), head_size=head_size) for one in people]
    return Labels(skeleton, [LabelledPhoto(Path("a.jpg"), 1, individuals)])


def test_a_worked_example():
    found = Poses([TRUTH * [1, 1, 0.4] + [[0, 0, 0], [11, 0, 0], [27, 0, 0]]], [1], BODY)
    # The second person is missed, which halves every score.
    scores = metrics.score(labelled(BODY, TRUTH, TRUTH + ASIDE, head_size=60), [found])
    assert scores["PCK"] == pytest.approx(2 / 6)  # Within 20 pixels.
    assert scores["PDJ"] == pytest.approx(1 / 6)  # Within 10.
    assert scores["PCKh"] == pytest.approx(3 / 6)  # Within 30.
    assert scores["PCP"] == pytest.approx(2 / 4)  # Within 25 and 30.
    assert scores["PCKh_AUC"] == pytest.approx((51 + 32 + 6) / 51 / 6)  # In steps of 0.6 pixels.
    assert scores["joints"]["knee"] == {
        "labelled": 2,
        "PCK": 0,
        "PCKh": 0.5,
        "PDJ": 0,
        "MPII_AP": 0.5,
        "found": 0.5,
        **dict.fromkeys(["mean_error_px", "median_error_px", "rms_error_px"], 27),
    }
    pixels = [scores[f"{kind}_error_px"] for kind in ("mean", "median", "rms")]
    assert pixels == pytest.approx([38 / 3, 11, np.sqrt(850 / 3)])
    assert "default OKS sigma of 0.07" in scores["notes"][0]


def test_a_stranger_far_away_is_a_miss_and_no_error():
    found = Poses([TRUTH * [1, 1, 0.4] + [[x, 0, 0]] for x in (3, 900)], [1, 1], BODY)
    scores = metrics.score(labelled(BODY, TRUTH, TRUTH + ASIDE), [found])
    assert [scores[name] for name in ("missed", "extra", "found", "mean_error_px")] == [
        1,
        1,
        0.5,
        3,
    ]


def test_points_too_small_for_oks_go_to_the_nearest():
    points = [[[x, 0, 2], [0, 0, 0], [0, 0, 0]] for x in (100, 300)]
    labels = labelled(BODY, *points)
    labels.photos[0].size = (640, 480)
    found = Poses(np.array(points[::-1]) * [1, 1, 0.4] + [0, 5, 0], [1, 1], BODY)
    assert metrics.score(labels, [found])["mean_error_px"] == 5


def test_the_command_gives_pixels_and_only_the_scores_that_are_supported(
    people, photo, tmp_path, capsys
):
    truth = keras_paf.predict(photo).keypoints[:2, 5:8] + np.float32([3, 4, 0])
    annotations = [{"image_id": 1, "keypoints": one.ravel().tolist()} for one in truth]
    content = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "annotations": annotations,
        "categories": [{"id": 1, "keypoints": people.skeleton.names[5:8]}],
    }
    (tmp_path / "a.json").write_text(json.dumps(content))
    images.write(tmp_path / "a.png", photo)
    flags = f"--csv {tmp_path}/a.csv --json {tmp_path}/b.json --worst {tmp_path}/worst"
    assert main(f"evaluate {tmp_path}/a.json {tmp_path} {flags}".split()) == 0
    printed = dict(line.split() for line in capsys.readouterr().out.split("\n\n")[0].splitlines())
    assert (printed["found"], printed["mean_error_px"]) == ("100.0%", "5.0")
    assert not {"AP", "AR_large", "PCKh"} & printed.keys()
    assert json.loads((tmp_path / "b.json").read_text())["AP"] is not None
    (row,) = pandas.read_csv(tmp_path / "a.csv").to_dict("records")
    assert [row[name] for name in ("labelled", "missed", "extra", "left_elbow_px")] == [2, 0, 1, 5]
    footer = images.read(tmp_path / "worst/01_a.jpg").pixels[len(photo) :]
    assert np.ptp(footer) > 150


def test_mpii_map_counts_a_duplicate_as_false():
    people = [TRUTH * [1, 1, 0.45], TRUTH * [1, 1, 0.4], TRUTH * [1, 1, 0.35] + [500, 0, 0]]
    scores = metrics.score(
        labelled(BODY, TRUTH, TRUTH + ASIDE, head_size=20), [Poses(people, [1] * 3, BODY)]
    )
    assert scores["MPII_mAP"] == pytest.approx((1 + 2 / 3) / 2)  # Right, false, right.


def test_perfect_empty_and_crowded():
    hive = people_at([[100 * n, 0] for n in range(30)], BODY)
    labels = labelled(BODY, *hive.keypoints)
    assert [metrics.score(labels, [found])["AR"] for found in (hive, hive[:0])] == [1, 0]
    assert metrics.score(labels, [hive])["PCKh"] is None
    assert metrics.score(labelled(BODY), [hive])["AP"] is None


def test_an_openpose_model_is_scored_by_name(people):
    labels = labelled(skeletons.COCO, *np.ceil(people.keypoints))
    assert metrics.score(labels, [people.to_skeleton(skeletons.OPENPOSE)])["AP"] == pytest.approx(1)


def test_a_model_with_other_joints_is_refused(arrow_labels):
    with pytest.raises(InputError, match="none of the labels' joints"):
        keras_paf.evaluate(arrow_labels)


@needs_data
@pytest.mark.slow
def test_ap_on_real_photos_and_by_plain_pycocotools(tmp_path):
    path = SHARED / "coco/val.json"
    scores = keras_paf.evaluate(
        path, SHARED / "coco/images", results=tmp_path / "r.json", worst=tmp_path / "worst"
    )
    truth = COCO(path)
    scorer = COCOeval(
        truth, truth.loadRes(json.loads((tmp_path / "r.json").read_text())), "keypoints"
    )
    scorer.evaluate(), scorer.accumulate(), scorer.summarize()
    assert list(scores.values())[:10] == pytest.approx(scorer.stats.tolist(), abs=1e-6)
    assert scores["AP"] > 0.48
    assert len(list((tmp_path / "worst").iterdir())) == 20


def test_track_scores_by_hand(tmp_path):
    walker = people_at([100, 100], BODY)
    left, top, right, bottom = walker.boxes[0]
    rows = [
        f"{frame},9,{left + 1},{top + 1},{right - left},{bottom - top},1" for frame in range(1, 6)
    ]
    (tmp_path / "gt.txt").write_text("\ufeff" + "\r\n".join([*rows, "", "1,3,0,0,5,5,0"]))
    tracked = [
        walker.replace(frame=frame, ids=[identity]) for frame, identity in enumerate([1, 1, 1, 2])
    ]
    scores = metrics.track_scores(metrics.read_mot(tmp_path / "gt.txt"), tracked)
    # One switch and one miss in 5 boxes; 3 boxes of the best identity, of 5 true and 4 found.
    assert "runs to frame 5, and the video to 4" in scores.pop("notes")[0]
    assert scores == pytest.approx({"MOTA": 3 / 5, "IDF1": 6 / 9, "identity_switches": 1})
    (tmp_path / "gt.txt").write_text("1,2,3")
    with pytest.raises(InputError, match=r"gt\.txt: line 1"):
        metrics.read_mot(tmp_path / "gt.txt")


@pytest.mark.parametrize(
    "row",
    [
        "1;1;100,5;200,25;30,5;80;1;-1;-1;-1",
        '1,1,"100,5","200,25","30,5",80',
        "1 1 100,5 200,25 30,5 80",
    ],
)
def test_decimal_commas_in_track_labels(tmp_path, row):
    (tmp_path / "gt.txt").write_text(row)
    assert metrics.read_mot(tmp_path / "gt.txt") == {1: {1: [100.5, 200.25, 30.5, 80]}}
    (tmp_path / "gt.txt").write_text("1,1,100,5,200,25,30,5,80,1,-1,-1,-1")
    with pytest.raises(InputError, match="decimal"):
        metrics.read_mot(tmp_path / "gt.txt")


@pytest.mark.parametrize(("kind", "mota"), [(7, 1), (3, 0)])
def test_finding_a_distractor_is_no_false_positive(tmp_path, kind, mota):
    both = people_at([[100, 100], [300, 100]], BODY).replace(frame=0, ids=[1, 2])
    first, second = (",".join(map(str, [*box[:2], *box[2:] - box[:2]])) for box in both.boxes)
    (tmp_path / "gt.txt").write_text(f"1,1,{first},1,1,1\n1,2,{second},0,{kind},1")
    assert metrics.track_scores(metrics.read_mot(tmp_path / "gt.txt"), [both])["MOTA"] == mota


def test_pckh_on_mpii_leaves_out_the_pelvis_and_thorax():
    truth = people_at([100, 100], skeletons.MPII)
    found = truth.keypoints.copy()
    found[0, 6:8, 0] += 500
    scores = metrics.score(
        labelled(skeletons.MPII, *truth.keypoints, head_size=20), [truth.replace(keypoints=found)]
    )
    assert (scores["PCKh"], scores["PCK"], scores["joints"]["pelvis"]["PCKh"]) == (1, 14 / 16, 0)
