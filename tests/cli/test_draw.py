import shutil
from pathlib import Path

import numpy as np
import pytest

import keras_paf
from keras_paf import Poses, results
from keras_paf.cli import main
from keras_paf.results import angle_drawing
from keras_paf.video import read_frames
from tests.gait import COCO, as_poses, bends, side_on, spin
from tests.helpers import write_clip

GREY = np.full((480, 640, 3), 120, np.uint8)
KNEE = bends([70, 100], seconds=1, rest=0.2, rate=10)


@pytest.fixture(autouse=True)
def squats(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("keras_paf.inference.Predictor", None)
    write_clip(Path("a.mp4"), [GREY] * len(KNEE))
    save("a.jsonl", {"elsewhere/a.mp4": as_poses(side_on(knee=KNEE, hip=-12), rate=10)})


@pytest.fixture
def written(monkeypatch):
    texts, caption = [], angle_drawing.caption

    def spy(picture, lines, *place):
        texts.extend(lines)
        return caption(picture, lines, *place)

    monkeypatch.setattr(angle_drawing, "caption", spy)
    return texts


def save(path, clips):
    with results.open_table(path, "jsonl", COCO, overwrite=True) as write:
        for name, clip in clips.items():
            for poses in clip:
                write(poses, name)


def test_saved_results_get_their_angles_and_a_running_count(written, capsys):
    assert main("draw a.mp4 a.jsonl --out out --show angles".split()) == 0
    assert capsys.readouterr().err == ""
    counts = [int(text) for text in written if text.isdigit()]
    assert (len(counts), counts[7], counts[19], counts[-1]) == (len(KNEE), 0, 1, 2)
    assert {"70°", "100°", "-12°", "right knee", "flexion"} <= set(written)
    copy = list(read_frames("out/a.mp4"))
    assert [one.time for one in copy] == [one.time for one in read_frames("a.mp4")]
    assert np.abs(copy[0].pixels[270, 305:325].astype(int) - 120).max() > 50


def test_a_photo_from_the_front_gets_plain_angles(written):
    keras_paf.draw(GREY, Poses(spin(np.zeros(1)), [1], COCO), show="angles")
    assert written[-1] == "angle between limbs"
    assert 4 <= sum(text.endswith("°") for text in written) <= 8


def test_a_part_of_one_of_several_videos_is_drawn_on_its_own_frames():
    clip = as_poses(side_on(knee=KNEE), rate=1)  # As if given another rate.
    save("b.jsonl", {"day1/a.mp4": clip, "day2/a.mp4": clip[20:23], "b.mp4": clip})
    Path("day2").mkdir()
    assert main(["draw", shutil.copy("a.mp4", "day2"), "b.jsonl", "--out", "one.mp4"]) == 0
    assert [one.time for one in read_frames("one.mp4")] == pytest.approx([0, 0.04, 0.08])


def test_a_renamed_video_is_drawn_with_a_word_about_it(capsys):
    assert main(["draw", shutil.copy("a.mp4", "b.mp4"), "a.jsonl", "--out", "out"]) == 0
    assert "was called elsewhere/a.mp4" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("frames", "command", "cause"),
    [
        ([GREY] * 3, "a.mp4 a.jsonl --out out", "a.mp4: it has no frame 3"),
        ([GREY[:240]] * 3, "a.mp4 a.jsonl --out out", "it is 640x240, and the results are of"),
        ([], "a.mp4 a.jsonl --out .", "a.mp4: it is also an input"),
        ([], "a.mp4 two.jsonl --out out", "unclear which of b.mp4, c.mp4"),
        ([], "a.jsonl a.mp4 --out out", "a.jsonl: it is not a video"),
        ([], "a.mp4 none.json --out out", "none.json: No such file"),
    ],
)
def test_what_does_not_fit_is_refused(frames, command, cause, capsys):
    if frames:
        write_clip(Path("a.mp4"), frames)
    save("two.jsonl", dict.fromkeys(["b.mp4", "c.mp4"], as_poses(side_on())))
    assert main(["draw", *command.split()]) == 1
    assert cause in capsys.readouterr().err
    assert not list(Path().glob("out/*"))
