"""What importing the package loads, and what a type checker sees of it."""

import inspect
import os
import subprocess
import sys

import pytest

import keras_paf
from keras_paf.fitting.settings import TrainOptions
from keras_paf.inference.predictor import PredictOptions
from keras_paf.video.tracking import TrackOptions
from tests.helpers import ROOT, SOCCER, python

TYPED = """
import keras_paf
pose: keras_paf.Pose = keras_paf.predict("a.jpg", min_score=0.5)[0]
wrong: int = keras_paf.predict("a.jpg")[0]  # type: ignore[assignment]
keras_paf.predcit  # type: ignore[attr-defined]
keras_paf.predict("a.jpg", min_scoer=0.5)  # type: ignore[call-overload]
keras_paf.track("a.mp4", smoth=False)  # type: ignore[call-arg]
keras_paf.train("records", "run", epochs="2")  # type: ignore[arg-type]
keras_paf.evaluate("a.json", sise=1)  # type: ignore[call-arg]
keras_paf.export(None, "a.onnx", sise=1)  # type: ignore[call-arg]
"""


def keywords(function):
    parameters = inspect.signature(function).parameters.values()
    return {one.name for one in parameters if one.kind == one.KEYWORD_ONLY}


def test_the_option_types_list_every_keyword():
    predicting = keywords(keras_paf.Predictor)
    assert PredictOptions.__annotations__.keys() == predicting
    assert TrackOptions.__annotations__.keys() == predicting | keywords(
        keras_paf.video.track_frames
    )
    assert TrainOptions.__annotations__.keys() == vars(keras_paf.fitting.TrainSettings()).keys()


@pytest.mark.slow
def test_a_type_checker_catches_mistakes(tmp_path):
    # An ignore that is not needed is an error too.
    command = [sys.executable, "-m", "mypy", "--config-file=", "--follow-imports=silent"]
    flags = ["--warn-unused-ignores", "--no-site-packages", f"--cache-dir={tmp_path}"]
    done = subprocess.run([*command, *flags, "-c", TYPED], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_tracker_alone_loads_no_engine_or_decoder():
    code = (
        "import sys; from keras_paf import Tracker; print({'av', 'onnxruntime'} & {*sys.modules})"
    )
    assert python(code) == "set()\n"


@pytest.mark.parametrize(
    "name", ["models", "losses", "data", "train", "load_model", "export(None, 'pose')"]
)
def test_another_keras_backend_is_refused_at_once(name):
    code = f"""
import sys, keras_paf
try:
    keras_paf.{name}
except keras_paf.InputError as error:
    print(error, "tensorflow" in sys.modules)
"""
    printed = python(code, env={**os.environ, "KERAS_BACKEND": "jax"})
    assert printed.endswith("set KERAS_BACKEND=tensorflow before Keras is imported False\n")


def test_predicting_works_under_any_backend():
    code = "import sys, keras_paf; print(len(keras_paf.predict(sys.argv[1])))"
    assert python(code, SOCCER, env={**os.environ, "KERAS_BACKEND": "torch"}) == "3\n"
