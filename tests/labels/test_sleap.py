import numpy as np
import pytest
from PIL import Image

from keras_paf import InputError, labels
from keras_paf.data.example import ignore_mask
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


SKELETON = sleap_io.Skeleton(["head", "tail"], [("head", "tail")])
ANIMAL = np.array([[10.0, 20], [40, 21]])


def film(path, length=9, scale=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_clip(path, [np.zeros((64 * scale, 96 * scale, 3), np.uint8)] * length)


def save(path, videos, animal=ANIMAL, guess=None):
    """Frame n of video n is labelled."""
    kinds = (sleap_io.Instance, animal), (sleap_io.PredictedInstance, guess)
    frames = [
        sleap_io.LabeledFrame(
            sleap_io.Video.from_filename(video),
            n,
            [kind.from_numpy(xy, SKELETON) for kind, xy in kinds if xy is not None],
        )
        for n, video in enumerate(videos)
    ]
    sleap_io.Labels(frames).save(str(path))
    return path


@pytest.mark.parametrize(
    ("written", "present", "length", "found"),
    [
        (["a", "b"], "a", 9, [0]),
        (["a", "b"], "b", 9, [1]),
        (["a", "b"], "", 9, []),
        (["day2"], "day1", 9, []),
        (["treated"], "control", 3, []),
        (["desktop"], "videos", 9, [0]),
        (["day2"], "", 3, [0]),
    ],
)
def test_a_missing_video_never_borrows_a_namesake(tmp_path, written, present, length, found):
    path = save(tmp_path / "a.slp", [film(tmp_path / "old" / one / "v.mp4") for one in written])
    film(tmp_path / "new" / present / "v.mp4", length)
    if found:
        read = labels.load(path, tmp_path / "new")
        assert [photo.path.name for photo in read.photos] == [f"v_{n:06}.png" for n in found]
        assert len(read.problems) == len(written) - len(found)
    else:
        with pytest.raises(InputError, match=r"v\.mp4: it is missing"):
            labels.load(path, tmp_path / "new")


def test_labels_follow_a_resized_video_or_photo(tmp_path):
    Image.new("RGB", (96, 64)).save(tmp_path / "a.png")
    clip = save(tmp_path / "clip.slp", [film(tmp_path / "v.mp4")])
    photos = save(tmp_path / "photos.slp", [[str(tmp_path / "a.png")]])
    film(tmp_path / "v.mp4", scale=2)
    Image.new("RGB", (192, 128)).save(tmp_path / "a.png")
    for path in (clip, photos):
        (photo,) = labels.load(path, tmp_path).photos
        assert np.allclose(photo.keypoints(2)[0, :, :2], 2 * ANIMAL + 0.5)


def test_photos_of_several_sizes_are_not_taken_for_resized_ones(tmp_path):
    paths = [str(tmp_path / name) for name in ("a.png", "b.png")]
    for scale, path in enumerate(paths, 1):
        Image.new("RGB", (96 * scale, 64 * scale)).save(path)
    for photo in labels.load(save(tmp_path / "a.slp", [paths, paths]), tmp_path).photos:
        assert np.allclose(photo.keypoints(2)[0, :, :2], ANIMAL)


@pytest.mark.parametrize("tail", [[80, 41], [np.nan, np.nan]])
def test_an_uncorrected_animal_is_ignored_whole(tmp_path, tail):
    guess = np.array([[50.0, 40], tail])
    path = save(tmp_path / "a.slp", [film(tmp_path / "v.mp4")], guess=guess)
    (photo,) = labels.load(path, tmp_path).photos
    assert ignore_mask(photo)[33:48, 44:86].all() and not ignore_mask(photo)[:, :5].any()
    assert [one.ignored for one in photo.individuals] == [False, True]


def test_predictions_alone_are_called_so(tmp_path):
    path = save(tmp_path / "a.slp", [film(tmp_path / "v.mp4")], None, ANIMAL)
    with pytest.raises(InputError, match="only predictions"):
        labels.load(path, tmp_path)
