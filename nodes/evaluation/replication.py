"""Meta-analysis of gene effects, and replication of pathways, across cohorts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.differential.linear_model import build_linear_model
from cogloom.nodes.enrichment.gene_set_test import run_gene_set_test
from cogloom.nodes.evaluation.conclusions import SIGNIFICANCE_LEVEL
from cogloom.nodes.expression.matrices import get_gene_names, get_values
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.names import get_gene_key
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.statistics.meta_analysis import compute_replication_p, pool_effects
from cogloom.nodes.statistics.multiple_testing import adjust_p_values
from cogloom.nodes.statistics.two_sample import average_replicates, compare_means


def estimate_effects(cohort: Dataset) -> pd.DataFrame:
    """Return each gene's Hedges' g and its standard error, which allows for pairs.

    The effect is in SDs between subjects also in a paired cohort, so that designs are comparable.
    """
    means = average_replicates(get_values(cohort), cohort.is_positive, cohort.patients)
    result = compare_means(means, cohort.is_positive)
    unpaired = compare_means(means._replace(pair_count=0), cohort.is_positive)
    counts = pd.DataFrame(means.values).groupby(cohort.is_positive[means.sample_indices]).count()
    with np.errstate(divide="ignore", invalid="ignore"):
        correction = 1 - 3 / (4 * result.degrees_of_freedom - 1)
        effect = correction * result.difference / np.where(unpaired.sd > 0, unpaired.sd, np.nan)
        variance = (result.sd / unpaired.sd) ** 2 * (1 / counts.to_numpy()).sum(axis=0)
        variance += effect**2 / (2 * result.degrees_of_freedom)
    columns = {"log_fc": result.difference, "effect": effect, "standard_error": np.sqrt(variance)}
    return pd.DataFrame({"gene": get_gene_names(cohort), **columns}).dropna()


def pool_gene_effects(cohorts: Mapping[str, Dataset]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the pooled effects of genes in two or more cohorts, by p, and each cohort's own."""
    tables = {name: estimate_effects(cohort) for name, cohort in cohorts.items()}
    effects = pd.concat(tables, names=["cohort"]).reset_index("cohort").reset_index(drop=True)
    effects["gene"] = effects.groupby(effects["gene"].map(get_gene_key))["gene"].transform("first")
    wide = effects.pivot(index="cohort", columns="gene", values=["effect", "standard_error"])
    values = wide["effect"].to_numpy()
    pooled = pool_effects(values, wide["standard_error"].to_numpy() ** 2)
    genes = pd.DataFrame({"gene": wide["effect"].columns, "cohorts": np.isfinite(values).sum(0)})
    genes = genes.assign(**pooled._asdict()).dropna()
    genes.insert(5, "fdr", adjust_p_values(genes["p"].to_numpy(), "fdr"))
    return genes.sort_values("p", kind="stable", ignore_index=True), effects


def assess_pathway_replication(
    cohorts: Mapping[str, Dataset],
    gene_sets: GeneSets,
    *,
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> pd.DataFrame:
    """Test the gene sets in each cohort, and then for enrichment in at least two cohorts."""
    tables = {
        name: run_gene_set_test(build_linear_model(cohort, reporter=reporter), gene_sets, rng=rng)
        for name, cohort in cohorts.items()
    }
    results = pd.concat(tables, names=["cohort"]).reset_index("cohort")
    wide = results.pivot(index=["pathway_id", "pathway_name"], columns="cohort")
    p_values, directions = wide["p"][list(cohorts)], wide["direction"]
    table = pd.DataFrame({"p": compute_replication_p(p_values.to_numpy(float).T)}, wide.index)
    table["fdr"] = adjust_p_values(table["p"].to_numpy(), "fdr")
    is_nominal = p_values <= SIGNIFICANCE_LEVEL
    table["significant_cohorts"] = is_nominal.to_numpy().sum(axis=1)
    labels = directions.where(is_nominal)
    table["direction"] = [" / ".join(sorted(set(row.dropna()))) for _, row in labels.iterrows()]
    table = table.join(p_values.add_prefix("p_")).dropna(subset="p").reset_index()
    table = table.sort_values("p", kind="stable", ignore_index=True)
    table.insert(0, "rank", np.arange(1, len(table) + 1))
    return table
