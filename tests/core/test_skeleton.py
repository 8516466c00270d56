import json
import re
from itertools import pairwise

import numpy as np
import pytest

from keras_paf import InputError, Skeleton, skeletons
from keras_paf.core.joint_names import joint_sources, match_names


def chain(*names, **options):
    return Skeleton(names, pairwise(names), **options)


def test_presets():
    sizes = [(len(preset), len(preset.limbs)) for preset in skeletons.PRESETS.values()]
    assert sizes == [(17, 21), (21, 25), (26, 31), (133, 141), (18, 19), (16, 15)]
    assert skeletons.COCO.mirror_order[:5] == [0, 2, 1, 4, 3]
    assert skeletons.OPENPOSE.limbs[9] == (2, 16)
    assert not any(preset.unpaired for preset in skeletons.PRESETS.values())


@pytest.mark.parametrize(
    "pair",
    ["left_eye right_eye", "LEye REye", "LEFT-EYE RIGHT-EYE", "eye.L eye.R", "leftear rightear",
     "lwri rwri", "LWRIST RWRIST", "wingL wingR", "l_paw r_paw",
     "front_left_paw front_right_paw", "L1 R1"],
)  # fmt: skip
def test_mirror_pairs_come_from_names(pair):
    assert chain("leg", "rear", *pair.split()).mirror_pairs == ((2, 3),)


def test_a_side_without_a_partner_is_known():
    assert chain("nose", "left_eye", "upright").unpaired == ["left_eye"]
    assert not chain("nose", "left_eye", "other", mirror_pairs=[("left_eye", "other")]).unpaired


def test_names_that_only_look_sided_allow_mirroring():
    assert not chain("T12", "L1", "L5", "chin_cleft", "left_hip", "right_hip").unpaired
    assert chain("head", "L1", "R1", "L2").unpaired == ["L2"]
    assert match_names(["L5"], ["5"]) == [None]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a", "a"], []), "'a' is listed twice"),
        ((["a", "b"], [("a", "c")]), "no joint 'c'"),
        ((["a", "b"], [(0, 2)]), "no joint 2"),
        ((["a", "b"], [("a", "a")]), "'a' to itself"),
        ((["a", "b"], [("a", "b"), ("b", "a")]), "listed twice"),
        ((["a", "b", "c"], [("a", "b")]), "connects joint 'c'"),
        ((["a", "b"], [("a", "b")], None, [0.1, 0]), "sigma of joint 'b'"),
        ((["a", "b", "c"], [(0, 1), (1, 2)], [(0, 1), (1, 2)]), "'b' is in more than one"),
    ],
)
def test_errors_name_the_joint_or_limb(arguments, message):
    with pytest.raises(InputError, match=message):
        Skeleton(*arguments)


def test_files(tmp_path):
    path = tmp_path / "skeleton.json"
    for skeleton in (*skeletons.PRESETS.values(), chain("kopf", "füße")):
        skeleton.save(path, overwrite=True)
        skeleton.save(path)  # The same one loses nothing.
        assert Skeleton.load(path) == skeleton
    with pytest.raises(InputError, match="overwrite=True"):
        skeletons.COCO.save(path)
    category = {"keypoints": skeletons.COCO.names, "skeleton": [[16, 14], [2, 1]]}
    path.write_text(json.dumps({"categories": [category]}), "utf-8-sig")
    assert Skeleton.load(path) == skeletons.COCO
    path.write_text('{"names": ["a", "b"]}')
    with pytest.raises(InputError, match=r"skeleton.json: 'limbs' is missing"):
        Skeleton.load(path)


def test_names_match_across_spellings():
    assert match_names(["left_wrist", "nose", "tail"], ["Nose", "LWrist"]) == [1, 0, None]
    assert joint_sources(["neck", "tail"], skeletons.COCO.names) == [(5, 6), (-1, -1)]


@pytest.mark.parametrize("paws", ["FL_paw FR_paw", "pawHL pawHR", "LF RF", "hlpaw hrpaw"])
def test_names_that_differ_by_one_l_and_r_are_sided(paws):
    skeleton = chain("left_ear", "right_ear", *paws.split())
    assert (skeleton.mirror_pairs, skeleton.unpaired) == (((0, 1), (2, 3)), [])


def test_sides_in_doubt_forbid_mirroring():
    assert chain("left_ear", "right_ear", "FL_paw").unpaired == ["FL_paw"]
    assert "No partner for LL, LR" in chain("LL", "LR", "RL", "RR").describe_pairs()


def test_cocos_joints_keep_their_sigmas_in_any_spelling_and_order():
    names = [
        name.replace("left_", "L").replace("right_", "R").title() for name in skeletons.COCO.names
    ]
    assert chain(*names[::-1]).sigmas == skeletons.COCO.sigmas[::-1]
    assert chain("nose", "left_ear", "right_ear").sigmas is None


def chain_names(skeleton):
    return [[skeleton.names[joint] for joint in chain] for chain in skeleton.chains]


@pytest.mark.parametrize("name", skeletons.PRESETS)
def test_chains_are_the_arms_and_the_legs_with_their_hands_and_feet(name):
    skeleton = skeletons.PRESETS[name]
    for root, words in (
        ("left_shoulder", "elbow|wrist|hand|thumb|finger"),
        ("left_hip", "knee|ankle|heel|toe"),
    ):
        (chain,) = (chain for chain in chain_names(skeleton) if chain[-1] == root)
        assert set(chain[:-1]) == {
            one for one in skeleton.names if re.match(f"left_.*({words})", one)
        }


def test_further_joints_keep_cocos_sigmas_and_a_face_is_paired():
    whole = skeletons.WHOLEBODY
    assert whole.sigmas[:17] == skeletons.COCO_FEET.sigmas[:17] == skeletons.COCO.sigmas
    named = dict(zip(whole.names, whole.sigmas, strict=True))
    assert [named[one] for one in ("right_heel", "face_0", "face_67", "left_thumb4")] == [
        0.066,
        0.042,
        0.008,
        0.047,
    ]
    face = np.array(whole.mirror_order[23:91]) - 23
    assert np.flatnonzero(face == range(68)).tolist() == [8, 27, 28, 29, 30, 33, 51, 57, 62, 66]
    assert face[[0, 17, 31, 36, 39, 41, 48, 59, 61, 67]].tolist() == [
        16,
        26,
        35,
        45,
        42,
        46,
        54,
        55,
        63,
        65,
    ]


@pytest.mark.parametrize("name", ["coco", "coco_feet", "halpe", "wholebody"])
def test_coco_extended_by_a_preset_is_that_preset(name):
    assert skeletons.COCO.extended(skeletons.PRESETS[name]) == skeletons.PRESETS[name]
