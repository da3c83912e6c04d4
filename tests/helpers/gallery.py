"""Every figure, drawn from simulated results."""

from functools import cache

import numpy as np
import pandas as pd

from cogloom.nodes.enrichment.clustering import cluster_terms
from cogloom.nodes.enrichment.comparison import compare_terms
from cogloom.nodes.enrichment.term_scores import score_terms
from cogloom.nodes.genes.gene_table import GeneTable
from cogloom.nodes.plots import (
    expression_plots,
    gene_graphs,
    heat_maps,
    network_plots,
    performance,
    study_summaries,
    table_charts,
    term_charts,
)

from helpers import results
from helpers.data import RecordingReporter, make_rng


@cache
def make_gallery(term_count, has_long_names):
    """Map each figure's name to a function that draws it."""
    terms, study = (
        results.make_terms(term_count, has_long_names=has_long_names),
        results.make_study_tables(term_count, has_long_names),
    )
    data = results.make_dataset(6 + term_count // 2, 10 + 3 * term_count, has_long_names)
    genes = results.make_gene_names(30 * term_count, has_long_names)
    change = make_rng().normal(size=len(genes))
    gene_table = GeneTable(
        genes, change, 10 ** -np.abs(change * make_rng(1).uniform(1, 4, len(genes)))
    )
    table = pd.DataFrame({"name": terms["Term_Description"], "x": terms["Fold_Enrichment"]})
    table = table.assign(y=-np.log10(terms["lowest_p"]))
    methods = study["performance"].head(min(term_count, 24)).assign(method=table["name"])
    other_terms = results.make_terms(2 * term_count, has_long_names=has_long_names, seed=1)[::2]
    network = results.make_subnetworks(20 + term_count, has_long_names)[1]
    return {
        "pca": lambda: expression_plots.plot_pca(data),
        "volcano": lambda: expression_plots.plot_volcano(gene_table),
        "heat map": lambda: heat_maps.plot_expression_heat_map(data, genes[:term_count]),
        "performance": lambda: performance.plot_performance(study["performance"]),
        "roc": lambda: performance.plot_roc(study["predictions"][: 8 * term_count]),
        "probabilities": lambda: performance.plot_probabilities(
            study["predictions"], data.positive
        ),
        "chance": lambda: performance.plot_null_distribution(
            study["chance"][:term_count], study["headline"]
        ),
        "frequency": lambda: study_summaries.plot_selection_frequency(study["pathways"]),
        "methods": lambda: study_summaries.plot_method_comparison(methods),
        "bubbles": lambda: term_charts.plot_term_bubbles(terms),
        "term-gene graph": lambda: gene_graphs.plot_term_gene_graph(terms),
        "term-gene map": lambda: term_charts.plot_term_gene_heat_map(terms),
        "upset": lambda: term_charts.plot_upset(terms),
        "clusters": lambda: term_charts.plot_term_clusters(cluster_terms(terms)),
        "comparison": lambda: term_charts.plot_term_comparison(compare_terms(terms, other_terms)),
        "scores": lambda: heat_maps.plot_score_heat_map(
            score_terms(terms, data, reporter=RecordingReporter())[0], data
        ),
        "subnetwork": lambda: network_plots.plot_subnetwork(
            *results.make_subnetworks(term_count, has_long_names)
        ),
        "interactions": lambda: network_plots.plot_term_interactions(terms, network),
        "scatter": lambda: table_charts.plot_scatter(table, "x", "y", "name", "name"),
        "bars": lambda: table_charts.plot_bars(table, "name", "x"),
        "boxes": lambda: table_charts.plot_boxes(
            table.assign(name=table["name"].str[:-1]), "x", "name"
        ),
        "histogram": lambda: table_charts.plot_histogram(table, "x", "name"),
    }
