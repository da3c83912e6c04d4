"""Linear discriminant analysis with a ridge on the within-class correlation matrix."""

import numpy as np
from scipy.special import logit

from cogloom.nodes.classification.fitted import LinearModel
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray

# The ridge at a cost of 1. A ridge of 1 gives the same AUC, but more extreme probabilities.
_RIDGE = 4
# The degrees of freedom with which each variance is shrunk towards the median variance.
_PRIOR_DF = 4


def fit_shrinkage_lda(values: FloatArray, is_positive: BoolArray, cost: float) -> LinearModel:
    """Solve (R + ridge * I) w = d, for `values` of shape (gene_count, sample_count).

    R is the within-class covariance and d the difference of the class means, both in units of each
    gene's moderated SD (regularised discriminant analysis, Friedman 1989).
    """
    positive_means, negative_means = (values[:, m].mean(1) for m in (is_positive, ~is_positive))
    residuals = values - np.where(is_positive, positive_means[:, None], negative_means[:, None])
    residual_df, ridge = max(len(is_positive) - 2, 1), _RIDGE / cost
    squares = np.square(residuals).sum(axis=1)
    variances = (squares + _PRIOR_DF * np.median(squares) / residual_df) / (residual_df + _PRIOR_DF)
    # The lower bound applies to a gene that is constant within each class.
    variances = np.maximum(variances, 1e-6 * values.var(axis=1))
    sds = np.sqrt(np.where(np.ptp(values, axis=1) > 0, variances, np.inf))

    # The thin SVD keeps the cost linear in the larger of the gene count and the sample count.
    axes, singular_values, _ = np.linalg.svd(residuals / sds[:, None], full_matrices=False)
    eigenvalues, differences = (
        singular_values**2 / residual_df,
        (positive_means - negative_means) / sds,
    )
    correction = axes @ (eigenvalues / (eigenvalues + ridge) * (differences @ axes))
    weights = (differences - correction) / (ridge * sds)
    intercept = logit(is_positive.mean()) - weights @ (positive_means + negative_means) / 2
    return LinearModel(weights=weights.tolist(), intercept=float(intercept))
