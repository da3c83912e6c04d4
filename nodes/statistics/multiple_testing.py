"""Multiple testing corrections."""

from typing import Literal

import numpy as np

from cogloom.nodes.kernels.arrays import FloatArray


def adjust_p_values(
    p: FloatArray, method: Literal["fdr", "fdr_dependent", "holm", "bonferroni", "none"] = "fdr"
) -> FloatArray:
    """Adjust `p` along its last axis. NaN entries are preserved and do not count as tests.

    "fdr" is Benjamini-Hochberg, and "fdr_dependent" is Benjamini-Yekutieli. SciPy's
    `false_discovery_control` rejects NaN, and rounds `p * (n / rank)` differently, which moves
    discrete permutation p-values across a significance threshold.

    >>> adjust_p_values(np.array([0.04, 0.01, 0.9]))
    array([0.06, 0.03, 0.9 ])
    >>> adjust_p_values(np.array([0.04, np.nan, 0.01, 0.03]), "holm")
    array([0.06,  nan, 0.03, 0.06])
    """
    if method == "none":
        return p
    test_count = np.count_nonzero(~np.isnan(p), axis=-1, keepdims=True)
    if method == "bonferroni":
        return np.asarray(np.minimum(p * test_count, 1))
    order, ranks = np.argsort(p, axis=-1), np.arange(1, p.shape[-1] + 1)  # NaN sorts last.
    ascending = np.take_along_axis(p, order, -1)
    if method == "holm":
        ascending = np.maximum.accumulate(ascending * (test_count + 1 - ranks), axis=-1)
    else:
        ascending = np.fmin.accumulate((ascending * test_count / ranks)[..., ::-1], -1)[..., ::-1]
    if method == "fdr_dependent":
        ascending *= np.vectorize(lambda n: (1 / ranks[:n]).sum(), otypes=[float])(test_count)
    adjusted = np.empty_like(p)
    np.put_along_axis(adjusted, order, np.minimum(ascending, 1), -1)
    return adjusted
