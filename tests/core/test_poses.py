import numpy as np
import pytest

import keras_paf
from keras_paf import InputError, Poses, Skeleton, skeletons

SKELETON = Skeleton(["a", "b", "c"], [(0, 1), (1, 2)])
ONE = Poses([[[40, 50, 0.9], [80, 70, 0.5], [0, 0, 0]]], [0.7], SKELETON)


def test_a_missing_joint_pulls_nothing_to_the_origin():
    assert ONE.boxes.tolist() == [[40, 50, 80, 70]]
    picture = keras_paf.draw(np.zeros((100, 100, 3), np.uint8), ONE)
    assert picture[60, 60].any()
    assert not picture[:40].any()


def test_indexing():
    assert ONE[0]["b"].tolist() == [80, 70, 0.5]
    assert [len(ONE[ONE.scores > least]) for least in (0.5, 0.8)] == [1, 0]
    with pytest.raises(InputError, match="no joint 'z'"):
        ONE[0]["z"]


def test_nobody_keeps_its_shapes():
    nobody = Poses([], [], SKELETON)
    assert (nobody.keypoints.shape, nobody.boxes.shape, list(nobody)) == ((0, 3, 3), (0, 4), [])


def test_the_neck_needs_both_shoulders(people):
    pose = people.to_skeleton(skeletons.OPENPOSE)[0]
    assert np.allclose(pose["neck"][:2], (pose["left_shoulder"] + pose["right_shoulder"])[:2] / 2)
    keypoints = people.keypoints.copy()
    keypoints[0, 5, 2] = 0
    assert people.replace(keypoints=keypoints).to_skeleton(skeletons.OPENPOSE)[0]["neck"][2] == 0


def test_supervision():
    points = ONE.to_supervision()
    assert points.xy.tolist() == [[[40, 50], [80, 70], [0, 0]]]
    assert len(ONE[[0, 0]].to_supervision().with_nms()) == 1
    assert len(Poses([], [], SKELETON).to_supervision()) == 0


def test_lines_scale_with_the_photo_and_leave_it_alone():
    inked = []
    for zoom in (5, 20):
        blank = np.zeros((100 * zoom, 100 * zoom, 3), np.uint8)
        picture = keras_paf.draw(blank, ONE.replace(keypoints=ONE.keypoints * [zoom, zoom, 1]))
        inked.append((picture.max(2) > 128).mean())
        assert not blank.any()
    assert inked[1] == pytest.approx(inked[0], rel=0.4)


@pytest.mark.parametrize("show", ["heatmaps", "pafs"])
def test_maps_glow_on_the_people(photo, people, show):
    picture = keras_paf.draw(0 * photo, maps=keras_paf.Predictor().maps(photo), show=show)
    x, y = people[0]["left_shoulder"][:2].round().astype(int)
    assert picture[y, x].max() > 80 > picture[5, 5].max()


def test_one_person_a_width_and_a_threshold():
    def ink(poses, **options):
        return (
            keras_paf.draw(np.zeros((100, 100, 3), np.uint8), poses, **options).max(2) > 128
        ).sum()

    assert ink(ONE[0]) == ink(ONE) < ink(ONE, line_width=5) / 3
    assert 0 < ink(ONE, min_joint_score=0.6) < ink(ONE) / 5
    assert keras_paf.results.to_dict(ONE[0]) == keras_paf.results.to_dict(ONE)
    assert "<td>0.70</td><td>2 of 3</td><td>40</td>" in ONE._repr_html_()


def test_no_limb_cages_the_face_and_sides_differ_in_video():
    keypoints = np.zeros((1, 17, 3))
    keypoints[0, [0, 5, 6, 7, 8]] = [
        [50, 10, 1],
        [80, 50, 1],
        [20, 50, 1],
        [80, 90, 1],
        [20, 90, 1],
    ]
    poses = Poses(keypoints, [1], skeletons.COCO, ids=[1])
    picture = keras_paf.draw(np.zeros((100, 100, 3), np.uint8), poses, line_width=3).astype(int)
    assert not picture[30].any()
    assert picture[70, 80].sum() > picture[50, 50].sum() > picture[70, 20].sum() > 0
