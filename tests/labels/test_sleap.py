import json

import numpy as np
import pytest
from PIL import Image

from keras_paf import InputError, labels
from keras_paf.media import images
from tests.helpers import write_clip

sleap_io = pytest.importorskip("sleap_io", reason="the sleap extra is not installed")

POINTS = np.array([[10.0, 20], [40, 25], [np.nan, np.nan]])


@pytest.mark.slow
@pytest.mark.parametrize("embed", [False, True])
def test_slp_frames_come_from_the_folder_or_the_file(tmp_path, embed):
    frames = [np.full((64, 96, 3), 40 * number, np.uint8) for number in range(5)]
    clip = write_clip(tmp_path / "a.mp4", frames)
    skeleton = sleap_io.Skeleton(["beak", "back", "tail"], [("beak", "back"), ("back", "tail")])
    video, guess = (
        sleap_io.load_video(str(clip)),
        sleap_io.PredictedInstance.from_numpy(POINTS + 30, skeleton),
    )
    labelled = [
        sleap_io.LabeledFrame(video, 3, [sleap_io.Instance.from_numpy(POINTS, skeleton), guess]),
        sleap_io.LabeledFrame(video, 1, [sleap_io.PredictedInstance.from_numpy(POINTS, skeleton)]),
    ]
    sleap_io.Labels(labelled).save(str(tmp_path / "a.slp"), embed="user" if embed else False)
    (tmp_path / "moved").mkdir()
    clip.rename(tmp_path / ("gone" if embed else "moved/a.mp4"))

    found = labels.load(tmp_path / "a.slp", tmp_path / "moved")
    (photo,) = found.photos
    assert photo.keypoints(3).tolist() == [[[10, 20, 2], [40, 25, 2], [0, 0, 0]]]
    assert (len(photo.regions), found.skeleton.limbs) == (1, ((0, 1), (1, 2)))
    assert abs(images.read(photo.path).pixels.mean() - 120) < 4
    assert "frames 1" in found.notes[0]


def test_label_studio_groups_points_by_their_boxes(tmp_path):
    def load(*results):
        task = {
            "data": {"img": "/data/upload/1/0a1b2c3d-a.png"},
            "annotations": [{"result": results}],
        }
        (tmp_path / "a.json").write_text(json.dumps([task]))
        return labels.load(tmp_path / "a.json", tmp_path).photos[0]

    def point(name, x, **more):
        value = {"x": x, "y": 50, "keypointlabels": [name]}
        return {
            "type": "keypointlabels",
            "original_width": 200,
            "original_height": 100,
            "value": value,
            **more,
        }

    Image.new("RGB", (200, 100)).save(tmp_path / "a.png")
    assert load(point("beak", 10), point("tail", 20)).keypoints(2).tolist() == [
        [[20, 50, 2], [40, 50, 2]]
    ]
    boxes = [
        {"id": n, "type": "rectanglelabels", "value": {"x": 0, "y": 0, "width": 9, "height": 9}}
        for n in "ab"
    ]
    photo = load(
        *boxes, point("beak", 10, parentID="a"), point("tail", 20, parentID="a"), point("beak", 70)
    )
    assert (photo.keypoints(2)[..., 0].tolist(), len(photo.regions)) == ([[20, 40], [140, 0]], 1)
    with pytest.raises(InputError, match="a joint is there twice"):
        load(point("beak", 10), point("tail", 20), point("beak", 70))
