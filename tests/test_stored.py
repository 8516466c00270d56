"""Files written by the first release must open whole, for ever."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import keras_paf

STORED = Path(__file__).parent / "stored/format_1"


def test_a_model_gives_the_maps_it_gave():
    maps = keras_paf.Predictor(keras_paf.load_model(STORED / "model.keras")).maps(
        STORED / "photo.png"
    )
    assert maps.description.skeleton.names == ("tail", "middle", "tip")
    assert np.allclose(maps.heatmaps, np.load(STORED / "heatmaps.npy"), atol=1e-4)


def test_a_checkpoint_and_records_go_on_training():
    model = keras_paf.load_model(STORED / "checkpoint.keras", compile=True)
    records = keras_paf.data.Records.open(STORED / "records")
    (photo, file), _ = records.photos()
    assert file == (STORED / "photo.png").read_bytes()
    assert [one.crowd for one in photo.individuals] == [False, True]
    batch = next(iter(keras_paf.data.load(records, model, augment=False)))
    assert not batch[2][0][0, 0, 0].numpy().any()  # The crowd's corner.
    model.train_on_batch(*batch)
    assert int(model.optimizer.iterations) == 31


@pytest.mark.parametrize("name", ["pose.onnx", "serving", "model.keras"])
def test_exports_and_models_give_the_people_they_gave(name):
    (stored,) = json.loads((STORED / "people.json").read_text())
    options = {"min_score": 0.05} if name == "model.keras" else {}  # The exports carry it.
    poses = keras_paf.predict(STORED / "photo.png", STORED / name, **options)
    assert np.allclose(poses.keypoints, [one["keypoints"] for one in stored["people"]], atol=0.01)
    assert np.allclose(poses.scores, [one["score"] for one in stored["people"]], atol=0.002)


@pytest.mark.slow
def test_a_run_that_was_cut_short_resumes(tmp_path, tiny):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    (first,) = json.loads((run / "run.json").read_text())["history"]
    keras_paf.train(STORED / "records", run, **tiny)
    assert json.loads((run / "run.json").read_text())["history"][0] == first
    resumed = keras_paf.load_model(run / "checkpoint-2.keras", compile=True)
    assert int(resumed.optimizer.iterations) == 6
