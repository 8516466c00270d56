import errno
import json
import os
import re
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import keras_paf
from keras_paf import InputError
from keras_paf.cli import main
from keras_paf.cli.job import Job
from keras_paf.core.atomic import atomic, clear_scratch
from keras_paf.media import images, video_writer
from keras_paf.media.video_reader import read_frames
from tests.helpers import SOCCER, python, write_clip


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch, photo):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SOCCER, "a.jpg")
    write_clip(Path("clip.mp4"), [photo] * 6, audio="aac")
    person = {"image_id": 1, "keypoints": [50, 50, 2] * 17, "bbox": [0, 0, 99, 99]}
    category = {"id": 1, "keypoints": keras_paf.skeletons.COCO.names}
    content = {
        "images": [{"id": 1, "file_name": "a.jpg"}],
        "annotations": [person],
        "categories": [category],
    }
    Path("labels.json").write_text(json.dumps(content))


def run(text):
    return main([*text.split(), "--no-refine", "--size", "256"])


@pytest.mark.parametrize(
    ("command", "output"),
    [
        *(
            (f"predict a.jpg --{kind} out", "out")
            for kind in ("json", "jsonl", "csv", "angles", "coco")
        ),
        *(
            (f"predict clip.mp4 --{kind} out", "out")
            for kind in ("mot", "deeplabcut", "repetitions")
        ),
        ("predict clip.mp4 --openpose out", "out/clip_000000000003_keypoints.json"),
        ("predict a.jpg --draw out", "out/a.jpg"),
        ("predict a.jpg --openpose out", "out/a_keypoints.json"),
        ("predict clip.mp4 --controlnet out", "out/clip_000000000003_pose.png"),
        ("evaluate labels.json . --json out", "out"),
        ("evaluate labels.json . --results out", "out"),
        ("evaluate labels.json . --csv out", "out"),
        ("evaluate labels.json . --worst out", "out/01_a.jpg"),
    ],
)
def test_only_our_own_pictures_are_replaced_unasked(command, output, capsys):
    Path(output).parent.mkdir(exist_ok=True)
    Path(output).write_text("mine")
    Path(output).chmod(0o600)
    assert (run(command), Path(output).read_text()) == (1, "mine")
    assert "--overwrite" in capsys.readouterr().err
    assert run(f"{command} --overwrite") == 0
    assert Path(output).read_bytes() != b"mine"
    assert run(command) == (0 if output.endswith((".jpg", ".png")) else 1)
    assert stat.S_IMODE(Path(output).stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "command",
    [
        "predict clip.mp4 --csv mine.txt",
        "predict clip.mp4 --controlnet .",
        "evaluate labels.json . --json mine.txt",
        "evaluate labels.json . --results mine.txt",
        "evaluate labels.json . --worst .",
    ],
)
def test_a_file_in_the_way_is_found_before_the_work(command, monkeypatch, capsys):
    for name in ("mine.txt", "clip_000000000005_pose.png", "01_a.jpg"):
        Path(name).write_text("mine")
    monkeypatch.setattr(keras_paf.Predictor, "__call__", lambda *_, **__: pytest.fail("it began"))
    assert run(command) == 1
    assert "--overwrite" in capsys.readouterr().err


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def test_a_shorter_rerun_leaves_only_its_own_frames():
    shutil.copy("clip.mp4", "clip_2.mp4")
    assert run("predict clip.mp4 clip_2.mp4 --controlnet out --openpose out") == 0
    before = names("out")
    assert run("predict clip.mp4 --start 9 --controlnet out") == 1
    assert names("out") == before
    assert run("predict clip.mp4 --start 0.04 --end 0.1 --controlnet out") == 0
    assert run("predict clip.mp4 --start 0.04 --end 0.1 --openpose out --overwrite") == 0
    kept = ("clip_2", "clip_000000000001", "clip_000000000002")
    assert names("out") == [name for name in before if name.startswith(kept)]


def test_an_earlier_ranking_leaves_no_picture_among_the_worst():
    assert run("evaluate labels.json . --worst out") == 0
    Path("out/01_a.jpg").rename("out/02_b.jpg")
    shutil.copy("a.jpg", "out/03_mine.jpg")
    assert run("evaluate labels.json . --worst out") == 0
    assert names("out") == ["01_a.jpg", "03_mine.jpg"]


def test_frames_of_another_video_of_the_same_name_are_kept(photo, capsys):
    Path("day2").mkdir(), Path("out").mkdir(), Path("out/clip_000000.png").touch()
    write_clip(Path("day2/clip.mp4"), [photo[::-1]] * 6)
    assert [main("frames clip.mp4 out --count 2".split()) for _ in range(2)] == [0, 0]
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    assert main("frames day2/clip.mp4 out --count 3".split()) == 1
    assert "another video" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_frames_are_picked_from_what_a_truncated_video_has(photo, capsys):
    whole = write_clip(Path("cut.mp4"), [np.roll(photo, 9 * n, 0) for n in range(60)]).read_bytes()
    Path("cut.mp4").write_bytes(whole[: len(whole) // 2])
    assert main("frames cut.mp4 out --count 4".split()) == 1
    assert re.search("cut short.* 4 of those were written", capsys.readouterr().err)
    assert len(names("out")) == 4


@pytest.mark.parametrize(
    "command",
    [
        *(f"predict clip.mp4 --deeplabcut b.{suffix}" for suffix in ("h5", "XLSX", "csv.gz")),
        *(f"predict a.jpg --{kind} -" for kind in ("json", "draw")),
        "predict a.jpg --json b.csv",
        "predict a.jpg --openpose b.json",
        "predict a.jpg --controlnet b.png",
        "predict a.jpg clip.mp4 --draw b.png",
        "predict clip.mp4 --draw b.gif",
        "predict clip.mp4 --angles b.mot",
        "evaluate labels.json . --json b.csv",
        "evaluate labels.json . --results -",
        "evaluate labels.json . --csv b.xlsx",
        "predict clip.mp4 --repetitions b.json",
        "draw clip.mp4 a.jsonl --out b.gif",
        "evaluate labels.json . --worst b.jpg",
        "frames clip.mp4 b.png",
        "records labels.json . b.tfrecord",
        *(f"export b.{suffix}" for suffix in ("mlpackage", "engine", "pt", "keras")),
    ],
)
def test_a_name_that_promises_another_format_is_refused(command, capsys):
    before = names(".")
    assert main(command.split()) == 1
    assert capsys.readouterr().err.startswith(f"keras-paf: {command.split()[-1]}: ")
    assert names(".") == before


def test_one_input_is_drawn_to_the_file_that_is_named():
    assert run("predict a.jpg --draw one.png") == run("predict clip.mp4 --draw one.mp4") == 0
    assert images.read_header("one.png").format == "PNG"
    assert len(list(read_frames("one.mp4"))) == 6
    assert run("predict a.jpg --draw a.jpg --overwrite") == 1
    assert run("predict a.jpg --draw run.2 --json found.v2") == 0


def test_work_stops_once_no_output_is_left(monkeypatch, capsys):
    monkeypatch.setattr("keras_paf.results.formats.MOST_PADDING", -1)
    assert run("predict clip.mp4 --deeplabcut d.csv") == 1
    assert capsys.readouterr().out == "Found 3 people in 1 frame.\n"
    assert run("predict clip.mp4 --deeplabcut d.csv --json r.json") == 1
    assert len(keras_paf.Tracks.load("r.json")) == 6


def test_python_outputs_follow_the_same_rule():
    with pytest.raises(InputError, match="overwrite=True"):
        keras_paf.skeletons.COCO.save("labels.json")
    shutil.copy("labels.json", "mine.onnx")
    with pytest.raises(InputError, match="overwrite=True"):
        keras_paf.export(None, "mine.onnx")
    with pytest.raises(InputError, match="overwrite=True"), keras_paf.video.open_video("clip.mp4"):
        pass


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_kill_keeps_what_was_done(number, monkeypatch):
    add_rows = Job._add_rows

    def then_kill(self, source, poses):
        add_rows(self, source, poses)
        if poses.frame == 2:
            os.kill(os.getpid(), number)

    monkeypatch.setattr(Job, "_add_rows", then_kill)
    assert run("predict clip.mp4 --json r.json --draw out") == 128 + number
    assert (
        len(json.loads(Path("r.json").read_text())) == len(list(read_frames("out/clip.mp4"))) == 3
    )


def test_a_kill_leaves_no_half_written_records(monkeypatch):
    monkeypatch.setattr(
        "keras_paf.data.records.write_json", lambda *_, **__: os.kill(os.getpid(), signal.SIGTERM)
    )
    assert main("records labels.json . out".split()) == 128 + signal.SIGTERM
    assert not Path("out").exists()


def test_scratch_of_a_dead_run_is_cleared_and_of_a_live_one_kept():
    dead = Path(".partial-0123456789ab.json")
    with atomic("r.json") as alive:
        alive.touch(), dead.touch()
        clear_scratch(Path())
        assert (alive.exists(), dead.exists()) == (True, False)
    assert not list(Path().glob(".*"))


def test_records_go_into_a_folder_that_cannot_be_replaced():
    Path("volume/lost+found").mkdir(parents=True)
    before = Path("volume").stat().st_ino
    assert main("records labels.json . volume".split()) == 0
    assert (Path("volume").stat().st_ino, len(keras_paf.data.Records.open("volume"))) == (before, 1)


@pytest.mark.parametrize("step", ["__init__", "add", "finish"])
def test_a_full_disk_for_the_drawing_loses_no_table(step, monkeypatch, capsys):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(video_writer._Encoder, step, full)
    assert run("predict clip.mp4 a.jpg --json r.json --draw out") == 1
    assert capsys.readouterr().err == "keras-paf: out/clip.mp4: No space left on device\n"
    assert (len(json.loads(Path("r.json").read_text())), os.listdir("out")) == (7, ["a.jpg"])  # noqa: PTH208


def test_joined_recordings_keep_their_audio(photo):
    Path("two.ts").write_bytes(
        write_clip(Path("one.ts"), [photo] * 6, audio="aac").read_bytes() * 2
    )
    assert run("predict two.ts --csv r.csv --draw out") == 0
    assert len(list(read_frames("out/two.mp4"))) == 12


def test_names_stay_text_and_other_files_are_counted(capsys):
    Path("bad\x1b[2J.jpg").write_text("text")
    assert run("predict .") == 1
    printed = capsys.readouterr()
    assert "bad\\x1b[2J.jpg" in printed.err
    assert "passed over 1 other files: labels.json" in printed.out


def test_a_reader_that_has_left_causes_no_error():
    read_end, write_end = os.pipe()
    os.close(read_end)
    command = [sys.executable, "-m", "keras_paf", "predict", "a.jpg", "--json", "r.json"]
    done = subprocess.run(command, stdout=write_end, stderr=subprocess.PIPE)
    os.close(write_end)
    assert (done.returncode, done.stderr, Path("r.json").exists()) == (0, b"", True)


def test_a_forked_child_that_has_predicted_exits():
    code = """
import os, signal, sys, keras_paf
keras_paf.predict("a.jpg")
if not (child := os.fork()):
    signal.alarm(20)
    sys.exit(len(keras_paf.predict("a.jpg")))
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
    assert python(code) == "3\n"
