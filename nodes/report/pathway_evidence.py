"""Sentences that name the pathways which pass a test, with near-duplicates grouped."""

from collections.abc import Sequence

import pandas as pd

from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.enrichment.redundancy import group_similar_sets
from cogloom.nodes.evaluation.pathway_evidence import (
    TOP_PATHWAY_COUNT,
    count_driver_genes,
    is_enrichment_tested,
    select_enriched_pathways,
)
from cogloom.nodes.report.phrases import SIGNIFICANCE_LEVEL, format_series

_MAX_GROUPS, _MAX_DESCRIPTION_LENGTH = 5, 220


def describe_significant_pathways(pathways: pd.DataFrame) -> str:
    """Name the top significant rows of one contrast from GeneSetTest, or say that there is none."""
    significant = pathways[pathways["fdr"] <= SIGNIFICANCE_LEVEL]
    if significant.empty:
        return f"No pathway is significant at an FDR of {SIGNIFICANCE_LEVEL:.0%}."
    pairs = zip(significant["direction"], significant["fdr"], strict=True)
    details = [f"{direction}, FDR = {fdr:.2g}" for direction, fdr in pairs]
    series = format_pathway_groups(significant, "leading_genes", details)
    return f"Top significant pathways: {series}."


def describe_selected_pathways(pathways: pd.DataFrame, group: str) -> str:
    """Name the enriched rows of a study's pathway table. `group` is the noun for a gene group."""
    if not is_enrichment_tested(pathways):
        top = pathways.head(3)
        pairs = zip(top["pathway_name"], top["frequency"], strict=True)
        names = format_series((f"{name[:80]} ({frequency:.0%})" for name, frequency in pairs), 90)
        return f"The {group}s were not tested for enrichment. Selected most often: {names}."
    enriched = select_enriched_pathways(pathways)
    sentences = [f"No selected {group} is enriched at an FDR of {SIGNIFICANCE_LEVEL:.0%}."]
    if len(enriched):
        pairs = zip(enriched["enrichment_fdr"], enriched["frequency"], strict=True)
        details = [f"FDR = {fdr:.2g}, in {frequency:.0%} of splits" for fdr, frequency in pairs]
        series = format_pathway_groups(enriched, "genes", details)
        sentences = [f"Selected {group}s that are enriched as whole gene sets: {series}."]
    if len(drivers := count_driver_genes(pathways).head(3)):
        counts = format_series(
            f"{count} {'is' if count == 1 else 'are'} driven by {gene}"
            for gene, count in drivers.items()
        )
        top_count = min(len(pathways), TOP_PATHWAY_COUNT)
        sentences.append(f"Of the {format_count(top_count, group)} selected most often, {counts}.")
    return " ".join(sentences)


def format_pathway_groups(
    pathways: pd.DataFrame, member_column: str, details: Sequence[str]
) -> str:
    """List the first row of each group of near-duplicates, with its entry of `details`."""
    names, descriptions = pathways["pathway_name"].tolist(), []
    groups = group_similar_sets(pathways["leading_genes"], pathways[member_column])
    for first, *others in groups[:_MAX_GROUPS]:
        similar = names[others[0]] if len(others) == 1 else format_count(len(others), "other")
        suffix = f"; shares its genes with {similar}" if others else ""
        descriptions.append(f"{names[first]} ({details[first]}{suffix})")
    return format_series(descriptions, _MAX_DESCRIPTION_LENGTH)
