"""What Windows and macOS do differently, imitated. None of it has run on those systems."""

import errno
import io
import json
import os
import shutil
import sys
import threading
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import cv2
import pytest

import keras_paf
from keras_paf import InputError
from keras_paf.cli import main
from keras_paf.cli.plan import Outputs, find_sources
from keras_paf.core.files import name_below, shared_parts
from keras_paf.core.overwriting import protect_inputs
from tests.helpers import SOCCER, write_clip


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SOCCER, "a.jpg")


def test_a_result_is_kept_when_the_old_one_is_open_in_excel(monkeypatch, capsys):
    def refuse(source, target):
        raise PermissionError(errno.EACCES, "Access is denied", str(source), None, str(target))

    for name in ("r.csv", "r-2.csv"):
        Path(name).write_text("old")
    monkeypatch.setattr(os, "replace", refuse)
    assert main("predict a.jpg --csv r.csv --overwrite".split()) == 1
    assert capsys.readouterr().err == (
        "keras-paf: r.csv: it can't be replaced (Access is denied), so the result is in "
        f"{Path('r-3.csv').resolve()}\n"
    )
    lines = [len(Path(f"r{end}.csv").read_bytes().splitlines()) for end in ("", "-2", "-3")]
    assert lines == [1, 1, 4]


def test_a_name_that_the_code_page_lacks_is_spelt_out(monkeypatch):
    Path("写真é.txt").touch()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["predict", "."]) == 0
    assert b"\\u5199\\u771f\xe9.txt" in sys.stdout.buffer.getvalue()


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ([r"C:\in\a.jpg", r"D:\in\a.jpg"], ["C/in/a.jpg", "D/in/a.jpg"]),
        ([r"C:\a.jpg", r"\\nas\lab\a.jpg"], ["C/a.jpg", "nas/lab/a.jpg"]),
        ([r"C:\in\a.jpg", r"C:\in\day\a.jpg"], ["a.jpg", "day/a.jpg"]),
        ([r"C:\a.jpg", r"C:\in\a.jpg"], ["a.jpg", "in/a.jpg"]),
    ],
)
def test_inputs_on_two_drives_get_names_of_their_own(paths, names):
    paths = list(map(PureWindowsPath, paths))
    root = shared_parts(path.parent for path in paths)
    assert [name_below(root, path) for path in paths] == names


def test_a_pattern_that_the_shell_left_is_expanded():
    shutil.copy("a.jpg", "b[1].jpg")
    for pattern, files in {"*.jpg": ["a.jpg", "b[1].jpg"], "b[1].*": ["b[1].jpg"]}.items():
        assert main(["predict", pattern, "--json", "r.json", "--overwrite"]) == 0
        assert [entry["file"] for entry in json.loads(Path("r.json").read_text())] == files


def test_outputs_that_differ_in_case_are_one_file_on_macos(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(InputError, match="written twice"):
        protect_inputs([], ["Knee.csv", "knee.csv"])
    outputs = Outputs(controlnet=Path("out"))
    with pytest.raises(InputError, match="written twice"):
        outputs.check(find_sources(["Walk.mp4", "walk.mov"], outputs))


def test_a_drive_that_numbers_no_file_still_tells_them_apart(monkeypatch):
    shutil.copy("a.jpg", "b.jpg")
    monkeypatch.setattr(Path, "stat", lambda path: os.stat_result([0] * 10))
    protect_inputs(["a.jpg"], ["b.jpg"])
    with pytest.raises(InputError, match="also an input"):
        protect_inputs(["a.jpg"], ["a.jpg"])


def test_a_camera_that_is_faster_than_the_clock(photo, monkeypatch):
    def camera():
        for _ in range(4):
            yield photo
            assert taken.acquire(timeout=60)

    taken, tracked = threading.Semaphore(0), []
    monkeypatch.setattr("keras_paf.media.camera.time", SimpleNamespace(perf_counter=lambda: 7.0))
    for poses in keras_paf.track(camera(), live=True):
        tracked.append(poses)
        taken.release()
    assert keras_paf.Tracks(tracked).keypoints.shape[:2] == (4, 3)


def test_the_camera_is_opened_on_the_main_thread(photo, monkeypatch):
    path, capture, threads = write_clip(Path("a.mp4"), [photo] * 3), cv2.VideoCapture, []

    def open_camera(index):
        threads.append(threading.current_thread())
        return capture(str(path))

    monkeypatch.setattr(cv2, "VideoCapture", open_camera)
    for refine in (True, False):
        next(keras_paf.track(0, refine=refine))
    assert threads == [threading.main_thread()] * 2
