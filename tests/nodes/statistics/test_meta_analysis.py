import math

import numpy as np
import pytest
from scipy import stats

from cogloom.nodes.statistics.meta_analysis import compute_replication_p, pool_effects

from helpers.data import make_rng


def pool_plainly(effects, variances):
    weights = [1 / variance for variance in variances]
    fixed = np.average(effects, weights=weights)
    q = sum(weight * (effect - fixed) ** 2 for weight, effect in zip(weights, effects, strict=True))
    excess = max(0, q - (len(effects) - 1))
    tau_squared = excess / (sum(weights) - sum(weight**2 for weight in weights) / sum(weights))
    weights = [1 / (variance + tau_squared) for variance in variances]
    mean, error = np.average(effects, weights=weights), 1 / math.sqrt(sum(weights))
    return mean, error, 2 * stats.norm.sf(abs(mean) / error), tau_squared, excess / q


def test_pooled_effects_match_a_plain_reference():
    rng = make_rng()
    effects, variances = rng.normal(0.5, 0.6, (4, 50)), rng.uniform(0.05, 0.4, (4, 50))
    effects[0, :10] = np.nan
    for column, actual in enumerate(np.transpose(pool_effects(effects, variances))):
        rows = slice(int(column < 10), None)
        assert actual == pytest.approx(pool_plainly(effects[rows, column], variances[rows, column]))


def test_a_feature_of_one_study_is_not_pooled():
    assert np.isnan(pool_effects(np.array([[1.0], [np.nan]]), np.full((2, 1), 0.1)).p).all()


def test_an_effect_in_one_study_does_not_replicate():
    p_values = make_rng().uniform(size=(3, 20_000))
    p_values[1] = 1e-30
    assert (compute_replication_p(p_values) <= 0.05).mean() == pytest.approx(0.05, abs=0.005)
