import json

import cv2
import numpy as np
import pytest

from keras_paf import InputError, Skeleton, data, labels, losses
from keras_paf.core.description import Description
from keras_paf.data.pipeline import samples
from tests.helpers import encoded, tiny_network

NAMES = ["left_eye", "right_eye", "nose"]
FACE = Skeleton(NAMES, [(0, 2), (1, 2)])
POINTS = np.array([[50, 40], [90, 40], [70, 75]])


def write_face(folder, names=NAMES, zoom=1, orientation=1, labelled=(2, 2, 2)):
    """One photo with a red, a green and a blue joint, and a white crowd."""
    folder.mkdir()
    pixels = np.zeros((120 * zoom, 160 * zoom, 3), np.uint8)
    for point, colour in zip(POINTS * zoom, np.eye(3) * 255, strict=True):
        cv2.circle(pixels, point.tolist(), 5 * zoom, colour.tolist(), -1)
    pixels[:, 125 * zoom :] = 255
    (folder / "a.jpg").write_bytes(encoded(pixels, "JPEG", orientation, quality=95, subsampling=0))
    annotations = [
        {"image_id": 1, "keypoints": np.column_stack([POINTS * zoom, labelled]).ravel().tolist()},
        {"image_id": 1, "iscrowd": 1, "bbox": [125 * zoom, 0, 35 * zoom, 120 * zoom]},
    ]
    category = {"id": 1, "keypoints": names, "skeleton": [[1, 3], [2, 3]]}
    content = {
        "images": [{"id": 1, "file_name": "a.jpg"}],
        "annotations": annotations,
        "categories": [category],
    }
    (folder / "a.json").write_text(json.dumps(content))
    return data.write_records(labels.load(folder / "a.json", folder), folder / "records")


def centre(weights, stride=1):
    rows, columns = (np.indices(weights.shape) + 0.5) * stride - 0.5
    return np.array([(columns * weights).sum(), (rows * weights).sum()]) / weights.sum()


@pytest.mark.parametrize(("zoom", "orientation"), [(1, 1), (9, 1), (3, 6)])
def test_targets_and_masks_follow_the_pixels(tmp_path, zoom, orientation):
    records = write_face(tmp_path / "face", zoom=zoom, orientation=orientation)
    options = data.Augmentation(rotation=180, colour=0, shift=0.1)
    batches = data.load(
        records, tiny_network(FACE, size=160), batch_size=24, crop=192, augment=options, repeat=True
    )
    pixels, (heatmaps, *_), (weights, *_) = next(batches.as_numpy_iterator())
    hands = []
    for image, heatmap, weight in zip(pixels, heatmaps, weights, strict=True):
        dots = [centre((2 * image[..., c] - image.sum(2) - 40).clip(0)) for c in range(3)]
        (ax, ay), (bx, by) = dots[1] - dots[0], dots[2] - dots[0]
        hands.append(ax * by > ay * bx)
        for joint, dot in enumerate([0, 1, 2] if hands[-1] else [1, 0, 2]):  # Mirrored eyes swap.
            assert np.abs(centre(heatmap[..., joint], 8) - dots[dot]).max() < 0.6
        cells = image.min(2).reshape(24, 8, 24, 8)
        assert not weight[cells.min((1, 3)) > 240].any()
        assert weight[cells.max((1, 3)) < 20].all()
    assert set(hands) == {True, False}


@pytest.mark.slow
def test_seeded_repeatable_and_new_each_pass(arrows):
    model = tiny_network(arrows.skeleton)

    def two_passes(**options):
        dataset = data.load(arrows, model, crop=64, **options)
        return np.array([np.concatenate([batch[0] for batch in dataset]) for _ in range(2)])

    first = two_passes(seed=1)
    assert first.shape == (2, 12, 64, 64, 3)
    assert np.array_equal(first, two_passes(seed=1))
    assert not np.array_equal(first[0], first[1])
    assert not np.array_equal(first, two_passes(seed=2))
    plain = two_passes(augment=False)
    assert np.array_equal(plain[0], plain[1])
    assert np.array_equal(
        plain[0, 0], cv2.imread(str(arrows.folder.parent / "photos/0.png"))[..., ::-1]
    )


def test_sets_mix_by_name_and_unlabelled_joints_are_masked(tmp_path):
    sets = [
        write_face(tmp_path / "a", ["Nose", "tail", "LEye"]),
        write_face(tmp_path / "b", labelled=(2, 2, 0)),
    ]
    batches = data.load(sets, tiny_network(FACE, size=160), augment=False)
    _, (heatmaps, *_), (joint_weights, limb_weights, *_) = next(batches.as_numpy_iterator())
    assert joint_weights.any((1, 2)).tolist() == [[True, False, True], [True, True, False]]
    assert limb_weights.any((1, 2)).tolist() == [[True, True, False, False], [False] * 4]
    assert np.allclose(centre(heatmaps[0, ..., 2], 8), POINTS[0], atol=0.5)
    with pytest.raises(InputError, match="the model has none"):
        data.load(sets, tiny_network(Skeleton(["x", "y"], [(0, 1)])))


def test_only_paired_sides_are_mirrored():
    lopsided = Skeleton([*NAMES, "left_ear"], [(0, 1), (1, 2), (2, 3)])
    numbered = Skeleton(["1", "2"], [(0, 1)])
    assert [data.Augmentation().mirrors(one) for one in (FACE, lopsided, numbered)] == [
        True,
        False,
        False,
    ]
    with pytest.raises(InputError, match="left_ear"):
        data.Augmentation(mirror=True).mirrors(lopsided)


@pytest.mark.slow
def test_stock_fit_on_photos_of_nobody(tmp_path):
    records, model = (
        write_face(tmp_path / "a", labelled=(0, 0, 0)),
        tiny_network(FACE, background=True),
    )
    model.compile(optimizer="adamw", loss=losses.MaskedL2())
    history = model.fit(
        data.load(records, model, augment=False), epochs=3, verbose=0, shuffle=False
    ).history["loss"]
    assert all(0 < loss < 1 for loss in history)


def test_the_sheet_shows_masks(tmp_path):
    description = Description(FACE, size=160)
    sheet = data.sample_sheet(
        samples(write_face(tmp_path / "a"), description, 160, None), description
    )
    assert sheet.shape == (480, 160, 3)
    assert sheet[60, 150].tolist() == [254, 127, 127]
