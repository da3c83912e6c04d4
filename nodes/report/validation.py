"""Report sections for external validation and for prediction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.classification.confusion import PROBABILITY_PREFIX
from cogloom.nodes.classification.model_file import AnyModel, SavedModel
from cogloom.nodes.classification.novelty import MAX_DISTANCE
from cogloom.nodes.evaluation.conclusions import (
    CONCLUSION_COLUMNS,
    CONCLUSION_TONES,
    describe_conclusion,
    has_evidence,
)
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.plots.class_plots import plot_confusion_matrix
from cogloom.nodes.plots.performance import plot_probabilities
from cogloom.nodes.plots.study_tables import get_texts
from cogloom.nodes.report.cohort_comparison import (
    count_cohort_predictions,
    describe_cohorts,
    plot_cohort_calibration,
)
from cogloom.nodes.report.multiclass import (
    make_class_table,
    make_confusion_table,
    summarise_classes,
)
from cogloom.nodes.report.phrases import (
    AUC_EXPLANATION,
    format_interval,
    format_p_value,
    format_series,
    quote_label,
)
from cogloom.nodes.report.study import describe_strata, read_records
from cogloom.nodes.report.values import Part, Summary, TableBlock
from cogloom.nodes.tables.values import Table


def make_validation_parts(
    headline: pd.DataFrame,
    predictions: pd.DataFrame,
    pathways: pd.DataFrame,
    figures: Sequence[Part],
    model: AnyModel | None,
    test: Dataset | None,
    cohort_names: tuple[str, str],
) -> list[Part]:
    """Return the summary and the figures. `cohort_names` starts with the training cohort's."""
    if model is None or test is None:
        return [summarise_validation(headline, predictions, pathways), *figures]
    introduction = describe_cohorts(model, test, *cohort_names)
    counts = count_cohort_predictions(model, test, predictions)
    tables = [make_confusion_table(counts)]
    if test.class_names:
        summary = summarise_classes(headline, counts, introduction)
        tables.insert(0, make_class_table(headline))
    else:
        classes = f"{quote_label(test.positive)} and {quote_label(test.negative)}"
        summary = summarise_validation(headline, predictions, pathways, classes)
        summary = replace(summary, paragraphs=[introduction, *summary.paragraphs])
    calibration = plot_cohort_calibration(model, predictions)
    return [summary, plot_confusion_matrix(counts), calibration, *figures, *tables]


def summarise_validation(
    headline: pd.DataFrame,
    predictions: pd.DataFrame,
    pathways: pd.DataFrame,
    classes: str = "the validation cohort's classes",
) -> Summary:
    required_columns = (
        "genes",
        "auc",
        "auc_low",
        "auc_high",
        "sensitivity",
        "specificity",
        "baseline_auc",
    )
    row = read_records(headline, "headline", *required_columns, "p", *CONCLUSION_COLUMNS)[0]
    is_positive = [
        bool(record["positive"]) for record in read_records(predictions, "predictions", "positive")
    ]
    verdict = describe_conclusion(row, classes)
    paragraphs = [
        f"A model of {format_count(int(row['genes']), 'gene')} was applied to "
        f"{format_count(len(is_positive), 'sample')}, {sum(is_positive)} of them positive. "
        f"{AUC_EXPLANATION} Permuting their labels{describe_strata(row)} "
        f"gives {format_p_value(row['p'])}. A baseline with the same number of genes, selected by "
        f"t-test, has an AUC of {row['baseline_auc']:.2f}."
    ]
    if len(pathways) and has_evidence(row):
        names = [
            record["pathway_name"] for record in read_records(pathways, "pathways", "pathway_name")
        ]
        paragraphs.append(f"The model's top pathways: {format_series(names[:3])}.")
    statistics = [
        (
            f"{row['auc']:.2f}",
            f"AUC\n95% CI {format_interval(row['auc_low'], row['auc_high'])}",
        ),
        (f"{row['sensitivity']:.0%}", "sensitivity\ntrue positive rate"),
        (f"{row['specificity']:.0%}", "specificity\ntrue negative rate"),
        (f"{row['baseline_auc']:.2f}", "baseline AUC\nsame gene count, by t-test"),
    ]
    is_unbalanced = has_evidence(row) and min(row["sensitivity"], row["specificity"]) <= 0.5
    threshold_warning = (
        "The model ranks the samples better than chance, but misclassifies at least half of one "
        "class. Its decision threshold does not transfer to this cohort."
    )
    return Summary(
        verdict,
        CONCLUSION_TONES[row["conclusion"]],
        paragraphs,
        statistics,
        [threshold_warning] * is_unbalanced,
    )


def make_validation_tables(
    metrics: Table, pathways: Table, predictions: Table, genes: Table
) -> list[TableBlock]:
    metric_headings = {
        "contrast": "Contrast",
        "metric": "Metric",
        "value": "Value",
        "low": "95% CI lower",
        "high": "95% CI upper",
    }
    pathway_headings = {
        "contrast": "Contrast",
        "rank": "#",
        "pathway_name": "Pathway",
        "pathway_id": "ID",
        "genes": "Genes",
    }
    return [
        TableBlock("Metrics", "", metrics, metric_headings | {"baseline": "Baseline"}),
        TableBlock("Pathways", "The model's pathways, by rank.", pathways, pathway_headings),
        *_make_prediction_tables(predictions, genes),
    ]


def _make_prediction_tables(predictions: Table, genes: Table) -> list[TableBlock]:
    predicted = {
        "sample": "Sample",
        "positive": "Is positive",
        "class": "True class",
        "predicted": "Predicted class",
    }
    predicted |= {
        name: f"P({name.removeprefix(PROBABILITY_PREFIX)})"
        for name in predictions.frame.columns
        if name.startswith(PROBABILITY_PREFIX)
    }
    predicted |= {
        "probability": "Probability",
        "genes": "Genes measured",
        "similarity": "Similarity",
        "distance": "Distance",
        "atypical": "Atypical",
    }
    similarity_note = (
        "Similarity is the correlation with the training reference profile. Distance is to the "
        f"nearest training class, in SDs; above {MAX_DISTANCE:g}, a sample is atypical."
    )
    gene_headings = {
        "contrast": "Contrast",
        "gene": "Gene",
        "pathways": "Groups",
        "measured": "Measured",
    }
    gene_headings |= {"log_fc": "log₂ fold change", "shift": "Shift"}
    shift_note = (
        "Fold changes are from the training set. Shift is the offset from its mean, in SDs."
    )
    return [
        TableBlock("Predictions", similarity_note, predictions, predicted, 2000),
        TableBlock("Genes", shift_note, genes, gene_headings),
    ]


def make_prediction_parts(model: AnyModel, predictions: Table, genes: Table) -> list[Part]:
    predicted = Counter(get_texts(predictions.frame, "predicted"))
    samples = format_count(predicted.total(), "sample")
    is_binary = isinstance(model, SavedModel)
    named_class = model.positive if isinstance(model, SavedModel) else predicted.most_common()[0][0]
    summary = Summary(
        f"The model assigns {predicted[named_class]:,} of {samples} to {quote_label(named_class)}.",
        "inconclusive",
        [
            f"The model: {model.describe()}",
            "These samples have no class labels, so accuracy cannot be assessed here; see the "
            "study that trained the model. Every sample is assigned to one of the model's classes, "
            "even if it belongs to none; those far from all are marked as atypical.",
        ],
        [
            (f"{sample_count:,}", quote_label(name))
            for name, sample_count in predicted.most_common()
        ],
    )
    figures = [plot_probabilities(predictions.frame, named_class)] if is_binary else []
    return [summary, *figures, *_make_prediction_tables(predictions, genes)]
