"""The best one-to-one pairing. `lap` is a fortieth of SciPy's size, and loads at once."""

import lap
import numpy as np


def best_pairs(similarity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns whose similarities have the highest sum, as many as can be paired."""
    if not similarity.size:
        return np.arange(0), np.arange(0)
    _, columns, _ = lap.lapjv(similarity.max() - similarity.astype(float), extend_cost=True)
    rows = np.flatnonzero(columns >= 0)
    return rows, columns[rows].astype(int)
