import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import false_discovery_control

from cogloom.nodes.statistics.multiple_testing import adjust_p_values

REFERENCES = {
    "fdr": false_discovery_control,
    "fdr_dependent": lambda p: false_discovery_control(p, method="by"),
    "holm": lambda p: [min(1, max(q * (p >= q).sum() for q in p[p <= value])) for value in p],
    "bonferroni": lambda p: np.minimum(p * len(p), 1),
    "none": lambda p: p,
}
SHAPES = st.tuples(st.integers(0, 3), st.integers(0, 12))


@pytest.mark.parametrize("method", REFERENCES)
@given(arrays(np.float64, SHAPES, elements=st.floats(1e-300, 1) | st.just(np.nan)))
def test_each_row_matches_reference_on_its_non_missing_values(method, p):
    expected = p.copy()
    for row in expected:
        row[~np.isnan(row)] = REFERENCES[method](row[~np.isnan(row)])
    np.testing.assert_allclose(adjust_p_values(p, method), expected, rtol=1e-12)
