import csv
from pathlib import Path

import numpy as np
import pytest

import keras_paf
from keras_paf.cli import main
from keras_paf.media import images
from keras_paf.media.video_reader import read_frames
from tests.gait import as_poses, bends, side_on
from tests.helpers import write_clip


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch, photo):
    monkeypatch.chdir(tmp_path)
    frames = [np.roll(photo, 2 * number, axis=1) * (number != 5) for number in range(10)]
    write_clip(Path("a.mp4"), frames, audio="aac")


def rows(path):
    return list(csv.reader(Path(path).read_text("utf-8-sig").splitlines()))


def test_one_cleaned_person_in_every_output():
    flags = "--follow largest --start 0.08 --end 0.36 --clean --jsonl a.jsonl --angles a.csv"
    assert main(f"predict a.mp4 {flags} --deeplabcut d.csv --draw out".split()) == 0
    tracks = keras_paf.Tracks.load("a.jsonl")
    tracked = keras_paf.track("a.mp4", follow="largest", start=0.08, end=0.36, smooth=False)
    assert np.allclose(
        tracks.keypoints, keras_paf.Tracks(tracked).clean().keypoints, atol=1e-3, equal_nan=True
    )
    assert tracks.frames[tracks.filled[:, 0, 0]].tolist() == [5]
    header, *angles = rows("a.csv")
    knees = [float(row[header.index("left_knee_angle")]) for row in angles]
    assert np.allclose(knees, tracks.angles()["left_knee"][:, 0], atol=0.01)
    assert [row[0] for row in rows("d.csv")] == [
        "scorer",
        "bodyparts",
        "coords",
        *map(str, range(9)),
    ]
    assert [frame.time for frame in read_frames("out/a.mp4")] == pytest.approx(np.arange(7) / 25)


@pytest.mark.parametrize("count", [1, 3])
def test_movement_reads_the_deeplabcut_file(count):
    load = pytest.importorskip("movement.io.load_poses", reason="movement is not installed")
    assert main(f"predict a.mp4 --max-people {count} --deeplabcut d.csv --json a.json".split()) == 0
    position = load.from_dlc_file("d.csv").position.to_numpy().transpose(0, 3, 2, 1)
    assert np.allclose(position, keras_paf.Tracks.load("a.json").keypoints[..., :2], equal_nan=True)


@pytest.fixture
def stills(photo):
    """Frames whose names sort otherwise as text."""
    Path("day.1/run").mkdir(parents=True)
    paths = [f"day.1/f{number}.png" for number in (2, 9, 10)]
    for at, path in enumerate([*paths, "day.1/run/f1.png"]):
        images.write(path, np.roll(photo, 6 * at, axis=1))
    return paths


def test_photos_are_a_clip_with_fps(stills):
    expected = keras_paf.Tracks(keras_paf.track("day.1", fps=25, follow="largest"))
    assert expected.times.tolist() == [0, 0.04, 0.08]
    assert (np.diff(expected.keypoints[:, 0, 0, 0]) > 2).all()
    for inputs in (["day.1"], sorted(stills)):
        flags = "--fps 25 --follow largest --json a.json --draw out --overwrite".split()
        assert main(["predict", *inputs, *flags]) == 0
        loaded = keras_paf.Tracks.load("a.json", "day.1")
        assert np.allclose(loaded.keypoints, expected.keypoints, atol=1e-3, equal_nan=True)
    assert [frame.time for frame in read_frames("out/day.1.mp4")] == [0, 0.04, 0.08]
    assert len(list(read_frames("out/run.mp4"))) == 1


def test_a_bad_photo_in_a_clip_is_named_and_the_rest_are_done(stills, capsys):
    Path(stills[1]).write_text("no picture")
    assert main(["predict", *stills, "--fps", "25", "--json", "a.json"]) == 1
    assert "f9.png: it is not a" in capsys.readouterr().err
    assert keras_paf.Tracks.load("a.json").frames.tolist() == [0, 2]


def test_fps_gives_slow_motion_its_true_times_and_the_copy_plays_as_the_source():
    assert (
        main("predict a.mp4 --fps 100 --start 0.02 --end 0.05 --json a.json --draw out".split())
        == 0
    )
    tracks = keras_paf.Tracks.load("a.json")
    assert (tracks.frames.tolist(), tracks.times.tolist()) == ([2, 3, 4], [0.02, 0.03, 0.04])
    assert [frame.time for frame in read_frames("out/a.mp4")] == pytest.approx([0, 0.04, 0.08])


@pytest.mark.parametrize(
    "option",
    ["--follow largest", "--clean", "--start 0", "--end 1", "--no-smooth", "--max-gap 2"],
)
def test_a_video_option_with_no_clip_is_refused(stills, option, capsys):
    assert main(["predict", "day.1", "--json", "a.json", *option.split()]) == 1
    assert f"{option.split()[0]} is for video" in capsys.readouterr().err


def test_a_cut_is_noted_in_one_line(stills, photo, capsys):
    images.write(stills[2], photo[::-1])
    assert main(["predict", *stills, "--fps", "25", "--follow", "largest"]) == 0
    (note,) = capsys.readouterr().err.splitlines()
    assert note.startswith("keras-paf: day.1: there is a cut at frame 2")


def test_the_count_is_written_said_and_drawn(monkeypatch, capsys):
    tracked = as_poses(side_on(elbow=bends([120], seconds=1, rest=0, rate=9)), rate=9)
    frames = read_frames("a.mp4")
    pairs = zip(frames, (poses.replace(image_size=None) for poses in tracked), strict=True)
    monkeypatch.setattr("keras_paf.video.track_frames", lambda *_: pairs, raising=False)
    Path("a.mp4").rename("=a.mp4").copy("a.mp4")
    assert main("predict =a.mp4 --repetitions r.csv --show angles --draw one.mp4".split()) == 0
    assert "identity 1 did 1 repetition, by right_elbow" in capsys.readouterr().out
    (row,) = csv.DictReader(Path("r.csv").read_text("utf-8-sig").splitlines())
    assert (row["file"], row["name"], row["measure"]) == ("'=a.mp4", "right_elbow", "flexion")
    assert float(row["most"]) == pytest.approx(120, abs=5)
    assert len(list(read_frames("one.mp4"))) == 10


def test_the_labelling_loop(capsys):
    assert main("frames a.mp4 frames --count 3".split()) == 0
    assert [path.name for path in images.find("frames")] == [f"a_00000{n}.png" for n in (0, 5, 9)]
    assert main("frames a.mp4 unsure --count 1 --model".split()) == 0
    assert [path.name for path in images.find("unsure")] == ["a_000005.png"]
    assert "a_000005.png: found 0 (usually 3)\n" in capsys.readouterr().out

    assert main("predict frames --coco labels.json".split()) == 0
    labels = keras_paf.labels.load("labels.json", "frames")
    assert (labels.skeleton, labels.notes) == (
        keras_paf.skeletons.COCO,
        ["labels.json is marked as model-labelled."],
    )
    assert [len(photo.labelled) for photo in labels.photos] == [3, 0, 3]
    assert keras_paf.evaluate(labels)["AP"] == pytest.approx(1)


@pytest.mark.parametrize("count", [1, 3])
def test_sleap_io_reads_the_deeplabcut_file(count):
    sleap_io = pytest.importorskip("sleap_io", reason="the sleap extra is not installed")
    assert main(f"predict a.mp4 --max-people {count} --deeplabcut d.csv --json a.json".split()) == 0
    # It takes the points only of rows that name a photo, as for DeepLabCut's own predictions.
    labels = sleap_io.load_file("d.csv")
    assert sorted(labels.skeleton.node_names) == sorted(keras_paf.skeletons.COCO.names)
    assert len(labels.tracks) == (count if count > 1 else 0)
