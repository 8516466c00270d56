import json
import shutil

import cv2
import numpy as np
import pytest

import keras_paf
from keras_paf import InputError, Predictor, models, skeletons
from keras_paf.cli import main
from tests.helpers import CASES, SOCCER, assert_same_people, encoded, needs_data, tiny_network


def test_the_middle_players_ankles_belong_to_his_knees():
    poses = keras_paf.predict(SOCCER)
    middle = poses[np.argsort(poses.keypoints[:, 0, 0])[1]]
    legs = sorted(
        [*middle[f"{side}_knee"][:2], *middle[f"{side}_ankle"][:2]] for side in ("left", "right")
    )
    assert np.abs(np.subtract(legs, [[562, 667, 428, 728], [675, 605, 770, 708]])).max() < 30


def test_maps_and_parse_stay_about_the_first_pass(photo):
    predictor = Predictor(size=512)
    fast = keras_paf.predict(photo, refine=False, size=512)
    assert np.array_equal(predictor.parse(predictor.maps(photo)).keypoints, fast.keypoints)
    assert not np.array_equal(predictor(photo).keypoints, fast.keypoints)


def test_selection_goes_by_the_final_scores(photo):
    everyone = keras_paf.predict(photo)
    kept = keras_paf.predict(photo, min_score=float(everyone.scores[1]))
    assert np.array_equal(kept.keypoints, everyone.keypoints[:2])


def test_a_far_person_in_a_large_jpeg_is_cropped_from_enough_pixels(photo):
    large = np.full((3000, 4000, 3), 90, np.uint8)
    large[1000:1684, 1000:2024] = cv2.resize(keras_paf.draw(SOCCER), (1024, 684))
    file = encoded(large, "JPEG", quality=95)
    found, expected = keras_paf.predict([file, large])
    assert_same_people(found, expected, 12, sure=0.6)
    assert found.scores.mean() > expected.scores.mean() - 0.02


def test_mirror_takes_a_second_look(photo, monkeypatch):
    looks, look = [], keras_paf.inference.second_pass.look

    def counted(*inputs, mirrored=False):
        looks.append(mirrored)
        return look(*inputs, mirrored)

    monkeypatch.setattr(keras_paf.inference.second_pass, "look", counted)
    found = keras_paf.predict(photo, mirror=True)
    assert looks.count(True) == looks.count(False) >= len(found) == 3


@needs_data
def test_people_who_are_close_or_not_upright():
    webcam, portrait, turned = keras_paf.predict(
        [CASES / f"media/{name}.jpg" for name in ("webcam", "portrait", "turned")]
    )
    assert (len(webcam), len(turned)) == (1, 2)
    assert all(webcam[0][name][2] > 0 for name in ("nose", "left_shoulder", "right_shoulder"))
    assert (portrait.keypoints[0, :, 2] > 0).sum() >= 14


def test_other_models_are_refined_only_when_asked():
    model = tiny_network(skeletons.MPII)
    assert Predictor(model).refiner is None
    assert Predictor(model, refine=True).refiner is Predictor().refiner
    with pytest.raises(InputError, match="train RECORDS --out RUN --refine"):
        Predictor(tiny_network(keras_paf.Skeleton(["a", "b"], [(0, 1)])), refine=True)
    with pytest.raises(InputError, match="refine must be"):
        Predictor(refine=1.5)


@pytest.mark.slow
def test_a_runs_folder_brings_its_refiner_if_that_helped(tmp_path, photo):
    tiny_network(skeletons.MPII).save(tmp_path / "model.keras")
    assert Predictor(tmp_path).refiner is None
    models.refiner(skeletons.MPII, patches=(3, 3), depth=1).save(tmp_path / "refiner.keras")
    assert Predictor(tmp_path).refiner.description.patches == (3, 3)
    assert Predictor(tmp_path, refine=False).refiner is None
    (tmp_path / "run.json").write_text('{"refiner": {"in_use": false}}')
    assert Predictor(tmp_path).refiner is None
    assert Predictor(tmp_path, refine=True).refiner.description.patches == (3, 3)
    with pytest.raises(InputError, match=r"refiner\.keras: .*not a PAF network"):
        Predictor(tmp_path / "refiner.keras")
    with pytest.raises(InputError, match=r"model\.keras: .*not a refiner"):
        Predictor(refine=tmp_path / "model.keras")


@pytest.mark.parametrize(("flags", "options"), [([], {}), (["--no-refine"], {"refine": False})])
def test_the_command_line_gives_what_python_gives(tmp_path, flags, options):
    path = shutil.copy(SOCCER, tmp_path)
    assert main(["predict", str(path), "--json", str(tmp_path / "a.json"), *flags]) == 0
    expected = keras_paf.results.to_dict(keras_paf.predict(path, **options))
    assert json.loads((tmp_path / "a.json").read_text())[0]["people"] == expected["people"]
