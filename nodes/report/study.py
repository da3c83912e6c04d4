"""The summary and the tables of a classification study."""

import math
from collections.abc import Iterator, Mapping

import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.evaluation.conclusions import (
    CONCLUSION_COLUMNS,
    CONCLUSION_TONES,
    MIN_PERMUTATIONS,
    Row,
    describe_conclusion,
    describe_next_step,
    get_confounders,
    has_evidence,
)
from cogloom.nodes.evaluation.pathway_evidence import is_enrichment_tested, select_significant_genes
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.report.covariates import describe_covariates
from cogloom.nodes.report.pathway_evidence import describe_selected_pathways
from cogloom.nodes.report.phrases import (
    AUC_EXPLANATION,
    SIGNIFICANCE_LEVEL,
    format_interval,
    format_p_value,
    format_series,
    quote_label,
)
from cogloom.nodes.report.values import Summary, TableBlock
from cogloom.nodes.tables.values import Table

_MIN_SPLIT_COUNT, _MIN_STABILITY = 20, 0.3


def read_records(frame: pd.DataFrame, port: str, *required_columns: str) -> list[Row]:
    if missing := [name for name in required_columns if name not in frame]:
        raise InputError(
            f"`{port}` lacks the columns {format_list(missing)}.", f"Wire a study's {port} table."
        )
    return [{str(name): cell for name, cell in row.items()} for row in frame.to_dict("records")]


def read_headlines(headline: pd.DataFrame, chance: pd.DataFrame) -> list[Row]:
    """Return the rows of `headline`, with the number of approximate and exact permutations."""
    required_columns = "top", "splits", "genes", "auc", "auc_low", "auc_high", "baseline_auc"
    null_columns = "chance_low", "chance_high", *CONCLUSION_COLUMNS
    rows = read_records(headline, "headline", *required_columns, *null_columns)
    keys = [name for name in ("dataset", "method") if name in headline and name in chance]
    sizes = chance.groupby([*keys, "kind"]).size().to_dict()

    def count_permutations(row: Row, kind: str) -> int:
        return int(sizes.get((*(row[key] for key in keys), kind) if keys else kind, 0))

    return [
        {
            **row,
            "approximate_count": count_permutations(row, "approximate"),
            "exact_count": count_permutations(row, "exact"),
        }
        for row in rows
    ]


def describe_permutation_test(row: Row) -> str:
    if row["min_p"] > SIGNIFICANCE_LEVEL:
        design = f"Within the levels of {get_confounders(row)}" * (
            row["conclusion"] == "confounded"
        )
        return (
            f"{design or 'With these subjects'}, the labels have too few permutations for any AUC "
            "to be significant."
        )
    if math.isnan(row["conclusion_p"]):
        return (
            "There was no permutation test. For one, set chance_shuffles or permutations to at "
            f"least {MIN_PERMUTATIONS}."
        )
    null_sentence, p_text = "", format_p_value(row["conclusion_p"])
    if row["approximate_count"] >= MIN_PERMUTATIONS:
        direction = (
            "above"
            if row["auc"] > row["chance_high"]
            else "within"
            if row["auc"] >= row["chance_low"]
            else "below"
        )
        null_sentence = (
            f"With labels permuted{describe_strata(row)}, 95% of AUCs are "
            f"{format_interval(row['chance_low'], row['chance_high'])}, and the observed AUC lies "
            f"{direction} that range"
        )
    if row["exact_count"] < MIN_PERMUTATIONS:
        return f"{null_sentence} ({p_text}, approximate)."
    exact = f"Repeating the whole study on {row['exact_count']:,} permutations gives"
    return f"{null_sentence}. {exact} {p_text}.".removeprefix(". ")


def describe_strata(row: Row) -> str:
    return f" within the levels of {names}" if (names := get_confounders(row)) else ""


def summarise_study(tables: Mapping[str, pd.DataFrame], data: Dataset, group: str) -> Summary:
    """Summarise one study. `group` is the noun for the method's gene groups."""
    rows = read_headlines(tables["headline"], tables["chance"])
    if len(rows) != 1:
        raise InputError(f"`headline` has {len(rows)} rows, not 1.", "Select one with PickDataset.")
    (row,) = rows
    levels = read_records(tables["performance"], "performance", "top", "gain_low", "gain_high")
    row = {**next(level for level in levels if level["top"] == row["top"]), **row}
    statistics = [
        (
            f"{row['auc']:.2f}",
            f"AUC\n95% CI {format_interval(row['auc_low'], row['auc_high'])}",
        ),
        (
            format_interval(row["chance_low"], row["chance_high"]),
            "null AUC\n95% range, permuted labels",
        ),
        (f"{row['baseline_auc']:.2f}", "baseline AUC\nsame gene count, by t-test"),
        (f"{row['genes']:,.0f}", f"genes\nfrom the top {format_count(int(row['top']), group)}"),
    ]
    if row["approximate_count"] < MIN_PERMUTATIONS:
        del statistics[1]
    positive_count = int(data.is_positive.sum())
    sizes = (
        f"{positive_count} {quote_label(data.positive)} (positive) and "
        f"{len(data.rows) - positive_count} "
    )
    subject_count = len(set(data.patients.tolist()))
    subjects = f" from {subject_count:,} subjects" if subject_count < len(data.rows) else ""
    tested = (
        f"The data have {sizes}{quote_label(data.negative)} samples{subjects}. On held-out test "
        f"sets, the mean AUC over {format_count(int(row['splits']), 'split')} was "
        f"{row['auc']:.2f}. {AUC_EXPLANATION}"
    )
    paragraphs = [f"{tested} {describe_permutation_test(row)}"]
    if data.adjustment is not None and "covariate_auc" in row:
        paragraphs.append(describe_covariates(row, data.covariate_names))
        statistics.insert(-1, (f"{row['covariate_auc']:.2f}", "covariate AUC\nwithout expression"))
    if not has_evidence(row):
        paragraphs.append(
            f"The {group}s and genes below are therefore not findings: the method selects some "
            f"from any data. {describe_next_step(row)}"
        )
    elif len(tables["genes"]):
        read_records(tables["pathways"].head(0), "pathways", "pathway_name", "frequency")
        paragraphs += [
            _describe_baseline(row, group),
            describe_selected_pathways(tables["pathways"], group),
            _describe_top_genes(tables["genes"], data),
        ]
    classes = f"{quote_label(data.positive)} and {quote_label(data.negative)}"
    verdict, tone = describe_conclusion(row, classes), CONCLUSION_TONES[row["conclusion"]]
    return Summary(verdict, tone, paragraphs, statistics, list(_iter_warnings(row)))


def _describe_baseline(row: Row, group: str) -> str:
    score = f"The same number of genes selected by t-test gives an AUC of {row['baseline_auc']:.2f}"
    if math.isnan(row["gain_low"]):
        return f"{score}. The difference cannot be tested with one split."
    interval = (
        f"(95% CI of the difference: {format_interval(row['gain_low'], row['gain_high'], '+')})"
    )
    if row["gain_low"] > 0:
        return f"{score}, which is lower: the {group}s improve accuracy {interval}."
    if row["gain_high"] < 0:
        return f"{score}, which is higher: the {group}s reduce accuracy {interval}."
    return (
        f"{score}. The {group}s organise the genes, but do not significantly improve accuracy "
        f"{interval}."
    )


def _describe_top_genes(genes: pd.DataFrame, data: Dataset) -> str:
    read_records(genes.head(0), "genes", "gene", "frequency", "log_fc", "p", "fdr")
    significant, level = select_significant_genes(genes), f"an FDR of {SIGNIFICANCE_LEVEL:.0%}"
    if significant.empty:
        return f"No selected gene is significant by itself at {level}."
    gene_lists = (
        f"{format_series(names)} ({direction} in {quote_label(data.positive)})"
        for direction, is_up in (("higher", True), ("lower", False))
        if len(names := significant["gene"][(significant["log_fc"] >= 0) == is_up])
    )
    return f"Top selected genes that are significant at {level}: {'; '.join(gene_lists)}."


def get_split_count_warnings(row: Row) -> list[str]:
    text = (
        f"With only {format_count(int(row['splits']), 'split')}, the result may depend on the seed."
    )
    return [text] if row["splits"] < _MIN_SPLIT_COUNT else []


def _iter_warnings(row: Row) -> Iterator[str]:
    yield from get_split_count_warnings(row)
    if has_evidence(row) and row.get("stability", 1) < _MIN_STABILITY:
        yield (
            f"Gene selection is unstable: two splits share {row['stability']:.0%} of their genes "
            "on average."
        )


_FREQUENCY_HEADINGS = {"frequency": "Selection frequency", "mean_rank": "Mean rank"}


def make_study_tables(tables: Mapping[str, Table], group: str) -> list[TableBlock]:
    name = group[0].upper() + group[1:]
    null_headings = {"chance_frequency": "Null frequency", "chance_p": "p"}
    pathways = (
        {"rank": "#", "pathway_name": name, "pathway_id": "ID"}
        | _FREQUENCY_HEADINGS
        | null_headings
    )
    if is_enrichment_tested(tables["pathways"].frame):
        pathways |= {"enrichment_fdr": "Enrichment FDR", "driver_gene": "Driver gene"}
    genes = (
        {"rank": "#", "gene": "Gene"}
        | _FREQUENCY_HEADINGS
        | {"log_fc": "log₂ fold change", "fdr": "FDR"}
    )
    performance = {
        "top": "Top",
        "genes": "Genes",
        "auc": "AUC",
        "auc_low": "95% CI lower",
        "auc_high": "95% CI upper",
        "baseline_auc": "Baseline",
        "accuracy": "Accuracy",
        "sensitivity": "Sensitivity",
        "specificity": "Specificity",
        "stability": "Stability",
    }
    return [
        TableBlock(
            f"{name}s",
            "Sorted by selection frequency, as are the genes in each row.",
            tables["pathways"],
            pathways | {"genes": "Genes"},
            50,
        ),
        TableBlock(
            "Genes",
            "Sorted by selection frequency. Fold change (positive over negative) and FDR are from "
            "all samples.",
            tables["genes"],
            genes | {"pathways": f"{name}s"},
            100,
        ),
        TableBlock(
            "Performance",
            "Means over the splits. Stability is the fraction of genes that two splits have in "
            "common.",
            tables["performance"],
            performance,
        ),
    ]
