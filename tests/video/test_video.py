import itertools
import threading

import av
import cv2
import numpy as np
import pytest

import keras_paf
from keras_paf import InputError
from keras_paf.media import camera
from keras_paf.media.sources import frames_of
from keras_paf.media.video_reader import read_frames
from keras_paf.video import open_video
from tests.helpers import write_clip

UNEVEN = [0, 0.04, 0.08, 0.3, 0.34, 0.7, 1.0, 1.04]


def test_a_file_and_an_iterable_keep_their_identities(photo, tmp_path):
    frames = [np.roll(photo, 3 * n, axis=1) for n in range(6)]
    for source in (write_clip(tmp_path / "a.mp4", frames), iter(frames)):
        tracked = list(keras_paf.track(source, fps=25, min_score=0.4))
        assert [(poses.frame, poses.time) for poses in tracked] == [(n, n / 25) for n in range(6)]
        left_to_right = {tuple(poses.ids[poses.boxes[:, 0].argsort()]) for poses in tracked}
        assert [sorted(ids) for ids in left_to_right] == [[1, 2, 3]]


def test_an_endless_source_is_read_only_as_needed(photo):
    count = itertools.count()
    next(keras_paf.track((photo for _ in count), size=64))
    assert next(count) < 20


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_rotation_tags_and_uneven_times(photo, tmp_path, rotation):
    stored = np.rot90(photo, -rotation // 90)
    path = write_clip(tmp_path / "a.mp4", [stored] * len(UNEVEN), UNEVEN, rotation)
    frames = list(read_frames(path))
    assert [frame.time for frame in frames] == pytest.approx(UNEVEN, abs=1e-3)
    assert np.abs(frames[0].pixels.astype(int) - photo).mean() < 4


@pytest.mark.parametrize(("name", "audio"), [("a.mp4", "aac"), ("a.mkv", "pcm_s16le")])
def test_the_copy_is_browser_h264_with_timing_and_audio(photo, tmp_path, name, audio):
    source = write_clip(tmp_path / name, [photo[:101, :75]] * len(UNEVEN), UNEVEN, audio=audio)
    with open_video(tmp_path / "out.mp4", source) as write:
        for frame in read_frames(source):
            write(frame.pixels, frame.time)
    copied = list(read_frames(tmp_path / "out.mp4"))
    assert [frame.time for frame in copied] == pytest.approx(UNEVEN, abs=2e-3)
    assert np.abs(copied[0].pixels[:101, :75].astype(int) - photo[:101, :75]).mean() < 5
    with av.open(str(tmp_path / "out.mp4")) as output:
        video, audio = (stream.codec_context for stream in output.streams)
        assert (video.name, video.pix_fmt, video.width, audio.name) == (
            "h264",
            "yuv420p",
            76,
            "aac",
        )
        samples = np.concatenate([frame.to_ndarray()[0] for frame in output.decode(audio=0)])
        assert len(samples) / audio.sample_rate == pytest.approx(1.08, abs=0.08)
        assert samples.std() > 0.05


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_cut_file_gives_its_frames_and_then_says_so(tmp_path, suffix):
    noise = np.random.default_rng(0).integers(0, 255, (60, 48, 48, 3), np.uint8)
    path = write_clip(tmp_path / f"cut{suffix}", noise)
    assert len(list(read_frames(path))) == 60
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    done = []
    with pytest.raises(InputError, match=r"cut\..*cut short"):
        for poses in keras_paf.track(path, size=32):
            done.append(poses.frame)
    assert 20 < len(done) < 40


def test_text_and_playlists_are_not_videos(tmp_path, photo):
    write_clip(tmp_path / "real.mp4", [photo])
    for text in ("", "hello", "ffconcat version 1.0\nfile real.mp4\n"):
        (tmp_path / "a.mp4").write_text(text)
        with pytest.raises(InputError, match=r"a\.mp4: it is not a video"):
            next(read_frames(tmp_path / "a.mp4"))


def test_a_live_source_drops_old_frames():
    taken, finished = threading.Event(), threading.Event()

    def source():
        for number in range(10):
            yield np.full((4, 4), number, np.uint8)
            taken.wait()
        finished.set()

    frames = camera.newest_frames(source())
    assert next(frames).number == 0
    taken.set()
    finished.wait()
    assert [(frame.number, frame.pixels[0, 0, 0]) for frame in frames] == [(9, 9)]


def test_a_camera_by_index(photo, tmp_path, monkeypatch):
    path, capture = write_clip(tmp_path / "a.mp4", [photo] * 3), cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda index: capture(str(path) if index == 0 else ""))
    assert len(next(keras_paf.track(0, min_score=0.4))) == 3
    with pytest.raises(InputError, match="camera 5"):
        next(keras_paf.track(5))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
@pytest.mark.parametrize(
    "settings", ["keyint=7:bframes=2", "keyint=7:bframes=3:open-gop=1:b-adapt=0"]
)
def test_a_part_of_a_clip_keeps_its_numbers_and_times(tmp_path, suffix, settings):
    def prepare(stream):
        stream.codec_context.options = {"x264-params": f"{settings}:scenecut=0"}

    frames = [np.full((32, 32, 3), 5 * number, np.uint8) for number in range(40)]
    path = write_clip(tmp_path / f"a{suffix}", frames, prepare=prepare)
    whole = [(frame.number, frame.time, frame.pixels.mean()) for frame in read_frames(path)]
    for first in range(1, 38, 3):
        part = frames_of(path, start=whole[first][1], end=whole[first + 2][1])
        assert [(one.number, one.time, one.pixels.mean()) for one in part] == whole[
            first : first + 2
        ]
    with pytest.raises(InputError, match="before the start"):
        list(keras_paf.track(path, start=9))


def test_max_people_and_follow_keep_to_one_person(photo):
    frames = [np.roll(photo, 2 * number, axis=1) for number in range(4)]
    tracked = list(keras_paf.track(frames, follow=(400, 150), start=0.03))
    assert [(poses.frame, poses.ids.tolist()) for poses in tracked] == [(n, [1]) for n in (1, 2, 3)]
    assert min(poses[0]["nose"][0] for poses in tracked) > 390
