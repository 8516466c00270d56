"""The second pass for `predict`: the pipeline's own parts, with the pixels taken by OpenCV."""

from collections.abc import Sequence

import numpy as np

from keras_paf.core.joint_names import refiner_indices
from keras_paf.core.parts import DECODING, FRAMING, MERGING, REFINER, Framing, Look
from keras_paf.core.poses import Poses
from keras_paf.core.threads import share_out
from keras_paf.inference import resize
from keras_paf.inference.engines import RefinerEngine
from keras_paf.inference.onnx_engine import available_cores, one_core
from keras_paf.media.images import Upright


def refine(engine: RefinerEngine, photo: Upright, candidates: Poses, mirror: bool) -> Poses:
    """The final people, best first. `mirror` looks at everyone a second time."""
    looks = look_at_all(engine, [(photo, one) for one in candidates.keypoints], mirror)
    return merge(engine, candidates, looks)[0]


def look_at_all(
    engine: RefinerEngine, people: Sequence[tuple[Upright, np.ndarray]], mirror: bool
) -> list[np.ndarray]:
    """For each photo and keypoints, two `Look.table`s. Without `mirror` they are the same."""

    def looks_at(person: tuple[Upright, np.ndarray]) -> np.ndarray:
        photo, keypoints = person
        first = look(engine, photo, keypoints)
        second = look(engine, photo, first.next_keypoints, mirrored=True) if mirror else first
        return np.array([first.table, second.table])

    def on_one_core(person: tuple[Upright, np.ndarray]) -> np.ndarray:
        with one_core():
            return looks_at(person)

    # A person to each core is fastest. Those left over get all the cores in turn.
    cores = available_cores()
    even = len(people) // cores * cores if cores > 1 else 0
    return [*share_out(on_one_core, people[:even]), *map(looks_at, people[even:])]


def merge(
    engine: RefinerEngine, candidates: Poses, looks: Sequence[np.ndarray]
) -> tuple[Poses, np.ndarray]:
    """The distinct people in the looks at the candidates, and which candidate each one was."""
    skeleton = engine.description.skeleton
    tables = np.array(looks, np.float32).reshape(len(candidates), 2, len(skeleton), 5)
    keypoints, scores, rows = engine.run(
        MERGING,
        candidates.keypoints,
        candidates.scores,
        tables[:, 0],
        tables[:, 1],
        *refiner_indices(candidates.skeleton.names, skeleton.names),
        np.array(candidates.image_size, np.float32),
    )
    return candidates.replace(keypoints=keypoints, scores=scores), rows


def look(
    engine: RefinerEngine, photo: Upright, keypoints: np.ndarray, mirrored: bool = False
) -> Look:
    """Frame a crop around keypoints (joints, 3), and read the refiner's answer."""
    pairs = (-1 if mirrored else 1, 1), (photo.width, photo.height), photo.pixels.shape[1::-1]
    framing = Framing(*engine.run(FRAMING, keypoints, *np.array(pairs, np.float32)))
    crop = resize.crop(photo.pixels, framing, engine.description.crop_size)
    answer = engine.run(REFINER, crop, framing.hints)
    return Look(*engine.run(DECODING, *answer, framing.centre, framing.step))
