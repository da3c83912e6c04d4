"""Nodes for studies of several cohorts."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.errors import InputError
from cogloom.engine.execution.filesystem_context import FileSystemContext
from cogloom.engine.node import Loop, Marker, MethodsSentence, MethodsStage, Node, Ports, Role
from cogloom.engine.utils.formatting import suggest_name
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.tables.values import Table

_CITATIONS = {
    "DerSimonian and Laird 1986": "Meta-analysis in clinical trials. Controlled Clinical Trials 7, "
    "177.",
    "Benjamini and Heller 2008": "Screening for partial conjunction hypotheses. Biometrics 64, "
    "1215.",
}


class ListCohorts(Node):
    """Read a table with a row for each cohort, for ForEachCohort.

    The column `file` is required. `name`, `class_column`, `positive`, `negative`, `platform`,
    `samples`, `group_column` and `scale` are optional. Paths are relative to the table.
    """

    role = Role.PASSES
    accesses_filesystem = True

    path: Path = Field(description="The table of cohorts.")

    class Outputs(Ports):
        cohorts: list[Any]
        names: list[str]

    def run(self, inputs: Ports, ctx: FileSystemContext) -> Outputs:
        from cogloom.nodes.formats.readers import read_annotation_table
        from cogloom.nodes.io.cohort_table import parse_cohorts

        frame = read_annotation_table(ctx.read_manifest(self.path), self.path.name).frame
        cohorts = parse_cohorts(frame, self.path)
        values = (value for cohort in cohorts for value in cohort.values())
        ctx.allow_listed_files(self.path, (value for value in values if isinstance(value, Path)))
        return self.Outputs(cohorts=cohorts, names=[cohort["name"] for cohort in cohorts])


class ForEachCohort(Loop):
    """Run a body once for each row of ListCohorts, whose columns it sees as `$file` and so on."""

    variable = "cohort"
    item_fields = (
        *("file", "class_column", "positive", "negative"),
        *("platform", "samples", "group_column", "scale"),
    )

    cohorts: Annotated[list[Any], Marker.LOOP_ITEMS] = Field(description="From ListCohorts.")

    def get_iterations(self, inputs: Ports) -> tuple[Sequence[str], Sequence[Any]]:
        if not all(isinstance(item, dict) and "name" in item for item in self.cohorts):
            raise InputError("`cohorts` is not a list of cohorts.", "Wire it from ListCohorts.")
        return [cohort["name"] for cohort in self.cohorts], self.cohorts


class _CohortPorts(Ports):
    cohorts: list[Dataset]
    names: list[str]


def _get_cohorts(inputs: _CohortPorts) -> dict[str, Dataset]:
    if not 2 <= len(set(inputs.names)) == len(inputs.cohorts):
        cause = f"there are {len(inputs.cohorts)} `cohorts` and {len(inputs.names)} `names`."
        raise InputError(cause, "Give at least two cohorts, each with a distinct name.")
    return dict(zip(inputs.names, inputs.cohorts, strict=True))


class HoldOutCohort(Node):
    """Make one cohort the test set, and pool the others as the training set.

    Values become normal scores of each sample's ranks among the genes that all cohorts measure,
    and the training cohorts are centred on a common mean.
    """

    role = Role.PARTITIONS

    held_out: str = Field(description="The name of the test cohort.")

    Inputs = _CohortPorts

    class Outputs(Ports):
        train: Dataset
        test: Dataset

    def describe_method(self) -> Iterator[MethodsSentence]:
        yield MethodsSentence(
            MethodsStage.SAMPLING,
            "Each cohort was held out in turn, and a model trained on the others. For this, each "
            "sample was converted to normal scores of its ranks among the genes that all cohorts "
            "measured, and the training cohorts were centred on a common mean.",
        )

    def run(self, inputs: _CohortPorts, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.cohort_pooling import check_cohorts_differ, hold_out_cohort

        if self.held_out not in (cohorts := _get_cohorts(inputs)):
            cause = f'`held_out` ("{self.held_out}") is not a cohort.'
            raise InputError(cause, suggest_name(self.held_out, cohorts))
        check_cohorts_differ(cohorts, self.held_out)
        train, test = hold_out_cohort(cohorts, self.held_out)
        return self.Outputs(train=train, test=test)


class MetaAnalysis(Node):
    """Pool each gene's effect over cohorts, and test which pathways replicate.

    `genes` has the random-effects mean of Hedges' g, and `effects` each cohort's g. In `pathways`,
    `p` and `fdr` test for enrichment in at least two cohorts.
    """

    stochastic = True

    class Inputs(_CohortPorts):
        gene_sets: GeneSets

    class Outputs(Ports):
        genes: Table
        effects: Table
        pathways: Table

    def describe_method(self) -> Iterator[MethodsSentence]:
        yield MethodsSentence(
            MethodsStage.EVALUATION,
            "Each gene's Hedges' g was pooled over the cohorts in a random-effects model "
            "(DerSimonian and Laird 1986). Gene sets were tested in each cohort by Cogloom's "
            "competitive and rotation test, and then for enrichment in at least two cohorts "
            "(Benjamini and Heller 2008). P-values were adjusted by the Benjamini-Hochberg method.",
            _CITATIONS,
        )

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.replication import (
            assess_pathway_replication,
            pool_gene_effects,
        )

        cohorts = _get_cohorts(inputs)
        genes, effects = pool_gene_effects(cohorts)
        pathways = assess_pathway_replication(cohorts, inputs.gene_sets, rng=ctx.rng, reporter=ctx)
        return self.Outputs(genes=Table(genes), effects=Table(effects), pathways=Table(pathways))
