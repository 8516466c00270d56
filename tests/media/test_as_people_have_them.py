import io
from fractions import Fraction

import cv2
import numpy as np
import pytest
from PIL import Image, ImageSequence

import keras_paf
from keras_paf import InputError
from keras_paf.core.files import walk
from keras_paf.media import images
from keras_paf.media.orientation import ORIENTATIONS, make_upright
from keras_paf.media.video_reader import read_frames
from keras_paf.video import open_video, track_frames
from tests.helpers import CASES, encoded, needs_data, write_clip


def assert_close(pixels, expected, levels=4):
    assert pixels.shape == expected.shape
    assert np.abs(pixels.astype(int) - expected).mean() <= levels


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_few_bits_in_16(photo, bits, suffix):
    deep = photo.astype(np.uint16) << (bits - 8)
    assert_close(images.read(cv2.imencode(suffix, deep[..., ::-1])[1].tobytes()).pixels, photo, 0)
    assert_close(
        images.read(cv2.imencode(suffix, deep[..., 1])[1].tobytes()).pixels[..., 1],
        photo[..., 1],
        0,
    )
    assert_close(images.read(deep).pixels, photo, 0)


def test_only_people_who_show_are_found(photo):
    alpha = np.broadcast_to(255 * (np.arange(512) > 340), photo.shape[:2])
    cutout = np.dstack([photo, alpha]).astype(np.uint8)
    assert [len(poses) for poses in keras_paf.predict([cutout, encoded(cutout)])] == [1, 1]
    assert len(keras_paf.predict(cutout * np.uint8([1, 1, 1, 0]))) == 3


@pytest.mark.parametrize("suffix", [".tif", ".png", ".webp", ".gif"])
def test_several_frames_are_for_track(photo, tmp_path, suffix):
    first, *rest = (Image.fromarray(one) for one in (0 * photo, photo, photo[:, ::-1]))
    first.save(path := tmp_path / f"a{suffix}", save_all=True, append_images=rest, duration=100)
    with pytest.raises(InputError, match=r"3 frames, which keras_paf\.track"):
        keras_paf.predict(path)
    tracked = list(keras_paf.track(path, fps=10, refine=False))
    assert [(len(poses), poses.time) for poses in tracked] == [(0, 0), (3, 0.1), (3, 0.2)]


def test_heic_and_a_jpeg_with_a_second_picture_are_photos(photo):
    assert_close(images.read(encoded(photo, "HEIF", 6, quality=90)).pixels, photo)
    extra = [Image.new("RGB", (8, 8))]
    assert_close(
        images.read(encoded(photo, "MPO", save_all=True, append_images=extra, quality=95)).pixels,
        photo,
    )


def test_an_upload_is_an_image_and_a_video_is_not(photo, tmp_path):
    upload = io.BytesIO(encoded(photo))
    upload.read()
    for given in (upload, bytearray(upload.getvalue())):
        assert_close(images.read(given).pixels, photo, 0)
    with pytest.raises(InputError, match=r"a\.mp4: .*use keras_paf\.track"):
        keras_paf.predict(write_clip(tmp_path / "a.mp4", [photo]))


def test_a_reused_buffer_gives_each_frame_its_own_people(photo, tmp_path):
    def reusing():
        buffer = photo.copy()
        for number in range(8):
            buffer[:] = photo * (number % 2)
            yield buffer

    predictor = keras_paf.Predictor(refine=False)
    assert [len(poses) for poses in predictor.stream(reusing())] == [0, 3] * 4
    pages = [Image.fromarray(one.copy()) for one in reusing()]
    file = Image.open(io.BytesIO(encoded(pages[0], "TIFF", save_all=True, append_images=pages[1:])))
    assert [len(poses) for poses in predictor.stream(ImageSequence.Iterator(file))] == [0, 3] * 4
    with open_video(tmp_path / "a.mp4") as write:
        for number, pixels in enumerate(reusing()):
            write(pixels, number / 25)
    assert [frame.pixels.mean() > 20 for frame in read_frames(tmp_path / "a.mp4")] == [0, 1] * 4


def test_a_search_follows_links_without_looping(tmp_path):
    for name in ("in/deep/a.jpg", "elsewhere/b.jpg", "c.jpg"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    for link, target in {
        "again": "in/deep",
        "deep/loop": "in",
        "more": "elsewhere",
        "up": ".",
    }.items():
        (tmp_path / "in" / link).symlink_to(tmp_path / target)
    assert walk(tmp_path / "in") == [tmp_path / "in/deep/a.jpg", tmp_path / "in/more/b.jpg"]


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_display_matrices_and_wide_pixels(photo, tmp_path, orientation):
    transposed, flip_x, flip_y = ORIENTATIONS[orientation]
    x, y = (-65536 if flip else 65536 for flip in (flip_x, flip_y))
    matrix = [0, y, 0, x, 0, 0] if transposed else [x, 0, 0, 0, y, 0]

    def tag(stream):
        stream.set_display_matrix([*matrix, 0, 0, 1 << 30])
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    path = write_clip(tmp_path / "a.mp4", [cv2.resize(photo, (256, 342))], prepare=tag)
    (frame,) = read_frames(path)
    assert_close(frame.pixels, make_upright(photo, orientation), 5)
    with open_video(tmp_path / "b.mp4", path) as write:
        write(frame.pixels, 0)
    assert next(read_frames(tmp_path / "b.mp4")).pixels.shape == frame.pixels.shape


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".ts"])
def test_a_late_start_is_not_a_cut(photo, tmp_path, suffix):
    path = write_clip(tmp_path / f"a{suffix}", [photo[:32, :32]] * 20, 10 + np.arange(20) / 25)
    assert len(list(read_frames(path))) == 20


@pytest.mark.parametrize("suffix", [".ts", ".mp4", ".mkv"])
def test_damage_in_the_middle_is_reported_after_the_rest(tmp_path, suffix):
    noise = np.random.default_rng(0).integers(0, 255, (60, 48, 48, 3), np.uint8)
    content = bytearray(write_clip(path := tmp_path / f"a{suffix}", noise).read_bytes())
    content[len(content) // 2 : len(content) * 6 // 10] = bytes(
        len(content) * 6 // 10 - len(content) // 2
    )
    path.write_bytes(content)
    done = []
    with pytest.raises(InputError, match="damaged"):
        done.extend(frame.time for frame in read_frames(path))
    assert len(done) > 25


@needs_data
@pytest.mark.parametrize("name", ["hflip.mp4", "sar2.mp4", "thumbfirst.mkv", "cam.m2ts"])
def test_real_files_show_the_three_players(name):
    frame, poses = next(track_frames(CASES / "media" / name))
    assert (frame.pixels.shape, len(poses)) == ((480, 640, 3), 3)
