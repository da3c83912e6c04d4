"""Whether the pathways that a study selected are enriched, or are carried by one gene."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.differential.linear_model import build_linear_model
from cogloom.nodes.differential.values import LinearModel
from cogloom.nodes.enrichment.gene_set_test import run_gene_set_test
from cogloom.nodes.enrichment.redundancy import group_similar_sets
from cogloom.nodes.evaluation.conclusions import SIGNIFICANCE_LEVEL
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.formats.readers import NULL_REPORTER
from cogloom.nodes.genes.set_members import find_set_members
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.statistics.moderated import fit_contrasts, moderate_fit
from cogloom.nodes.statistics.multiple_testing import adjust_p_values
from cogloom.nodes.statistics.transforms import impute_means, standardise_rows

_TEST_COLUMNS = {"score": "enrichment_score", "p": "enrichment_p", "fdr": "enrichment_fdr"}
_HEADLINE_COUNT, _MAX_GENES, _MIN_FREQUENCY = 3, 6, 0.5
TOP_PATHWAY_COUNT = 10


def add_pathway_evidence(
    pathways: pd.DataFrame,
    data: Dataset,
    collections: Sequence[GeneSets],
    covariates: Sequence[str] = (),
    *,
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> pd.DataFrame:
    """Add the score, p, FDR and leading genes of GeneSetTest, and `driver_gene`, before `genes`.

    Each of `collections` is tested in full, so that the study's selection does not bias the FDR.
    """
    table = pathways.drop(columns="genes").assign(**dict.fromkeys(_TEST_COLUMNS.values(), np.nan))
    table["leading_genes"], drivers = pd.Series(dtype="str"), [""] * len(table)
    try:
        model = build_linear_model(data, covariates, reporter=NULL_REPORTER)
        drivers = find_driver_genes(model, pathways["genes"].tolist())
        for gene_sets in collections:
            tests = run_gene_set_test(model, gene_sets, rng=rng, reporter=NULL_REPORTER)
            tests = tests.set_index("pathway_id").rename(columns=_TEST_COLUMNS)
            # A sub-pathway's id is its pathway's, then "/" and its seed gene.
            ids = table["pathway_id"]
            ids = ids.where(ids.isin(gene_sets.ids), ids.str.replace("/.*", "", regex=True))
            for name in (*_TEST_COLUMNS.values(), "leading_genes"):
                table[name] = table[name].fillna(ids.map(tests[name]))
    except InputError as error:
        reporter.note(
            f"the selected groups were not tested for enrichment: {error.problems[0].cause}"
        )
    driver_genes = pd.Series(drivers, table.index, "str")
    is_enriched = table["enrichment_fdr"] <= SIGNIFICANCE_LEVEL
    return table.assign(driver_gene=driver_genes.mask(is_enriched, ""), genes=pathways["genes"])


def find_driver_genes(model: LinearModel, gene_lists: Sequence[str]) -> list[str]:
    """Return, for each comma-separated list, the gene that carries it, or "".

    That gene is significant, and has a larger |t| than the mean signed z-score of all the others.
    """
    genes, values = model.data.expression.genes, model.data.expression.values.T
    statistics = moderate_fit(model.fit_contrasts())
    t, fdr = np.nan_to_num(statistics.t[0]), adjust_p_values(statistics.p[0])
    lists = GeneSets(gene_lists, gene_lists, [text.split(", ") for text in gene_lists])
    drivers = []
    for members in find_set_members(lists, genes):
        members = members[np.argsort(-np.abs(t[members]), kind="stable")]
        if not len(members) or not fdr[members[0]] <= SIGNIFICANCE_LEVEL:
            drivers.append("")
            continue
        rows = impute_means(values[members], values[members])
        signed_rows = standardise_rows(rows, rows) * np.sign(t[members, None])
        scores = np.column_stack((signed_rows[0], signed_rows[1:].sum(axis=0)))
        fit = fit_contrasts(scores, model.design, model.blocks, model.contrasts)
        # Cross-multiplied, because the second variance is 0 if there is no other gene.
        top, others = np.abs(fit.estimates[0]) * np.sqrt(fit.variances[::-1])
        drivers.append(genes[members[0]] if top >= others else "")
    return drivers


def is_enrichment_tested(pathways: pd.DataFrame) -> bool:
    return "enrichment_fdr" in pathways and bool(pathways["enrichment_fdr"].notna().any())


def select_enriched_pathways(pathways: pd.DataFrame) -> pd.DataFrame:
    enriched = pathways[pathways["enrichment_fdr"] <= SIGNIFICANCE_LEVEL]
    return enriched.sort_values("enrichment_score", ascending=False, kind="stable")


def count_driver_genes(pathways: pd.DataFrame) -> pd.Series[int]:
    """Count the most often selected pathways by their driver gene, most common first."""
    drivers = pathways.head(TOP_PATHWAY_COUNT).get("driver_gene", pd.Series([], dtype="str"))
    return drivers[drivers != ""].value_counts()


def select_significant_genes(genes: pd.DataFrame) -> pd.DataFrame:
    """Return the most significant of the selected genes, preferring the frequently selected."""
    significant = genes[genes["fdr"] <= SIGNIFICANCE_LEVEL].sort_values("p", kind="stable")
    frequent = significant[significant["frequency"] >= _MIN_FREQUENCY]
    return (frequent if len(frequent) else significant).head(_MAX_GENES)


def format_leading_pathways(pathways: pd.DataFrame) -> str:
    """Name the top enriched pathways, without near-duplicates, or say why there is none."""
    if not is_enrichment_tested(pathways):
        return "; ".join(pathways["pathway_name"].head(_HEADLINE_COUNT))
    enriched = select_enriched_pathways(pathways)
    if groups := group_similar_sets(enriched["leading_genes"], enriched["genes"])[:_HEADLINE_COUNT]:
        return "; ".join(enriched["pathway_name"].iloc[[group[0] for group in groups]])
    drivers = ", ".join(count_driver_genes(pathways).index[:_HEADLINE_COUNT])
    return "none enriched" + (f"; driven by {drivers}" if drivers else "")
