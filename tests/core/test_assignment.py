import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from keras_paf.core.assignment import best_pairs


def test_it_finds_as_good_a_pairing_as_scipy():
    random = np.random.default_rng(0)
    for _ in range(300):
        shape = random.integers(0, 7, 2)
        similarity = random.random(shape) * (random.random(shape) < random.random())
        rows, columns = best_pairs(similarity)
        assert len(set(rows)) == len(set(columns)) == len(rows) == min(shape)
        best = similarity[linear_sum_assignment(similarity, maximize=True)].sum()
        assert similarity[rows, columns].sum() == pytest.approx(best)
