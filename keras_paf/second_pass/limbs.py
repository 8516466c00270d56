"""Left and right limbs, each chosen as a whole.

On its own, each joint takes its best place, so two ankles can land on one leg, or a leg can change
sides at the knee. Here a left and right pair has three places: the best of each, and the best that
is left over. Its four layouts are as it is, swapped, and with either joint moved to the third
place. Max-product belief propagation along the bones finds the best layouts for a whole limb.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from keras_paf.core.refiner_description import RefinerDescription
from keras_paf.core.skeleton import Skeleton
from keras_paf.second_pass.framing import gaussian
from keras_paf.second_pass.heatmaps import Tolerance, tolerance

# (sides, layouts): each joint's place, and the joint whose chance of showing it takes.
PLACES, SHOWS = (
    np.array([[0, 1, 2, 0], [1, 0, 1, 2]], np.int32),
    np.array([[0, 1, 0, 0], [1, 0, 1, 1]], np.int32),
)
# The same as columns of (sides * places): by the joint's own side, and by the other.
OWN, OTHER = PLACES + np.array([[0], [3]], np.int32), PLACES + np.array([[3], [0]], np.int32)
MOVED = np.equal(PLACES, 2).astype(np.float32)
LAYOUTS = np.eye(4, dtype=np.float32)
FIT_FLOOR = 0.01  # So that no layout is ruled out.
VOTE_SATURATION = 5.0  # Any clear agreement with the find counts in full.
# In a video, what a joint gains by lying where one just was, and by having that one's name.
# With more for the name, legs that were mixed up as they passed stay so for a whole step.
LAST_PLACE_GAIN, LAST_NAME_GAIN = 1.0, 3.0
HYSTERESIS = 1.7  # There, thresholds move by this factor to keep a joint showing, or missing.


class Limbs(NamedTuple):
    """A skeleton's chains as index arrays. A bone is listed twice, once in each direction.

    Attributes:
        pairs: (pairs, 2): a joint of one side, and its mirror image.
        is_free: (pairs, 1): 0 for a root such as the hips, which a side view shows on one spot.
        together: (pairs, pairs): 1 for those of one chain.
        beyond: (pairs, pairs): 1 for those farther out on that chain.
        start, end, back: (bones,): each bone's pairs, and the bone that runs the other way.
        into: (pairs, bones): 1 where a bone ends.
        depth: The most bones in a row.
        order: (joints,): each joint's row in a list of the pairs' joints, then all joints.
    """

    pairs: np.ndarray
    is_free: np.ndarray
    together: np.ndarray
    beyond: np.ndarray
    start: np.ndarray
    end: np.ndarray
    back: np.ndarray
    into: np.ndarray
    depth: int
    order: np.ndarray


@functools.lru_cache(maxsize=8)
def limbs_of(skeleton: Skeleton) -> Limbs | None:
    chains = [chain for chain in skeleton.chains if len(chain) > 1]
    if not chains:
        return None
    left = np.unique(np.concatenate(chains))
    pairs = np.column_stack([left, np.take(skeleton.mirror_order, left)]).astype(np.int32)
    members = np.array([np.isin(left, chain) for chain in chains])
    together, hops = members.T @ members, skeleton.hops[np.ix_(left, left)]
    reach = skeleton.hops[np.ix_(left, [chain[-1] for chain in chains])].min(1)  # From a root.
    start, end = np.argwhere(together & (hops == 1)).T.astype(np.int32)
    order = pairs.size + np.arange(len(skeleton), dtype=np.int32)
    order[pairs.ravel()] = range(pairs.size)
    return Limbs(
        pairs,
        (reach[:, None] > 0).astype(np.float32),
        together.astype(np.float32),
        (together & (reach == reach[:, None] + hops) & (hops > 0)).astype(np.float32),
        start,
        end,
        np.lexsort((start, end)).astype(np.int32),
        np.eye(len(left), dtype=np.float32)[:, end],
        int(hops[together].max()),
        order,
    )


def choose_limbs(
    chances: Any,
    joints: Any,
    find: Any,
    description: RefinerDescription,
    xp: Any = np,
    last: Any = None,
) -> Any:
    """`joints` with each limb whole. One that only repeats the other side's does not show.

    Args:
        chances: (joints, rows, columns).
        joints: (joints, 4): each one's best x and y in the crop, its fit, and its chance to show.
        find: (joints, 3): the keypoints that the crop was framed by, in the crop. Their limbs
            hold together, even if they are named the wrong way round.
        last: (joints, 3): in a video, the last pose, in the crop.
    """
    if not (limbs := limbs_of(description.skeleton)):
        return joints
    config, blur = description.config, tolerance(description, tuple(limbs.pairs[:, 0].tolist()))
    chances, own, find = (xp.take(one, limbs.pairs, axis=0) for one in (chances, joints, find))
    places, fits = _three_places(chances, own[:, :, :2], blur, xp)
    # From here on, the axes are pairs, sides and layouts.
    xy, fit = xp.take(places, PLACES, axis=1), xp.take(fits, OWN, axis=1)
    gap = _squares(xy[:, 0] - xy[:, 1], xp) / blur.variance[:, 0]
    merit = xp.sum(xp.log(fit + FIT_FLOOR), 1)
    merit -= config.spot_cost * limbs.is_free * gaussian(gap, config.spot**2, xp)

    leeway = 1.0
    if last is not None:
        last = xp.take(last, limbs.pairs, axis=0)
        as_before, renamed = _support(places, last, blur, xp)
        merit += LAST_PLACE_GAIN * xp.maximum(as_before, renamed)
        leeway = xp.where(xp.min(last[:, :, 2], 1, keepdims=True) > 0, 1 / HYSTERESIS, HYSTERESIS)

    # Bones that cross from one limb to the other are longer, and follow the find at one end only.
    for_it, against = _support(places, find, blur, xp)
    votes = xp.tanh(VOTE_SATURATION * (for_it - against))
    agreement = (
        xp.take(votes, limbs.start, axis=0)[:, :, None] * xp.take(votes, limbs.end, axis=0)[:, None]
    )
    both_sides = xp.reshape(xp.transpose(xy, [0, 2, 1, 3]), [-1, len(LAYOUTS), 4]) / blur.body
    start, end = (xp.take(both_sides, ends, axis=0) for ends in (limbs.start, limbs.end))
    lengths = _squares(start[:, :, None] - end[:, None], xp)
    bones = config.side_gain * agreement - config.length_cost * lengths
    best = xp.take(LAYOUTS, _best(merit, bones, limbs, xp), axis=0)

    def chosen(values: Any) -> Any:
        return xp.sum(best[:, None] * values, 2)

    shows = chosen(xp.take(own[:, :, 3], SHOWS, axis=1))
    # Once a limb's two sides meet on one spot, joints that are merely close share theirs too.
    meet, are_close = (
        limbs.is_free * gaussian(chosen(gap[:, None]), (leeway * spot) ** 2, xp) > 0.5
        for spot in (config.copy_spot, config.spot)
    )
    is_shared = are_close & (limbs.together @ xp.astype(meet, np.float32) > 0)
    shows = _without_copies(shows, chosen(fit), is_shared, limbs, config.least_showing, xp)
    # A place is as sure as its likelier joint makes it, whichever of the two now has it.
    own_fit, other_fit = chosen(fit), chosen(xp.take(fits, OTHER, axis=1))
    fit = xp.maximum(own_fit, other_fit)
    shows = xp.where((chosen(MOVED) > 0.5) & (fit < config.least_fit), 0.0, shows)
    xy = xp.sum(best[:, None, :, None] * xy, 2)
    rows = xp.concatenate([xy, fit[:, :, None], shows[:, :, None]], 2)
    if last is not None:
        # Only a whole limb keeps its name. Joint by joint, one that once crossed would stay so.
        odds = xp.sum(xp.log((own_fit + FIT_FLOOR) / (other_fit + FIT_FLOOR)), 1, keepdims=True)
        odds += LAST_NAME_GAIN * chosen((as_before - renamed)[:, None])
        rows = xp.where((limbs.together @ odds < 0)[:, None], rows[:, ::-1], rows)
    return xp.take(xp.concatenate([xp.reshape(rows, [-1, 4]), joints], 0), limbs.order, axis=0)


def _three_places(chances: Any, own: Any, blur: Tolerance, xp: Any) -> tuple[Any, Any]:
    """Each pair's places (pairs, 3, 2), and each side's fit at them (pairs, sides * 3)."""
    across, down = blur.around(own, xp)
    taken = xp.max(down[:, :, :, None] * across[:, :, None], 1, keepdims=True)
    # The hole is wide, so that the slope of a peak is not taken for another.
    rest = chances * xp.square(xp.square(xp.maximum(1 - taken, 1e-2)))
    third, _ = blur.peak(xp.sum(rest, 1), xp)

    def fit(chances: Any, across: Any, down: Any) -> Any:
        return xp.sum(down[:, None] @ chances * across[:, None], 3)

    fits = xp.concatenate([fit(chances, across, down), fit(rest, *blur.around(third, xp))], 2)
    return xp.concatenate([own, third], 1), xp.reshape(fits, [-1, 6])


def _support(places: Any, pose: Any, blur: Tolerance, xp: Any) -> tuple[Any, Any]:
    """(pairs, layouts): how well a pair lies as a pose has it, and the other way round."""
    squares = _squares(pose[:, :, None, :2] - places[:, None], xp)
    support = xp.reshape(gaussian(squares, blur.variance, xp) * pose[:, :, 2:], [-1, 6])
    return xp.sum(xp.take(support, OWN, axis=1), 1), xp.sum(xp.take(support, OTHER, axis=1), 1)


def _without_copies(
    shows: Any, fit: Any, is_shared: Any, limbs: Limbs, least: float, xp: Any
) -> Any:
    """`shows` (pairs, 2). The side that is surer along the whole limb keeps a shared spot."""
    # Knees that cross share a spot too, but then the ankles beyond them both show apart.
    are_two = ~is_shared & (xp.min(shows, 1, keepdims=True) >= least)
    is_copy = is_shared & (limbs.beyond @ xp.astype(are_two, np.float32) < 0.5)
    is_behind = limbs.together @ (fit * shows) @ np.array([[1, -1], [-1, 1]], np.float32) < 0
    return xp.where(is_copy & is_behind, 0.0, shows)


def _squares(offsets: Any, xp: Any) -> Any:
    return xp.sum(offsets * offsets, -1)


def _best(merit: Any, bones: Any, limbs: Limbs, xp: Any) -> Any:
    """Each pair's layout, from merits (pairs, layouts) and (bones, start's layouts, end's)."""
    beliefs, messages = merit, np.zeros((len(limbs.start), len(LAYOUTS)), np.float32)
    for _ in range(limbs.depth):
        sent = xp.take(beliefs, limbs.start, axis=0) - xp.take(messages, limbs.back, axis=0)
        messages = xp.max(sent[:, :, None] + bones, 1)
        beliefs = merit + limbs.into @ messages
    return xp.argmax(beliefs, 1)
