"""A One Euro filter (Casiez et al., 2012): strong on a still joint, and light on a moving one."""

import numpy as np

RESTING_CUTOFF = 1.0  # Hz.
CUTOFF_PER_SPEED = 20.0  # More Hz for each body size a second, so it suits any resolution.
SPEED_CUTOFF = 1.5


def smooth_step(
    state: np.ndarray, measured: np.ndarray, seconds: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """The next state (people, joints, 4): x, y and their velocities, NaN for an unseen joint.

    Args:
        measured: A state at rest at the measured places. A joint that reappears starts there.
        seconds: (people, 1), since `state`.
    """
    seconds = seconds[..., None]
    position, velocity = state[..., :2], state[..., 2:]
    change = measured[..., :2] - position
    velocity = velocity + _gain(SPEED_CUTOFF, seconds) * (change / seconds - velocity)
    speed = np.linalg.norm(velocity, axis=2, keepdims=True) / sizes[:, None, None]
    position = position + _gain(RESTING_CUTOFF + CUTOFF_PER_SPEED * speed, seconds) * change
    return np.where(np.isnan(state), measured, np.concatenate([position, velocity], axis=2))


def _gain(cutoff: float | np.ndarray, seconds: np.ndarray) -> np.ndarray:
    return 1 / (1 + 1 / (2 * np.pi * cutoff * seconds))
