import numpy as np
from scipy import stats

from cogloom.nodes.statistics.distributions import compute_pearson3_tail


def test_pearson3_tail_equals_scipy():
    scores, skewness = np.meshgrid(
        [*np.linspace(-8, 30, 77), -np.inf, np.inf, np.nan], [-1, 0, 1e-5, 2e-5, 0.1, 1, 4, np.nan]
    )
    expected = stats.pearson3.sf(scores, np.maximum(skewness, 0))
    np.testing.assert_allclose(compute_pearson3_tail(scores, skewness), expected, rtol=1e-13)
