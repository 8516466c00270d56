import csv
import json
from pathlib import Path

import numpy as np
import pytest

import keras_paf
from keras_paf.cli import main
from keras_paf.media import images
from keras_paf.media.video_reader import read_frames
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
    for _ in range(2):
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


def test_the_labelling_loop():
    assert main("frames a.mp4 frames --count 3".split()) == 0
    assert [path.name for path in images.find("frames")] == [f"a_00000{n}.png" for n in (0, 5, 9)]
    assert main("frames a.mp4 unsure --count 1 --model".split()) == 0
    assert [path.name for path in images.find("unsure")] == ["a_000005.png"]

    command = "predict frames --coco labels.json".split()
    assert [main(command), main(command)] == [0, 0]
    labels = keras_paf.labels.load("labels.json", "frames")
    assert (labels.skeleton, labels.notes) == (
        keras_paf.skeletons.COCO,
        ["labels.json is marked as model-labelled."],
    )
    assert [len(photo.labelled) for photo in labels.photos] == [3, 0, 3]
    assert keras_paf.evaluate(labels)["AP"] == pytest.approx(1)

    corrected = json.loads(Path("labels.json").read_text())
    corrected["annotations"][0]["keypoints"][0] += 1
    Path("labels.json").write_text(json.dumps(corrected))
    assert main(command) == 1


@pytest.mark.parametrize("count", [1, 3])
def test_sleap_io_reads_the_deeplabcut_file(count):
    sleap_io = pytest.importorskip("sleap_io", reason="the sleap extra is not installed")
    assert main(f"predict a.mp4 --max-people {count} --deeplabcut d.csv --json a.json".split()) == 0
    # It takes the points only of rows that name a photo, as for DeepLabCut's own predictions.
    labels = sleap_io.load_file("d.csv")
    assert sorted(labels.skeleton.node_names) == sorted(keras_paf.skeletons.COCO.names)
    assert len(labels.tracks) == (count if count > 1 else 0)
