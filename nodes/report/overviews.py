"""Report sections that compare several data sets or methods."""

from collections.abc import Iterator, Sequence

import pandas as pd

from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.evaluation.conclusions import (
    CONCLUSION_LABELS,
    CONCLUSION_TONES,
    Row,
    describe_conclusion,
    describe_next_step,
    has_evidence,
)
from cogloom.nodes.plots.study_summaries import plot_method_comparison
from cogloom.nodes.plots.study_tables import filter_by_label, get_unique_labels
from cogloom.nodes.report.phrases import AUC_EXPLANATION, format_series
from cogloom.nodes.report.study import (
    describe_permutation_test,
    get_split_count_warnings,
    read_headlines,
    read_records,
)
from cogloom.nodes.report.values import Part, Section, Summary, TableBlock
from cogloom.nodes.tables.values import Table

_SUMMARY_HEADINGS = {
    "dataset": "Data set",
    "method": "Method",
    "conclusion": "Conclusion",
    "auc": "AUC",
    "auc_low": "95% CI lower",
    "auc_high": "95% CI upper",
    "baseline_auc": "Baseline",
    "chance_high": "Null 97.5%",
    "chance_p": "p, approximate",
    "p": "p, exact",
    "genes": "Genes",
    "stability": "Stability",
}


def _label_conclusions(headline: pd.DataFrame) -> Table:
    return Table(headline.assign(conclusion=headline["conclusion"].map(CONCLUSION_LABELS)))


def _merge_contrast_column(frame: pd.DataFrame) -> pd.DataFrame:
    if "contrast" not in frame:
        return frame
    names = frame["dataset"] + (": " + frame["contrast"]).fillna("")
    return frame.assign(dataset=names).drop(columns="contrast")


def make_dataset_overview(headline: pd.DataFrame, chance: pd.DataFrame) -> list[Part]:
    noun = "contrasts" if "contrast" in headline else "data sets"
    headline, chance = map(_merge_contrast_column, (headline, chance))
    rows = read_headlines(headline, chance)
    separable_count = sum(row["conclusion"] == "separable" for row in rows)
    proportion = f"{separable_count} of {len(rows)}"
    verdict = f"In {proportion} {noun}, the classes can be discriminated."
    if not separable_count:
        verdict = f"None of the {len(rows)} {noun} gives clear evidence that its classes differ."
    paragraphs = [
        f"{label}: {format_series(names)}."
        for conclusion, label in CONCLUSION_LABELS.items()
        if conclusion != "separable"
        and (names := [row["dataset"] for row in rows if row["conclusion"] == conclusion])
    ]
    paragraphs.append(
        f"{AUC_EXPLANATION} The p-values are not adjusted across {noun}, so about 5% of those "
        "without an effect are false positives. Each has its own section below."
    )
    statistics = [
        (proportion, "separable"),
        (f"{headline['auc'].mean():.2f}", "mean AUC"),
        (
            f"{headline['baseline_auc'].mean():.2f}",
            "mean baseline AUC\nsame gene count, by t-test",
        ),
        (f"{headline['genes'].mean():,.0f}", "genes on average"),
    ]
    return [
        Summary(verdict, "positive" if separable_count else "negative", paragraphs, statistics),
        plot_method_comparison(headline),
        TableBlock("Overview", "", _label_conclusions(headline), _SUMMARY_HEADINGS),
    ]


def make_comparison_parts(
    headline: pd.DataFrame, chance: pd.DataFrame, differences: pd.DataFrame
) -> list[Part]:
    """Return a section for each data set, preceded by an overview if there are several."""
    sections = [
        Section(
            "dataset",
            name,
            _compare_methods(*(filter_by_label(table, "dataset", name) for table in tables)),
        )
        for tables in [(headline, chance, differences)]
        for name in get_unique_labels(headline, "dataset")
    ]
    if len(sections) < 2:
        return list(sections)
    columns = ["auc", "baseline_auc", "genes", "stability"]
    means = headline.groupby("method", sort=False)[columns].mean().reset_index()
    best = read_records(means.nlargest(1, "auc"), "headline")[0]
    summary = Summary(
        f"Over {len(sections)} data sets, {best['method']} has the highest mean AUC.",
        "inconclusive",
        ["The section of each data set tests the differences between methods."],
        [(f"{row['auc']:.2f}", row["method"]) for row in read_records(means, "headline")],
    )
    table = TableBlock("Means", "Over the data sets.", Table(means), _SUMMARY_HEADINGS)
    return [summary, plot_method_comparison(means), table, *sections]


def _compare_methods(
    headline: pd.DataFrame, chance: pd.DataFrame, differences: pd.DataFrame
) -> list[Part]:
    rows = sorted(read_headlines(headline, chance), key=lambda row: -row["auc"])
    pairs = read_records(differences, "differences", "method", "other", "difference", "low", "high")
    significant_pairs = [pair for pair in pairs if pair["low"] > 0 or pair["high"] < 0]
    # Methods share the null distribution, so the highest AUC has the strongest conclusion.
    best = rows[0]
    tone = CONCLUSION_TONES[best["conclusion"]]
    if not any(map(has_evidence, rows)):
        verdict = describe_conclusion(best)
    elif any(pair["other"] != "baseline" for pair in significant_pairs):
        verdict = f"The methods differ, and {best['method']} has the highest AUC."
    else:
        verdict = "No method is significantly more accurate than another."
    smallest = min(rows, key=lambda row: row["genes"])
    paragraphs = [
        f"All methods used the same {format_count(int(best['splits']), 'split')}. "
        f"{AUC_EXPLANATION} The highest is {best['auc']:.2f}, for {best['method']}. "
        f"{describe_permutation_test(best)} {describe_next_step(best)}".strip(),
        " ".join(_describe_differences(significant_pairs))
        or "Every difference, also from the t-test baseline, has a 95% CI that includes 0.",
        f"{smallest['method']} uses the fewest genes: {smallest['genes']:,.0f}.",
    ]
    if best["conclusion"] == "separable" and best.get("leading_pathways"):
        paragraphs.append(f"Leading groups of {best['method']}: {best['leading_pathways']}.")
    statistics = [
        (f"{row['auc']:.2f}", f"{row['method']}\nwith {row['genes']:,.0f} genes") for row in rows
    ]
    headings = {"method": "Method", "other": "Against", "difference": "Difference in AUC"}
    headings |= {"low": "95% CI lower", "high": "95% CI upper", "p": "p"}
    pairing_note = "Paired by split. CIs and p-values are not adjusted for the number of pairs."
    return [
        Summary(verdict, tone, paragraphs, statistics, get_split_count_warnings(best)),
        plot_method_comparison(headline),
        TableBlock("Scores", "", _label_conclusions(headline), _SUMMARY_HEADINGS),
        TableBlock("Differences", pairing_note, Table(differences), headings),
    ]


def _describe_differences(pairs: Sequence[Row]) -> Iterator[str]:
    for pair in pairs:
        other = "the t-test baseline" if pair["other"] == "baseline" else pair["other"]
        direction = "above" if pair["difference"] > 0 else "below"
        yield f"{pair['method']} scores {abs(pair['difference']):.2f} {direction} {other}."
