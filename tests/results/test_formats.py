import csv
import json

import numpy as np
import pytest

from keras_paf import InputError, Poses, Skeleton, results, skeletons
from tests.helpers import SHARED, needs_data

ODD = Poses([[[1, 2, 0.5], [3, 4, 0]]], [0.5], Skeleton(["=a()", "b"], [(0, 1)]), (10, 10))


def test_csv_keeps_names_as_text_and_missing_joints_empty(tmp_path):
    with results.open_table(tmp_path / "a.csv", "csv", ODD.skeleton) as write:
        write(ODD, "@é;=1.jpg")
    (row,) = csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert (row["file"], row["'=a()_x"], row["b_x"], row["b_score"]) == (
        "'@é;=1.jpg",
        "1.0",
        "",
        "0",
    )


def test_openpose_json(people):
    person = json.loads(json.dumps(results.to_openpose(people)))["people"][0]
    keypoints = np.reshape(person["pose_keypoints_2d"], (18, 3))
    assert person["person_id"] == [-1]
    assert np.allclose(keypoints[2], people[0]["right_shoulder"], atol=1e-3)
    for_comfyui = results.to_openpose(people, binary_scores=True)
    assert (for_comfyui["canvas_width"], for_comfyui["canvas_height"]) == (512, 342)
    assert max(for_comfyui["people"][0]["pose_keypoints_2d"][2::3]) == 1
    hidden = people.replace(keypoints=people.keypoints * [1, 1, 0])
    assert results.to_openpose(hidden)["people"][0]["pose_keypoints_2d"] == [0] * 54
    with pytest.raises(InputError, match="human"):
        results.to_openpose(ODD)


@needs_data
def test_openpose_keys_are_those_of_a_real_file(people):
    real = json.loads(
        (SHARED / "formats/openpose-json/Kick_10_000000000012_keypoints.json").read_text()
    )
    ours = results.to_openpose(people)
    assert (ours["version"], list(ours["people"][0])) == (real["version"], list(real["people"][0]))


def test_controlnet_colours():
    keypoints = np.zeros((1, 18, 3))
    keypoints[0, [1, 2, 5]] = [[200, 100, 1], [100, 100, 1], [200, 300, 1]]
    picture = results.controlnet_image(Poses(keypoints, [1], skeletons.OPENPOSE, (768, 512)))
    assert picture.shape == (512, 768, 3)
    colours = picture[[100, 200, 100, 0], [150, 200, 100, 0]].tolist()
    assert colours == [[153, 0, 0], [153, 51, 0], [255, 170, 0], [0, 0, 0]]
