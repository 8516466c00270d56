"""What works without TensorFlow. CI also runs this file in an environment that has none."""

import json
import re
import tomllib

import pytest

from tests.helpers import ROOT, SOCCER, python, write_clip

STORED = ROOT / "tests/stored/format_1"
# Stands in for the small install where the whole one is present.
HIDE = """
import sys
sys.modules.update(dict.fromkeys("h5py keras pillow_heif pycocotools scipy tensorflow".split()))
sys.modules.update(tf2onnx=None, yaml=None)
from keras_paf.cli import main
sys.stderr = sys.stdout
"""


def run(command):
    return python(HIDE + "print(main(sys.argv[1:]))", *command.split())


def test_its_list_is_part_of_the_packages_own():
    own = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    direct, _indirect = (ROOT / "requirements-predict.txt").read_text().split("\n\n")
    listed = set(re.findall(r"^[\w-]+\S*", direct, re.MULTILINE))
    assert listed - set(own) == {"numpy>=2.6"}  # The package's cap is for TensorFlow.


def test_photos_video_and_the_bundled_export(tmp_path, photo):
    clip, exported = write_clip(tmp_path / "a.mp4", [photo] * 2), tmp_path / "a.onnx"
    assert run(f"export {exported}").endswith("\n0\n")
    flags = f"--model {exported} --draw {tmp_path}/out --angles {tmp_path}/a.csv"
    flags += " --show angles"
    printed = run(f"predict {SOCCER} {clip} {flags}")
    assert printed == "Found 3 people in 1 photo, and 3 people in 2 frames.\n0\n"


def test_a_run_is_opened_by_its_onnx_file(tmp_path):
    (tmp_path / "model.keras").symlink_to(STORED / "model.keras")
    (tmp_path / "model.onnx").symlink_to(STORED / "pose.onnx")
    assert run(f"predict {STORED}/photo.png --model {tmp_path}").startswith("Found 2 individuals")


@pytest.mark.parametrize(
    "command",
    [
        "train {0}/records --out {1}/run",
        "samples {0}/records {1}/a.jpg",
        "records {1}/a.json {0} {1}/records",
        "export {1}/serving",
        "export {1}/a.tflite",
        "convert a.pth {1}/a.keras",
        "predict {0}/photo.png --model {0}/run/checkpoint-1.keras",
        "predict {0}/photo.png --model {0}/serving",
        "evaluate {1}/a.json {0}",
        "predict 0 --clean",
    ],
)
def test_the_rest_says_what_to_install(command, tmp_path):
    (tmp_path / "a.json").write_text(
        json.dumps([{"image": "photo.png", "joints": [[9, 9]] * 16, "joints_vis": [1] * 16}])
    )
    assert "pip install ." in run(command.format(STORED, tmp_path))
