"""Report sections that summarise more than two classes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.classification.confusion import compute_confusion_matrix
from cogloom.nodes.evaluation.conclusions import CONCLUSION_LABELS, describe_conclusion
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.plots.class_plots import plot_confusion_matrix
from cogloom.nodes.plots.expression_plots import plot_pca
from cogloom.nodes.report.phrases import (
    AUC_EXPLANATION,
    format_class_sizes,
    format_series,
    quote_label,
)
from cogloom.nodes.report.study import read_records
from cogloom.nodes.report.values import Part, Summary, TableBlock, Tone
from cogloom.nodes.tables.values import Table

_CLASS_HEADINGS = {
    "contrast": "Contrast",
    "conclusion": "Conclusion",
    "auc": "AUC",
    "auc_low": "95% CI lower",
    "auc_high": "95% CI upper",
    "baseline_auc": "Baseline",
    "conclusion_p": "p",
    "leading_pathways": "Top pathways",
}


def make_confusion_table(counts: pd.DataFrame, note: str = "") -> TableBlock:
    table = counts.add_prefix("predicted ").rename_axis("true class").reset_index()
    return TableBlock("Confusion matrix", note, Table(table))


def make_class_table(headline: pd.DataFrame) -> TableBlock:
    table = Table(headline.assign(conclusion=headline["conclusion"].map(CONCLUSION_LABELS)))
    note = "Each class against the rest. The p-values are not adjusted for the number of classes."
    return TableBlock("Classes", note, table, _CLASS_HEADINGS)


def summarise_classes(headline: pd.DataFrame, counts: pd.DataFrame, introduction: str) -> Summary:
    """`headline` has a row for each class of the confusion matrix `counts`, in the same order."""
    rows = read_records(headline, "headline", "auc", "macro_auc", "baseline_auc", "conclusion")
    by_name = dict(zip(map(quote_label, counts.index), rows, strict=True))
    separable = [name for name, row in by_name.items() if row["conclusion"] == "separable"]
    tone: Tone = "positive"
    verdict = f"Each of the {len(rows)} classes can be discriminated from the rest."
    if not separable:
        tone, verdict = "negative", "No class can clearly be discriminated from the rest."
    elif len(separable) < len(rows):
        tone = "inconclusive"
        verdict = f"Only {format_series(separable)} can clearly be discriminated from the rest."
    paragraphs = [
        f"{introduction} The macro AUC is the mean of the classes' AUCs. {AUC_EXPLANATION}",
        " ".join(
            f"{describe_conclusion(row, f'{name} and the rest')[:-1]} (AUC {row['auc']:.2f})."
            for name, row in by_name.items()
        ),
    ]
    recalls = np.diag(counts) / counts.sum(axis=1)
    statistics = [
        (f"{rows[0]['macro_auc']:.2f}", "macro AUC"),
        (f"{recalls.mean():.0%}", f"balanced accuracy\nchance is {1 / len(rows):.0%}"),
        (
            f"{headline['baseline_auc'].mean():.2f}",
            "baseline macro AUC\nsame gene count, by t-test",
        ),
    ]
    warnings = [
        f"Only {recall:.0%} of {quote_label(str(name))} samples are assigned to their class."
        for name, recall in recalls.items()
        if separable and recall <= 0.5
    ]
    return Summary(verdict, tone, paragraphs, statistics, warnings)


def make_class_overview(
    data: Dataset, headline: pd.DataFrame, predictions: pd.DataFrame
) -> Sequence[Part]:
    """Summarise the one-vs-rest studies of `data`."""
    tested = predictions.drop_duplicates(["split", "sample"])
    counts = compute_confusion_matrix(tested["class"], tested["predicted"], data.class_names)
    splits = format_count(int(headline["splits"].iloc[0]), "split")
    introduction = (
        f"The data have {format_class_sizes(data.count_classes())} samples. Each class was studied "
        f"against the rest on the same {splits}, and has its own section below."
    )
    note = f"Counts are sums over the test sets of {splits}, so a sample can count several times."
    return [
        summarise_classes(headline, counts, introduction),
        plot_confusion_matrix(counts, note),
        plot_pca(data),
        make_class_table(headline),
        make_confusion_table(counts, note),
    ]
