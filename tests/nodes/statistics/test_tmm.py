import numpy as np
from numpy.testing import assert_allclose

from cogloom.nodes.statistics.tmm import compute_tmm_factor, compute_tmm_factors

GENES, SAMPLES = np.arange(400), np.arange(1, 5)[:, None]
# Simulated counts with zeros, many ties and a different composition in each sample.
COUNTS = (GENES * SAMPLES * 7 + SAMPLES) % 23 * (1.0 + GENES % 11)
COUNTS *= np.where(GENES < 20 * SAMPLES, SAMPLES, 1)


def test_factors_match_edger():
    """The expected values are from edgeR's `calcNormFactors`, by default and with `refColumn=1`."""
    expected = [0.9026235261, 1.1243193214, 1.0490254519, 0.9393288295]
    assert_allclose(compute_tmm_factors(COUNTS), expected, rtol=1e-9)
    expected = [1.0493754618, 1.2953368294, 0.9213427754, 0.7984820305]
    assert_allclose(compute_tmm_factors(COUNTS, reference_row=0), expected, rtol=1e-9)


def test_samples_without_a_common_gene_have_the_factor_1():
    assert compute_tmm_factor(np.array([5.0, 0]), 5, np.array([0, 7.0]), 7) == 1
