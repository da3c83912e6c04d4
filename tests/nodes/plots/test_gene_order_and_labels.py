"""Figures and tables show a gene test's most significant genes, and label what they plot."""

import numpy as np
import pandas as pd
import pytest

from cogloom.nodes.differential.t_test import run_t_test
from cogloom.nodes.genes.gene_table import parse_gene_table
from cogloom.nodes.genes.significance_order import sort_by_significance
from cogloom.nodes.plots.expression_plots import plot_volcano
from cogloom.nodes.plots.study_nodes import HeatMap
from cogloom.nodes.report.nodes import ReportTable
from cogloom.nodes.tables.values import Table

from helpers.data import make_dataset, make_rng

LABELS = np.arange(12) < 6
DATA = make_dataset(
    LABELS, make_rng().normal(8, 1, (12, 50)) + 9 * np.outer(LABELS, np.arange(50) > 47)
)
GENES = run_t_test(DATA)


@pytest.mark.parametrize(("p_column", "label"), [(None, "FDR"), ("p", "p")])
def test_volcano_labels_the_plotted_quantity(p_column, label):
    figure = plot_volcano(parse_gene_table(GENES, p_column=p_column))
    assert figure.source.y_axis.label.endswith(f" {label}")
    assert f"{label} ≤ 0.05" in figure.caption


def test_heat_map_shows_the_most_significant_genes():
    figure = HeatMap(max_genes=2).run(HeatMap.Inputs(data=DATA, genes=Table(GENES)), None).figure
    assert set(figure.source.y_axis.categories) == {"G48", "G49"}


def test_report_table_starts_with_the_most_significant_genes():
    (block,) = ReportTable().run(ReportTable.Inputs(table=Table(GENES)), None).report.parts
    assert set(block.table.frame["gene"].head(2)) == {"G48", "G49"}


def test_sorted_table_keeps_its_order():
    by_change = GENES.sort_values("log_fc")
    pd.testing.assert_frame_equal(sort_by_significance(by_change), by_change)
