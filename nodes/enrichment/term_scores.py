"""Per-sample expression scores of enriched terms."""

import numpy as np
import pandas as pd

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.enrichment.term_list import parse_term_list, select_reported_terms
from cogloom.nodes.expression.matrices import get_gene_rows, get_sample_names
from cogloom.nodes.expression.values import Dataset


def score_terms(
    frame: pd.DataFrame, data: Dataset, *, reporter: Reporter = LOG_REPORTER
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the mean z-scores of each term's significant genes, and the unscored terms."""
    terms = parse_term_list(select_reported_terms(frame))
    genes, is_member = terms.membership
    columns = [data.column_of(gene) for gene in genes]
    is_measured = np.array([column is not None for column in columns], np.bool_)
    values = pd.DataFrame(
        get_gene_rows(data, [column for column in columns if column is not None]).T
    )
    values = values.where(values.isna() | (values.max() > values.min()))
    z_scores = ((values - values.mean()) / values.std()).to_numpy(np.float64).T
    weights = is_member[:, is_measured].astype(np.float64)
    value_counts = weights @ ~np.isnan(z_scores)
    scores = weights @ np.nan_to_num(z_scores) / np.where(value_counts > 0, value_counts, np.nan)

    identifiers = pd.DataFrame({"ID": terms.ids, "Term_Description": terms.names}, dtype="str")
    has_score = value_counts.any(axis=1)
    reasons = np.select(
        [~is_member.any(axis=1), ~weights.any(axis=1)],
        ["it has no significant gene", "none of its genes is in the data"],
        "its genes do not vary",
    )
    dropped = identifiers.assign(reason=pd.array(reasons, dtype="str"))[~has_score]
    if not is_measured.all():
        missing_genes = [
            gene for gene, is_present in zip(genes, is_measured, strict=True) if not is_present
        ]
        reporter.note(
            f"{len(missing_genes):,} of the terms' genes are not in the data: "
            f"{format_list(missing_genes, 4)}"
        )
    if len(dropped):
        reporter.warn(
            f"{format_count(len(dropped), 'term')} cannot be scored: "
            f"{format_list(dropped['ID'], 4)}"
        )
    table = pd.concat([identifiers, pd.DataFrame(scores, columns=get_sample_names(data))], axis=1)
    return table[has_score], dropped
