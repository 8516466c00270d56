"""One person through our refiner: frame a crop, read the answer, and look again if they lean."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from keras_paf.core.outputs import RefinerOutputs
from keras_paf.core.refiner_description import RefinerDescription
from keras_paf.second_pass import framing, merging
from keras_paf.second_pass.heatmaps import tolerance
from keras_paf.second_pass.limbs import HYSTERESIS, choose_limbs

SHOWN_SHARE = 0.3  # A joint frames the next look if it shows this much of what the best one does.
AGREEING_LOOKS = 0.08  # Two places within this share of a person's size are averaged.

# From a crop's matrix and its hint to the refiner's answer, for a batch of one.
type Network = Callable[[Any, Any], RefinerOutputs]


class Look(NamedTuple):
    """What the refiner saw in one crop.

    Attributes:
        xy: (joints, 2), in the photo.
        fit: (joints, 1): the expected OKS of that place.
        shows: (joints, 1): the chance that the joint shows.
        person: The chance that the crop holds anyone.
    """

    xy: Any
    fit: Any
    shows: Any
    person: Any


class Looker(NamedTuple):
    """Looks at the people of one photo.

    Attributes:
        last: (joints, 3): in a video, the person's last pose, which breaks ties.
    """

    network: Network
    description: RefinerDescription
    xp: Any = np
    last: Any = None

    def look(self, points: Any, turn: Any, find: Any, mirrored: bool = False) -> Look:
        """Look once.

        Args:
            points: (points, 3). All of them frame the crop, and those with a score make its hint.
            find: (joints, 3): what is known of the refiner's joints. It may be all zeros.
        """
        description, xp = self.description, self.xp
        joints, size = len(description.skeleton), description.crop_size
        turn = turn @ framing.MIRRORED if mirrored else turn
        centre, step = framing.window(points[:, :2], turn, description, xp)
        matrix = framing.crop_matrix(centre, step, turn, size, xp)
        answer = self.network(matrix, framing.hint(points, matrix, description, xp))
        place = xp.reshape(answer.place, [joints, *description.cells[::-1]])
        shows = _sigmoid(xp.reshape(answer.shows, [joints, 1, 1]), xp)
        if mirrored:
            order = description.skeleton.mirror_order
            place, shows = xp.take(place, order, axis=0), xp.take(shows, order, axis=0)

        chances = xp.exp(xp.maximum(place, -25.0))

        def in_crop(keypoints: Any) -> Any:
            xy = framing.to_crop(keypoints[:, :2], matrix, size, xp)
            return xp.concatenate([xy, keypoints[:, 2:]], 1)

        find, last = in_crop(find), None if self.last is None else in_crop(self.last)
        peaks = tolerance(description, tuple(range(joints))).peak(chances, xp, last)
        table = xp.reshape(xp.concatenate([*peaks, shows], 2), [joints, 4])
        table = choose_limbs(chances, table, find, description, xp, last)
        xy = framing.to_photo(table[:, :2], matrix, size, xp)
        return Look(xy, table[:, 2:3], table[:, 3:], _sigmoid(xp.reshape(answer.person, []), xp))

    def best_look(self, points: Any, turn: Any, find: Any, loop: Callable | None = None) -> Look:
        """`look`, and again from its answer while that leans, or is turned and in doubt.

        Inside a graph, `loop` is `tf.while_loop`, so that the network appears in it once.
        """
        config, joints, xp = self.description.config, len(self.description.skeleton), self.xp
        count = max(points.shape[0], joints)  # A loop's values keep their shapes.

        def step(looks: Any, _: Any, points: Any, turn: Any, best: Look, best_score: Any) -> tuple:
            look = self.look(points, turn, find)
            score, next_turn = self.score(look), self.upright(look)
            leans = xp.sum(turn * next_turn) / 2 < math.cos(math.radians(config.lean))
            in_doubt = (turn[1, 1] < 1) & (score < config.doubt)
            again = (leans | in_doubt) & (look.person > config.least_person)
            is_best = score > best_score
            return (
                looks + 1,
                again & (looks + 1 < config.most_looks),
                _repeated(self.outline(look), count, xp),
                next_turn,
                Look(*(xp.where(is_best, *pair) for pair in zip(look, best, strict=True))),
                xp.maximum(score, best_score),
            )

        nothing = Look(
            *(np.zeros(shape, np.float32) for shape in ((joints, 2), (joints, 1), (joints, 1), ()))
        )
        start = 0, True, _repeated(points, count, xp), turn, nothing, -1.0
        return (loop or _while_loop)(lambda _, again, *rest: again, step, start)[4]

    def with_mirror_image(self, look: Look, find: Any) -> Look:
        """Take a mirrored look too. Places that agree are blended, or else the surer is taken."""
        other = self.look(self.outline(look), self.upright(look), find, mirrored=True)
        weight, other_weight = (np.square(one.fit * one.shows) + 1e-6 for one in (look, other))
        apart = np.linalg.norm(look.xy - other.xy, axis=1, keepdims=True)
        agree = apart < AGREEING_LOOKS * np.ptp(other.xy, axis=0).max()
        share = np.where(agree, other_weight / (weight + other_weight), other_weight > weight)
        rest = ((one + two) / 2 for one, two in zip(look[1:], other[1:], strict=True))
        return Look(look.xy + share * (other.xy - look.xy), *rest)

    def outline(self, look: Look) -> Any:
        """The joints that show, to frame another look by. The rest wait at the middle of those."""
        xp = self.xp
        shown = xp.astype(look.shows >= SHOWN_SHARE * xp.max(look.shows), np.float32)
        middle = xp.sum(look.xy * shown, 0) / xp.sum(shown)
        return xp.concatenate([middle + shown * (look.xy - middle), shown], 1)

    def upright(self, look: Look) -> Any:
        keypoints = self.xp.concatenate([look.xy, look.fit * look.shows], 1)
        names, config = self.description.skeleton.names, self.description.config
        return framing.upright(keypoints, names, config, self.xp)

    def score(self, look: Look) -> Any:
        # The half joint in the divisor ranks someone of few joints below an equally sure whole one.
        quality = self.xp.sum(look.fit * look.shows) / (self.xp.sum(look.shows) + 0.5)
        return quality * look.person**self.description.config.person_power

    def keypoints(self, look: Look, find: Any) -> Any:
        """(joints, 3). Where the find has a joint close by, its place counts a little too."""
        config, xp = self.description.config, self.xp
        confidence, offsets = xp.minimum(look.fit * look.shows, 1.0), find[:, :2] - look.xy
        area = merging.areas(xp.concatenate([look.xy, confidence], 1)[None], xp)
        squares = xp.sum(offsets * offsets, 1)
        nearness = merging.oks_nearness(squares, area, self.description.skeleton, xp)
        weight = config.find_weight * find[:, 2:] * xp.transpose(nearness)
        least = config.least_showing
        if self.last is not None:
            least = least * xp.where(self.last[:, 2:] > 0, 1 / HYSTERESIS, HYSTERESIS)
        scores = xp.where(look.shows >= least, confidence, 0.0)
        return xp.concatenate([look.xy + offsets * weight / (weight + look.fit), scores], 1)


def _while_loop(goes_on: Callable, step: Callable, values: tuple) -> tuple:
    while goes_on(*values):
        values = step(*values)
    return values


def _repeated(points: Any, count: int, xp: Any) -> Any:
    return xp.take(points, np.arange(count, dtype=np.int32) % points.shape[0], axis=0)


def _sigmoid(logits: Any, xp: Any) -> Any:
    return 0.5 + 0.5 * xp.tanh(logits / 2)
