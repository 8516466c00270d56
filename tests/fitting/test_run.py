import json
import shutil
import signal
import subprocess
import sys
from unittest.mock import Mock

import pytest

import keras_paf
from keras_paf import InputError, fitting, models
from keras_paf.core.errors import TrainingDiverged
from keras_paf.fitting import initial_model, sizing
from keras_paf.fitting.folder import RunFolder
from tests.helpers import SHARED, needs_data, tiny_network

KILLED = """
import json, os, signal, sys
import keras_paf
from keras_paf.fitting import StopOnNaN
from tests.helpers import tiny_network

def die(self, batch, logs):
    if self.model.optimizer.iterations.numpy() == 5:
        os.kill(os.getpid(), signal.SIGKILL)

StopOnNaN.on_train_batch_end = die
keras_paf.models.NETWORKS["tiny"] = tiny_network
keras_paf.train(sys.argv[1], sys.argv[2], **json.loads(sys.argv[3]))
"""


def history(run):
    return json.loads((run / "run.json").read_text())["history"]


@pytest.mark.slow
def test_a_run_learns_logs_and_is_never_overwritten(arrows, tiny, tmp_path):
    options = {**tiny, "steps_per_epoch": 120, "learning_rate": 0.01}
    best = keras_paf.train(arrows, tmp_path, **options)
    assert history(tmp_path)[-1]["val_AR50"] > 0.7
    assert models.describe(keras_paf.load_model(best)).size == 128
    events = b"".join(path.read_bytes() for path in tmp_path.glob("logs/validation/*"))
    assert b"epoch_AP" in events
    assert b"photo 0" in events
    before = best.read_bytes()
    for changes, cause in (({}, "finished"), ({"seed": 1}, "other seed")):
        with pytest.raises(InputError, match=cause):
            keras_paf.train(arrows, tmp_path, **options, **changes)
    with pytest.raises(InputError, match="other files"):
        keras_paf.train(arrows, arrows.folder, **options)
    assert best.read_bytes() == before


@pytest.mark.slow
def test_a_killed_run_resumes_with_its_optimiser(arrows, tiny, tmp_path, monkeypatch):
    done = subprocess.run([sys.executable, "-c", KILLED, arrows.folder, tmp_path, json.dumps(tiny)])
    assert (done.returncode, len(history(tmp_path))) == (-signal.SIGKILL, 1)
    seen = []

    def note_state(self, logs=None):
        seen.extend(variable.numpy() for variable in self.model.optimizer.variables)

    monkeypatch.setattr(fitting.StopOnNaN, "on_train_begin", note_state)
    keras_paf.train(arrows, tmp_path, **tiny)
    assert seen[0] == 3
    assert all(moment.any() for moment in seen[1:])
    assert (
        int(
            keras_paf.load_model(tmp_path / "checkpoint-2.keras", compile=True).optimizer.iterations
        )
        == 6
    )


def test_the_best_model_is_kept_and_the_folder_is_locked(arrows, tmp_path):
    folder, model = RunFolder(tmp_path), tiny_network(arrows.skeleton)
    recipe = {"skeleton": arrows.skeleton.to_dict()}
    with folder.claimed(recipe):
        folder.set_model(model)
        for epoch, ap in enumerate([0.2, 0.5, 0.3]):
            model.weights[1].assign([ap] * 16)
            folder.on_epoch_end(epoch, {"val_AP": ap})
        with pytest.raises(InputError, match="another run"), RunFolder(tmp_path).claimed({}):
            pass
    assert keras_paf.load_model(folder.best_model).get_weights()[1][0] == 0.5


@pytest.mark.slow
def test_a_run_that_was_stopped_in_its_export_is_finished(arrows, tiny, tmp_path, monkeypatch):
    export = Mock(side_effect=[KeyboardInterrupt, None])
    monkeypatch.setattr("keras_paf.fitting.run.export", export)
    with pytest.raises(KeyboardInterrupt):
        keras_paf.train(arrows, tmp_path, **tiny)
    trained = (tmp_path / "model.keras").read_bytes()
    assert keras_paf.train(arrows, tmp_path, **tiny).read_bytes() == trained
    assert export.call_count == 2


def test_a_run_is_not_named_as_a_model_file(arrows, tiny, tmp_path):
    with pytest.raises(InputError, match="name a new folder"):
        keras_paf.train(arrows, tmp_path / "model.keras", **tiny)


@pytest.mark.slow
def test_nan_stops_it_before_anything_is_saved(arrows, tiny, tmp_path):
    with pytest.raises(TrainingDiverged, match="lower learning rate"):
        keras_paf.train(arrows, tmp_path, learning_rate=1e30, **tiny)
    assert not list(tmp_path.glob("*.keras"))


@pytest.mark.slow
def test_mixed_precision_gives_a_model_that_converts(arrows, tiny, tmp_path, photo):
    best = keras_paf.train(arrows, tmp_path, mixed_precision=True, loss="focal", **tiny)
    assert keras_paf.load_model(best).get_layer("base").compute_dtype == "bfloat16"
    assert keras_paf.Predictor(best).maps(photo).pafs.dtype == "float32"
    assert tiny_network(arrows.skeleton).get_layer("base").compute_dtype == "float32"


@pytest.mark.slow
def test_the_default_start_is_the_bundled_model(arrows, bundled_model):
    model, rate = initial_model.starting_model(arrows.skeleton, fitting.TrainSettings(size=256))
    assert (
        model.get_layer("neck8_in").kernel.numpy()
        == bundled_model.get_layer("neck8_in").kernel.numpy()
    ).all()
    assert rate == initial_model.LEARNING_RATE


@needs_data
def test_the_size_lets_a_bees_antenna_span_two_cells(tmp_path):
    bees = keras_paf.labels.load(SHARED / "bees/train.json", SHARED / "bees/images")
    assert sizing.choose_size_and_crop(keras_paf.data.write_records(bees, tmp_path / "bees")) == (
        768,
        192,
    )
    shutil.rmtree(tmp_path / "bees")


def test_a_start_of_another_network_is_refused(arrows):
    with pytest.raises(InputError, match="not vgg19's"):
        initial_model.starting_model(arrows.skeleton, fitting.TrainSettings("vgg19", "bundled"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("star", "rate"), [(False, initial_model.REFINING_RATE), (True, initial_model.LEARNING_RATE)]
)
def test_new_limbs_learn_at_the_full_rate(star, rate):
    coco = keras_paf.skeletons.COCO
    skeleton = keras_paf.Skeleton(coco.names, [(16, n) for n in range(16)]) if star else coco
    assert initial_model.starting_model(skeleton, fitting.TrainSettings(size=256))[1] == rate
