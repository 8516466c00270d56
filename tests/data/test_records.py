import shutil

import numpy as np
import pytest

from keras_paf import InputError, data, labels
from keras_paf.data import records as records_module


def test_shards_hold_every_photo_and_label(arrow_labels, tmp_path, monkeypatch):
    monkeypatch.setattr(records_module, "PHOTOS_A_SHARD", 5)
    source = labels.load(arrow_labels, arrow_labels.parent)
    records = data.write_records(source, tmp_path / "records")
    assert (len(records.shards), records.joint_counts) == (3, [48] * 3)
    for (stored, file), photo in zip(records.photos(), source.photos, strict=True):
        assert file == photo.path.read_bytes()
        assert np.array_equal(stored.keypoints(3), photo.keypoints(3))
    parts = [{photo.id for photo, _ in part.photos()} for part in records.hold_out()]
    assert (len(parts[0]), len(parts[1]), len(parts[0] | parts[1])) == (11, 1, 12)


def test_a_truncated_photo_is_named(arrow_labels, tmp_path):
    photos = shutil.copytree(arrow_labels.parent, tmp_path / "photos")
    source = labels.load(arrow_labels, photos)
    (photos / "3.png").write_bytes((photos / "3.png").read_bytes()[:2000])
    assert len(data.write_records(source, tmp_path / "records")) == 11
    assert "3.png" in source.problems[0]


def test_nothing_is_half_written_or_overwritten(arrows, arrow_labels, tmp_path, monkeypatch):
    source = labels.load(arrow_labels, arrow_labels.parent)
    with pytest.raises(InputError, match="already exists"):
        data.write_records(source, arrows.folder)
    monkeypatch.setattr(records_module, "write_json", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        data.write_records(source, tmp_path / "records")
    assert not list(tmp_path.iterdir())


def test_a_cut_shard_is_refused(arrows, tmp_path):
    copy = shutil.copytree(arrows.folder, tmp_path / "copy")
    (copy / "shard-00000.tfrecord").write_bytes(b"cut")
    with pytest.raises(InputError, match="shard-00000"):
        data.Records.open(copy)
