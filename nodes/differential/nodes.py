"""Nodes that test genes for differential expression or adjust p-values."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.errors import InputError
from cogloom.engine.node import Node, Ports, Role
from cogloom.engine.planning.parameters import split_names
from cogloom.nodes.differential.options import GeneTestMethod
from cogloom.nodes.expression.ports import DatasetPort
from cogloom.nodes.table_ops.table_node import TableNode, TablePort, make_list_field
from cogloom.nodes.tables.values import Table


class _GenesPort(Ports):
    genes: Table


class TTest(Node):
    """Test each gene for differential expression with a t-test.

    Each subject's replicates are averaged, and subjects with both classes are tested as pairs.
    The columns are `gene`, `log_fc` (log2 fold change, positive class over negative), `p` and
    `fdr` (Benjamini-Hochberg). A constant gene has no p-value.
    """

    version = 2

    Inputs = DatasetPort
    Outputs = _GenesPort

    def run(self, inputs: DatasetPort, ctx: Context) -> _GenesPort:
        from cogloom.nodes.differential.methods_text import describe_t_test
        from cogloom.nodes.differential.t_test import run_t_test

        inputs.data.require_two_classes()
        ctx.describe_method(describe_t_test(inputs.data))
        return _GenesPort(genes=Table(run_t_test(inputs.data)))


class GeneTest(Node):
    """Test each gene with Welch's t-test, a paired t-test or a rank test. Columns are as in TTest.

    `rank` is the Mann-Whitney test and `paired_rank` the Wilcoxon signed-rank test; both are exact
    for fewer than 50 values without ties. Replicates are averaged. If pairs make up half of the
    smaller class or more, `welch` and `rank` become their paired forms.
    """

    version = 2

    method: GeneTestMethod = Field(default="welch", description="The statistical test.")

    Inputs = DatasetPort
    Outputs = _GenesPort

    def run(self, inputs: DatasetPort, ctx: Context) -> _GenesPort:
        from cogloom.nodes.differential.gene_tests import run_gene_test

        return _GenesPort(genes=Table(run_gene_test(inputs.data, self.method, reporter=ctx)))


class AdjustedGeneTest(Node):
    """Test each gene in a linear model of class and covariates. Columns are as in TTest.

    Replicates are averaged, and a paired design is tested within pairs.
    """

    version = 2

    categorical_covariates: str = make_list_field("Annotations such as batch or sex.", default="")
    numeric_covariates: str = make_list_field("Annotations such as age.", default="")

    Inputs = DatasetPort
    Outputs = _GenesPort

    def options(self, setting: str, inputs: DatasetPort) -> Sequence[str]:
        return list(inputs.data.expression.annotations)

    def run(self, inputs: DatasetPort, ctx: Context) -> _GenesPort:
        from cogloom.nodes.differential.gene_tests import run_adjusted_test

        covariates = split_names(self.categorical_covariates), split_names(self.numeric_covariates)
        return _GenesPort(genes=Table(run_adjusted_test(inputs.data, *covariates, reporter=ctx)))


class AdjustP(TableNode):
    """Adjust a column of p-values for multiple testing, and add the result as a new column.

    `fdr` is the Benjamini-Hochberg method, and `fdr_dependent` the Benjamini-Yekutieli method.
    """

    role = Role.LEARNS
    column_settings = ("column",)

    column: str = Field(default="p", description="The column of p-values.")
    method: Literal["fdr", "fdr_dependent", "holm", "bonferroni"] = Field(
        default="fdr", description="The adjustment method."
    )
    name: str = Field(default="adjusted_p", min_length=1, description="The new column's name.")

    def run(self, inputs: TablePort, ctx: Context) -> TablePort:
        from cogloom.nodes.statistics.multiple_testing import adjust_p_values
        from cogloom.nodes.tables.columns import describe_cell, find_column, get_numeric_column

        frame = inputs.table.frame
        column = find_column(frame, self.column)
        p_values = get_numeric_column(frame, column)
        if (is_invalid := (p_values < 0) | (p_values > 1)).any():
            cell = describe_cell(frame, int(is_invalid.argmax()), column)
            raise InputError(f"{cell} is not between 0 and 1.", "Set column to a p-value column.")
        adjusted = adjust_p_values(p_values, self.method)
        return TablePort(table=Table(frame.assign(**{self.name: adjusted})))
