import json

import pytest

import keras_paf
from keras_paf import InputError, Predictor, fitting, models, skeletons
from keras_paf.fitting import refining
from keras_paf.fitting.folder import RunFolder
from tests.helpers import tiny_network

pytestmark = pytest.mark.slow


def test_a_finished_run_is_given_a_refiner_that_resumes_and_helps(
    arrows, tiny, tmp_path, monkeypatch
):
    options = {**tiny, "size": 96, "steps_per_epoch": 70, "learning_rate": 0.01}
    network = keras_paf.train(arrows, tmp_path, **options).read_bytes()
    monkeypatch.setattr(refining, "RATE", 5e-4)
    monkeypatch.setattr(
        refining,
        "starting_refiner",
        lambda skeleton, _: models.refiner(skeleton, None, patches=(4, 4), depth=1),
    )

    def interrupt(self, epoch, logs=None):
        if epoch == 1:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fitting.StopOnNaN, "on_epoch_begin", interrupt)
        keras_paf.train(arrows, tmp_path, refine=True, **options)
    assert Predictor(tmp_path).second_pass is None
    first = json.loads((tmp_path / "refiner/run.json").read_text())["history"]

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("keras_paf.fitting.run.export", lambda *_: interrupt(None, 1))
        keras_paf.train(arrows, tmp_path, refine=True, **options)
    exported = []
    monkeypatch.setattr("keras_paf.fitting.run.export", lambda *given: exported.append(given))
    assert keras_paf.train(arrows, tmp_path, refine=True, **options) == tmp_path
    assert exported == [(tmp_path, tmp_path / "model.onnx")]
    verdict = json.loads((tmp_path / "run.json").read_text())["refiner"]
    assert verdict["history"][:-1] == first
    assert verdict["val_AP_with"] > verdict["val_AP_without"]
    assert Predictor(tmp_path).second_pass.refiner.description.skeleton == arrows.skeleton
    assert (tmp_path / "model.keras").read_bytes() == network
    with pytest.raises(InputError, match="finished"):
        keras_paf.train(arrows, tmp_path, refine=True, **options)


@pytest.mark.parametrize(("with_it", "refined"), [(0.6, True), (0.4, False)])
def test_a_model_of_people_is_refined_if_that_helped(tmp_path, monkeypatch, with_it, refined):
    folder = RunFolder(tmp_path)
    tiny_network(skeletons.MPII).save(folder.best_model)
    monkeypatch.setattr(
        refining,
        "average_precision",
        lambda predictor, _: {"AP": with_it if predictor.second_pass else 0.5},
    )
    refining.try_bundled_refiner(folder, skeletons.MPII, [], verbose=False)
    assert (Predictor(keras_paf.load_model(tmp_path)).second_pass is not None) == refined
