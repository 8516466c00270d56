"""Which way someone faces, which gives their angles a sign.

A facing is 1 for someone who would look to the picture's right if they were stood upright, -1 for
the left, and NaN for someone who is not seen from the side, or whose pose does not tell. It does
not rest on which side the network calls the left one.
"""

import numpy as np

from keras_paf.core.body import DOWN, Body, known_or, mean_of_known, turn

FULL_WIDTHS = {"shoulder": 0.68, "hip": 0.43}  # From the front, in lengths of the trunk.
TRUNK_LENGTHS = {"thigh": 1.3, "upper_arm": 1.7}  # The trunk's, in lengths of these.
WIDEST = 0.6  # Of the full width, which is about 35 degrees off a side view.
LEAST_EVIDENCE = 0.5  # A face in profile gives 1, as does each knee that is well bent.

STEADY_SECONDS = 0.2  # The width is averaged this far each way, as shoulders twist in a stride.
TURN_SECONDS = 1.0  # It takes this long a run of evidence to turn someone who stays side on.


def facing_of(body: Body) -> np.ndarray:
    """(people,), each judged alone."""
    evidence, width = _cues(body)
    return _decided(evidence, width)


def facing_in_time(body: Body, times: np.ndarray, begins: np.ndarray) -> np.ndarray:
    """(sightings,), each judged with those before and after it.

    Args:
        body: Sightings, in runs of one person each.
        times: Of each, in seconds, rising within a run.
        begins: True at the first of each run.
    """
    evidence, width = _cues(body)
    steps = np.diff(times, prepend=0)
    period = np.median(steps[~begins]) if not begins.all() else np.inf
    # Runs are laid end to end on one clock, too far apart for any to reach the next.
    clock = np.cumsum(np.where(begins, 2 * TURN_SECONDS, steps))
    steady = _running_mean(width, clock)
    # Turning round is free where someone shows their front or back, or is out of sight.
    is_free = begins | (steps > period + TURN_SECONDS / 2) | (steady > WIDEST)
    is_wide = width > WIDEST  # For a frame or two, that may be a quick turn or a stray joint.
    costs = np.select([is_free, is_wide], [0, 2], max(TURN_SECONDS / 2 / period, 2))
    evidence[is_wide] = 0
    before = _carried(evidence, costs)
    after = _carried(evidence[::-1], np.roll(costs, -1)[::-1])[::-1]
    return _decided(before + after - evidence, steady)


def _decided(evidence: np.ndarray, width: np.ndarray) -> np.ndarray:
    is_clear = (width <= WIDEST) & (np.abs(evidence) >= LEAST_EVIDENCE)
    return np.where(is_clear, np.sign(evidence), np.nan).astype(np.float32)


def _cues(body: Body) -> tuple[np.ndarray, np.ndarray]:
    """The evidence for facing right, and the body's width as a share of its full one."""
    length = np.abs(body.trunk)
    for limb, factor in TRUNK_LENGTHS.items():
        length = known_or(length, factor * np.fmax(*np.abs(body.limbs(limb))))
    down = known_or(body.trunk, DOWN * length)
    down[down == 0] = np.nan

    def rightwards(vector: np.ndarray) -> np.ndarray:
        return (vector * np.conj(down / DOWN)).real / np.abs(down) ** 2

    widths = [
        np.abs(rightwards(np.subtract(*body.pair(part)))) / full
        for part, full in FULL_WIDTHS.items()
    ]
    # With no pair in view, the far side is hidden behind the near one, unless both ears show.
    width = known_or(mean_of_known(np.array(widths)), np.isfinite(body.pair("ear")).all(0))

    head = known_or(mean_of_known(body.pair("ear")), mean_of_known(body.pair("shoulder")))
    shins = body.limbs("shin")
    toes = np.sin(np.radians(turn(shins, body.limbs("foot"))))
    evidence = (
        _vote(rightwards(body.joint("nose") - head), 0.04, 0.16)
        + _vote(_folded(turn(shins, body.limbs("thigh"))), 15, 45).sum(0)
        + 0.5 * _vote(toes, 0.3, 0.8).sum(0)
        # An arm that is turned out from the body can seem to bend the wrong way.
        + 0.3 * _vote(_folded(turn(body.limbs("upper_arm"), body.limbs("forearm"))), 15, 60).sum(0)
    )
    return evidence, width


def _folded(bend: np.ndarray) -> np.ndarray:
    """A limb that is doubled up says as little about its direction as a straight one."""
    return np.sign(bend) * np.minimum(np.abs(bend), 180 - np.abs(bend))


def _vote(values: np.ndarray, least: float, full: float) -> np.ndarray:
    """From -1 to 1, and 0 for a value that is missing, or small enough to be noise."""
    return known_or(np.sign(values) * ((np.abs(values) - least) / (full - least)).clip(0, 1), 0)


def _running_mean(values: np.ndarray, clock: np.ndarray) -> np.ndarray:
    first, last = np.searchsorted(clock, [clock - STEADY_SECONDS, clock + STEADY_SECONDS])
    totals = np.cumsum(np.r_[0, values.clip(max=1)], dtype=float)
    return (totals[last] - totals[first]) / (last - first)


def _carried(evidence: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Viterbi's forward pass for two states: how much better the best path that faces right is."""
    lead, leads = 0.0, []
    for own, cost in zip(evidence.tolist(), costs.tolist(), strict=True):
        lead = own + min(max(lead, -cost), cost)
        leads.append(lead)
    return np.array(leads)
