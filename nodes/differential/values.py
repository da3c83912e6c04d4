"""The value type of a linear model of expression."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cogloom.engine.values import Value
from cogloom.engine.views import TableView
from cogloom.nodes.expression.values import Dataset

if TYPE_CHECKING:
    from cogloom.nodes.kernels.arrays import FloatArray, IntArray
    from cogloom.nodes.statistics.moderated import ContrastFit


class LinearModel(Value):
    """The responses, design and contrasts that all genes' linear models share.

    Attributes
    ----------
    data : Dataset
        The tested genes on a log2 scale, with one row per subject and group. Its matrix holds
        nothing else, and needs no further normalisation.
    weights : ndarray of shape (sample_count, gene_count) or None
        Precision weights, if the data were counts.
    design : ndarray of shape (sample_count, term_count)
        Indicators of all groups but the last, then the covariates. It has no intercept.
    blocks : ndarray of shape (sample_count,)
        Each distinct code has its own intercept: the subjects if paired, and otherwise all 0.
    term_names, contrast_names : sequence of str
        The names of the columns of `design` and of the rows of `contrasts`.
    contrasts : ndarray of shape (contrast_count, term_count)
    """

    holds_samples = True

    data: Dataset
    weights: FloatArray | None
    design: FloatArray
    blocks: IntArray
    term_names: Sequence[str]
    contrast_names: Sequence[str]
    contrasts: FloatArray

    def fit_contrasts(self) -> ContrastFit:
        """Return the least-squares estimates of each contrast and gene, before moderation."""
        from cogloom.nodes.statistics.moderated import fit_contrasts

        values = self.data.expression.values
        return fit_contrasts(values, self.design, self.blocks, self.contrasts, self.weights)

    def views(self) -> list[TableView]:
        import pandas as pd

        samples = pd.DataFrame({"sample": self.data.expression.samples, "block": self.blocks + 1})
        design = pd.DataFrame(self.design, columns=list(self.term_names))
        return [TableView("Design", pd.concat([samples, design], axis=1))]
