"""Seeded damage to the remaining kinds of file gives a result or an InputError."""

import contextlib
import io

import numpy as np
import pytest
import scipy.io
from PIL import Image

from keras_paf import InputError, Skeleton, data, labels, metrics, skeletons
from keras_paf.media.video_reader import read_frames
from tests.helpers import mutations, write_clip

pytestmark = pytest.mark.filterwarnings("ignore")


def assert_survives(read, path, content, count=200):
    path.write_bytes(content)
    read(path)  # Otherwise every damaged copy would be refused for some other reason.
    refused = count
    for damaged in mutations(content, count):
        path.write_bytes(damaged)
        with contextlib.suppress(InputError):
            read(path)
            refused -= 1
    assert 0 < refused < count


def test_skeleton_files(tmp_path):
    assert_survives(Skeleton.load, tmp_path / "a.json", skeletons.COCO.to_json().encode())


def test_track_labels(tmp_path):
    assert_survives(metrics.read_mot, tmp_path / "a.txt", b"1,1,399,182,121,229,1\n2,1,3,1,2,2,1\n")


def test_manifests(tmp_path, arrows):
    (tmp_path / "shard-00000.tfrecord").symlink_to(arrows.shards[0])
    content = (arrows.folder / "manifest.json").read_bytes()
    assert_survives(
        lambda path: data.Records.open(path.parent), tmp_path / "manifest.json", content
    )


def test_mpii(tmp_path, arrow_labels):
    content = f'[{{"image": "0.png", "joints": {[[1, 2]] * 16}, "joints_vis": {[1] * 16}}}]'
    assert_survives(
        lambda path: labels.load(path, arrow_labels.parent), tmp_path / "a.json", content.encode()
    )


def test_lsp(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "im00001.jpg")
    file = io.BytesIO()
    scipy.io.savemat(file, {"joints": np.ones((14, 3, 1))}, do_compression=True)
    assert_survives(lambda path: labels.load(path, tmp_path), tmp_path / "a.mat", file.getvalue())


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_videos(tmp_path, photo, suffix):
    clip = write_clip(tmp_path / f"a{suffix}", [photo[:16, :16]] * 3)
    assert_survives(lambda path: list(read_frames(path)), clip, clip.read_bytes())
