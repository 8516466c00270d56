"""A stand-in for the network draws each joint's chances where a test says, in any crop."""

import cv2
import numpy as np
import pytest
import tensorflow as tf

from keras_paf import skeletons
from keras_paf.core.outputs import RefinerOutputs
from keras_paf.core.refiner_description import CELL, RefinerDescription
from keras_paf.pipeline import arrays
from keras_paf.second_pass import framing
from keras_paf.second_pass.heatmaps import tolerance
from keras_paf.second_pass.looking import Looker
from tests.second_pass import oracle
from tests.second_pass.oracle import BODY, turning

COCO = skeletons.COCO
CELLS = np.stack(np.meshgrid(oracle.offsets(140, CELL), oracle.offsets(196, CELL)), 2)


def seeing(*bodies, shows=0.99, skeleton=COCO, crops=None):
    """Each body is its joints in the photo, and the chance of each being there."""

    def network(matrix, hint):
        matrix, chances = np.asarray(matrix), 1e-12
        if crops is not None:
            crops.append(matrix)
        order = skeleton.mirror_order if np.linalg.det(matrix[:, :2]) < 0 else slice(None)
        for xy, chance in bodies:
            squares = np.square(CELLS - framing.to_crop(xy, matrix, (140, 196))[:, None, None])
            blobs = np.exp(-squares.sum(3) / (2 * CELL**2)).reshape(len(xy), -1)
            chances = chances + blobs * np.reshape(chance, (-1, 1))
        place = np.log(chances / chances.sum(1, keepdims=True))
        logits = np.log(np.broadcast_to(np.divide(shows, np.subtract(1, shows)), len(skeleton)))
        return RefinerOutputs(*map(np.float32, ([place[order]], [logits[order]], [[9]])))

    return network


def found(xy, score=1):
    return np.float32(np.column_stack([xy, np.broadcast_to(score, len(xy))]))


@pytest.fixture(params=[np, arrays], ids=["NumPy", "TensorFlow"])
def read(request):
    def read(network, xy=BODY, find=None, skeleton=COCO):
        looker = Looker(network, RefinerDescription(skeleton), request.param)
        inputs = found(xy), framing.UNTURNED, found(xy, 0) if find is None else found(find)
        if request.param is arrays:
            inputs = *map(tf.constant, inputs), tf.while_loop
        return np.asarray(looker.keypoints(looker.best_look(*inputs), inputs[2]))

    return read


def swapped(xy, *parts, skeleton=COCO):
    rows = enumerate(zip(skeleton.names, skeleton.mirror_order, strict=True))
    return xy[[other if name.endswith(parts) else own for own, (name, other) in rows]]


def test_peaks_match_the_oracle():
    random, joints = np.random.default_rng(0), (0, 9, 12)
    logits = [cv2.GaussianBlur(random.normal(size=(56, 40)), (0, 0), 2) * 30 for _ in joints]
    chances = np.float32([np.exp(one) / np.exp(one).sum() for one in logits])
    table = np.concatenate(tolerance(RefinerDescription(COCO), joints).peak(chances), 2)[:, 0]
    for joint, own, row in zip(joints, chances, table, strict=True):
        xy, fit = oracle.likeliest_place(own.ravel(), COCO.sigmas[joint])
        assert np.allclose(row, [*xy, fit], atol=0.01)


def test_a_clear_answer_is_left_as_it_is_and_a_hidden_joint_keeps_its_place(read):
    keypoints = read(seeing((BODY, 1), shows=np.where(np.arange(17) == 3, 0.1, 0.99)))
    assert np.allclose(keypoints[:, :2], BODY, atol=1)
    assert np.flatnonzero(keypoints[:, 2] == 0).tolist() == [3]


@pytest.mark.parametrize("left", [9, 15])
def test_two_ends_on_one_limb_are_parted(read, left):
    merged = BODY.copy()
    merged[left + 1] = BODY[left]
    keypoints = read(seeing((merged, 0.7), (BODY, 0.3)))
    assert np.allclose(keypoints[:, :2], BODY, atol=1)
    assert 0.1 < keypoints[left + 1, 2] < 0.35 < keypoints[left, 2]


def test_a_limb_is_not_drawn_to_a_faint_second_peak(read):
    merged = BODY[[*range(10), 9, *range(11, 17)]]
    assert np.flatnonzero(read(seeing((merged, 0.85), (BODY, 0.15)))[:, 2] == 0).tolist() == [10]


def test_a_shin_joins_its_own_knee_but_whole_legs_are_left(read):
    network = seeing((swapped(BODY, "ankle"), 0.6), (BODY, 0.4))
    assert np.allclose(read(network)[:, :2], BODY, atol=1)
    other_way = swapped(BODY, "hip", "knee", "ankle")
    assert np.allclose(read(seeing((other_way, 1)), find=BODY)[:, :2], other_way, atol=2)


def test_legs_that_clearly_cross_stay_crossed(read):
    crossed = swapped(BODY, "ankle")
    assert np.allclose(read(seeing((crossed, 0.95), (BODY, 0.05)))[:, :2], crossed, atol=1)


def test_a_foot_changes_sides_only_with_its_leg(read):
    feet, skeleton = np.vstack([BODY, BODY[15:] + 6, BODY[15:] + 15]), skeletons.COCO_FEET
    wrong = swapped(feet, "toe", skeleton=skeleton)
    network = seeing((wrong, 0.6), (feet, 0.4), skeleton=skeleton)
    assert np.allclose(read(network, feet, skeleton=skeleton)[:, :2], feet, atol=1)


def test_a_limb_that_only_repeats_the_other_is_missing_but_knees_may_cross(read):
    one_leg, crossing = BODY[[*range(14), 13, 15, 15]], BODY[[*range(14), 13, 15, 16]]
    # The right ankle is a little surer, but the left leg is as a whole.
    shows = [*[0.9] * 14, 0.6, 0.9, 0.95]
    assert np.flatnonzero(read(seeing((one_leg, 1), shows=shows))[:, 2] == 0).tolist() == [14, 16]
    one_leg[16] += [10, 0]  # A copy's ankle is often a little off.
    assert np.flatnonzero(read(seeing((one_leg, 1), shows=shows))[:, 2] == 0).tolist() == [14, 16]
    assert read(seeing((crossing, 1), shows=shows))[:, 2].all()


@pytest.mark.parametrize(("degrees", "looks"), [(0, 1), (30, 1), (90, 2), (170, 2)])
def test_someone_who_turns_out_to_lean_gets_an_upright_look(read, degrees, looks):
    body, crops = BODY @ turning(degrees).T, []
    assert np.allclose(read(seeing((body, 1), crops=crops), body)[:, :2], body, atol=1)
    down = crops[-1][:, 1] / np.linalg.norm(crops[-1][:, 1])
    assert len(crops) == looks
    assert np.allclose(down, turning(degrees * (looks > 1))[:, 1], atol=0.01)


def after(last, network):
    looker, nothing = Looker(network, RefinerDescription(COCO), last=last), found(BODY, 0)
    return looker.keypoints(looker.best_look(found(BODY), framing.UNTURNED, nothing), nothing)


def test_the_last_pose_breaks_a_tie_between_peaks_but_not_a_clear_lead():
    other = BODY.copy()
    other[0, 0] += 30
    for last, chance, expected in ((BODY, 0.4, BODY), (other, 0.6, other), (BODY, 0.1, other)):
        nose = after(found(last), seeing((BODY, chance), (other, 1 - chance)))[0, :2]
        assert np.abs(nose - expected[0]).max() < 1


def test_legs_keep_their_last_names_but_a_crossed_shin_is_not_kept():
    renamed = swapped(BODY, "hip", "knee", "ankle")
    network = seeing((BODY, 0.25), (renamed, 0.75))
    assert np.abs(after(found(BODY), network)[13:, :2] - BODY[13:]).max() < 2
    legs = after(found(swapped(BODY, "ankle")), network)[13:, :2]
    assert min(np.abs(legs - one[13:]).max() for one in (BODY, renamed)) < 2


def test_a_joint_in_doubt_stays_showing_or_missing():
    showing = np.arange(17) % 3 > 0
    keypoints = after(found(BODY, showing), seeing((BODY, 1), shows=0.3))
    assert np.array_equal(keypoints[:, 2] > 0, showing)


def test_looks_in_doubt_come_to_an_end(read):
    body, crops = BODY @ turning(90).T, []
    read(seeing((body, 0.5), (body + 25, 0.5), crops=crops), body)
    assert len(crops) == RefinerDescription(COCO).config.most_looks


def test_a_mirrored_look_is_blended_where_it_agrees():
    other = BODY + 4
    other[9] = [160, 60]
    looker, find = Looker(seeing((BODY, 1), shows=0.9), RefinerDescription(COCO)), found(BODY, 0)
    look = looker.best_look(found(BODY), framing.UNTURNED, find)
    second = looker._replace(
        network=seeing((other, 1), shows=np.where(np.arange(17) == 9, 0.99, 0.9))
    )
    assert np.allclose(
        second.with_mirror_image(look, find).xy[[5, 9]], [BODY[5] + 2, other[9]], atol=0.4
    )
