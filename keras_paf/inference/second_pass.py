"""The second pass for `predict`: the pipeline's own parts, with the pixels taken by OpenCV."""

import numpy as np

from keras_paf.core.joint_names import refiner_indices
from keras_paf.core.parts import DECODING, FRAMING, MERGING, REFINER, Framing, Look
from keras_paf.core.poses import Poses
from keras_paf.core.threads import map_ahead
from keras_paf.inference import resize
from keras_paf.inference.engines import RefinerEngine
from keras_paf.inference.onnx_engine import available_cores, one_core
from keras_paf.media.images import Upright


def refine(
    engine: RefinerEngine, photo: Upright, candidates: Poses, mirror: bool
) -> list[np.ndarray]:
    """The final keypoints and scores, best first. `mirror` looks at everyone a second time."""

    def looks_at(keypoints: np.ndarray) -> list[np.ndarray]:
        first = look(engine, photo, keypoints)
        second = look(engine, photo, first.next_keypoints, mirrored=True) if mirror else first
        return [first.table, second.table]

    def on_one_core(keypoints: np.ndarray) -> list[np.ndarray]:
        with one_core():
            return looks_at(keypoints)

    # A person to each core is fastest. Those left over get all the cores in turn.
    cores = available_cores()
    shared_out = len(candidates) // cores * cores if cores > 1 else 0
    tables = [
        *map_ahead(on_one_core, candidates.keypoints[:shared_out]),
        *map(looks_at, candidates.keypoints[shared_out:]),
    ]
    skeleton = engine.description.skeleton
    looks = np.array(tables, np.float32).reshape(len(candidates), 2, len(skeleton), 5)
    return engine.run(
        MERGING,
        candidates.keypoints,
        candidates.scores,
        looks[:, 0],
        looks[:, 1],
        *refiner_indices(candidates.skeleton.names, skeleton.names),
        np.array([photo.width, photo.height], np.float32),
    )


def look(
    engine: RefinerEngine, photo: Upright, keypoints: np.ndarray, mirrored: bool = False
) -> Look:
    """Frame a crop around keypoints (joints, 3), and read the refiner's answer."""
    pairs = (-1 if mirrored else 1, 1), (photo.width, photo.height), photo.pixels.shape[1::-1]
    framing = Framing(*engine.run(FRAMING, keypoints, *np.array(pairs, np.float32)))
    crop = resize.crop(photo.pixels, framing, engine.description.crop_size)
    answer = engine.run(REFINER, crop, framing.hints)
    return Look(*engine.run(DECODING, *answer, framing.centre, framing.step))
