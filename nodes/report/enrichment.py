"""Report sections for pathway enrichment and sub-pathway tests."""

import pandas as pd

from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.enrichment.term_list import (
    MAX_FDR,
    has_calibrated_p,
    has_fdr,
    parse_term_list,
    select_reported_terms,
)
from cogloom.nodes.plots.study_tables import get_numbers, get_texts
from cogloom.nodes.report.phrases import (
    AUC_EXPLANATION,
    SIGNIFICANCE_LEVEL,
    format_series,
)
from cogloom.nodes.report.study import read_records
from cogloom.nodes.report.values import Summary, TableBlock, Tone
from cogloom.nodes.signalling.results import find_significant_pathways
from cogloom.nodes.tables.values import Table

_TERM_HEADINGS = {
    "Term_Description": "Term",
    "ID": "ID",
    "Cluster": "Cluster",
    "Fold_Enrichment": "Fold enrichment",
    "p": "p",
    "fdr": "FDR",
    "lowest_p": "Lowest subnetwork p",
    "adjusted_p": "Adjusted p",
    "occurrence": "Occurrence",
    "Up_regulated": "Up",
    "Down_regulated": "Down",
    "Direction_unknown": "Direction unknown",
    "non_Signif_Snw_Genes": "Linking",
}


def summarise_terms(frame: pd.DataFrame) -> Summary:
    """Summarise enriched terms. With ClusterTerms' columns, list one term per top cluster."""
    reported = select_reported_terms(frame)
    terms, candidate_count = parse_term_list(reported), len(parse_term_list(frame))
    if not len(terms):
        explanation = (
            f"The subnetworks contain {format_count(candidate_count, 'candidate term')}, but none "
            f"has an FDR ≤ {MAX_FDR:g} against the measured genes."
            if candidate_count
            else "The counts under Inputs show how many genes passed each step. If few were "
            "significant or matched, raise input_threshold or check the gene names."
        )
        return Summary("No term is enriched.", "negative", [explanation])
    if not has_calibrated_p(frame):
        return Summary(
            "Enrichment was not tested against the measured genes.",
            "inconclusive",
            [
                f"The subnetworks contain {format_count(candidate_count, 'candidate term')}. To "
                "test them, give PathfindR a table of all measured genes or, if it lists only the "
                "significant ones, set background to the list of measured genes."
            ],
        )
    genes, is_member = terms.membership
    statistics = [
        (f"{len(terms):,}", "enriched terms"),
        (f"{len(genes):,}", "significant genes in them"),
    ]
    top_terms, introduction = terms.head(3), "Top terms"
    if "Cluster" in frame:
        representatives = parse_term_list(reported.drop_duplicates("Cluster"))
        statistics.insert(1, (f"{reported['Cluster'].nunique():,}", "clusters of similar terms"))
        top_terms, introduction = representatives.head(3), "Top terms, one per cluster"
    label = "FDR" if has_fdr(frame) else "adjusted p"
    descriptions = (
        f"{name} ({label} = {p:.2g}, {format_count(len(top_terms.get_genes(index)), 'gene')})"
        for index, (name, p) in enumerate(zip(top_terms.names, top_terms.p, strict=True))
    )
    paragraphs = [f"{introduction}: {format_series(descriptions, 120)}."]
    term_counts = pd.Series(is_member.sum(axis=0), genes)
    if len(shared := term_counts[term_counts > 1].nlargest(5)):
        hubs = format_series(f"{gene} ({term_count})" for gene, term_count in shared.items())
        paragraphs.append(
            f"Genes in the most terms: {hubs}. A few shared genes can drive many terms."
        )
    verb = "is" if len(terms) == 1 else "are"
    verdict = (
        f"{format_count(len(terms), 'term')} {verb} enriched, led by "
        f"{format_series(terms.names[:1])}."
    )
    return Summary(verdict, "positive", paragraphs, statistics)


def make_terms_table(frame: pd.DataFrame) -> TableBlock:
    keys = [name for name in ("fdr", "p", "lowest_p", "adjusted_p") if name in frame]
    text = "Sorted by significance. Up and Down are the significant genes."
    if has_fdr(frame):
        text = f"Terms with an FDR ≤ {MAX_FDR:g} are enriched; the others are candidates. {text}"
    title = "Terms" if "lowest_p" in frame else "Enriched terms"
    table = Table(frame.sort_values(keys, kind="stable"))
    return TableBlock(title, text, table, _TERM_HEADINGS, 500)


def summarise_subpathways(pathways: pd.DataFrame, performance: pd.DataFrame | None) -> Summary:
    tested = pathways[pd.notna(get_numbers(pathways, "p"))].sort_values("p", kind="stable")
    significant = tested[find_significant_pathways(tested, SIGNIFICANCE_LEVEL)]
    changed_count = int((get_numbers(tested, "fdr") <= SIGNIFICANCE_LEVEL).sum())
    total = format_count(len(tested), "pathway")
    statistics = [
        (f"{len(significant):,} of {len(tested):,}", "pathways, at a false discovery rate of 5%")
    ]
    tone: Tone = "positive" if len(significant) else "negative"
    verdict = f"None of the {total} is differentially expressed."
    paragraphs = ["The pathways below are not significant, and are not findings."]
    if len(significant):
        verb = "has" if len(significant) == 1 else "have"
        verdict = f"{len(significant):,} of {total} {verb} a differentially expressed path."
        paragraphs = [
            f"Top pathways: {format_series(get_texts(significant.head(3), 'pathway_name'))}."
        ]
    elif changed_count and tested["fdr_specific"].isna().all():
        tone, verdict = "inconclusive", "The pathways were not compared with random genes."
        paragraphs = ["Set `specific` to true to run that test."]
    elif changed_count:
        verdict = f"None of the {total} changes more than random genes do."
    if changed_count > len(significant):
        paragraphs.append(
            f"Genes change in {format_count(changed_count, 'pathway')} (self-contained FDR ≤ 0.05)."
            " A pathway is significant only if it also outscores random measured genes on the "
            "same graph (competitive FDR ≤ 0.05)."
        )
    if untested_count := len(pathways) - len(tested):
        paragraphs.append(
            f"{format_count(untested_count, 'pathway')} could not be tested; the table gives the "
            f"reason."
        )
    for row in [] if performance is None else read_records(performance, "performance", "auc")[:1]:
        statistics.append((f"{row['auc']:.2f}", "AUC, cross-validated"))
        paragraphs.append(
            f"A classifier on the sub-pathways' genes, selected within each fold, has an AUC of "
            f"{row['auc']:.2f}. {AUC_EXPLANATION} This AUC has no permutation test, and small "
            f"studies reach 0.7 by chance; cognet-subpathways runs one."
        )
    return Summary(verdict, tone, paragraphs, statistics)


def make_subpathways_table(pathways: Table) -> TableBlock:
    headings = {"pathway_name": "Pathway", "score": "Score", "p": "p", "fdr": "FDR"}
    headings |= {"p_specific": "Competitive p", "fdr_specific": "Competitive FDR"}
    headings |= {"path": "Best path", "note": "Note"}
    return TableBlock("Pathways", "Sorted by p-value.", pathways, headings)
