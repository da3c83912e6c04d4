"""The Study container, and the node that ends a method which loops over its top groups."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.errors import InputError
from cogloom.engine.node import (
    BODY_SLOT,
    MethodsSentence,
    MethodsStage,
    Node,
    Ports,
    Role,
    Template,
    TemplateSetting,
)
from cogloom.nodes.classification.values import Learner, Selection
from cogloom.nodes.evaluation.multiclass_nodes import make_class_loop
from cogloom.nodes.evaluation.values import StudyResults
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.tables.values import Table


def _wire_settings(*names: str) -> dict[str, str]:
    return {name: f"${name}" for name in names}


_FILTERS = _wire_settings("min_expression", "variable_genes")
_SPLIT_NODES: dict[str, Any] = {
    "#parts": {
        "use": "training-split@2",
        "in": {"round": "$counter", **_wire_settings("design", "test_share"), **_FILTERS},
    },
    "#select": {"use": BODY_SLOT, "in": {"train": "#parts.train"}},
    "#test": {
        "use": "test-selection@2",
        "in": {
            "train": "#parts.train",
            "test": "#parts.test",
            "round": "#parts.round",
            "selection": "#select.selection",
        },
    },
}
_CONTRAST_NODES: dict[str, Any] = {
    "#plan": {
        "use": "plan-study@2",
        "in": {
            "data": "#contrast.data",
            **_wire_settings("splits", "permutations", "chance_shuffles"),
            **_FILTERS,
        },
    },
    "#splits": {
        "type": "CountingLoop@1",
        "settings": {"column": "split"},
        "in": {"count": "#plan.rounds", "design": "#plan.design"},
        "body": {"nodes": _SPLIT_NODES, "out": {"trials": "#test.trial"}},
    },
    "#final": {"use": BODY_SLOT, "in": {"train": "#plan.train"}},
    "#summary": {
        "use": "summarise-study@2",
        "in": {"design": "#plan.design", "trials": "#splits.trials", "final": "#final.selection"},
    },
}
_STUDY_NODES = make_class_loop(_CONTRAST_NODES, {"findings": "#summary.findings"}) | {
    "#combine": {
        "type": "CombineClassStudies@1",
        "in": {"data": "$data", "findings": "#classes.findings"},
    }
}


class Study(Template):
    """Cross-validate a gene selection method, then fit its final model on all samples.

    The body is the method: it takes a training set as `$train`, and outputs a `selection`. It runs
    in every split and once on all samples, so the saved model comes from the method that was
    evaluated. Each split also scores a t-test baseline, with real and with permuted labels.
    With more than two classes, each is studied against the rest, on the same splits.
    """

    version = 2
    graph = {"nodes": _STUDY_NODES, "out": {"findings": "#combine.findings"}}  # noqa: RUF012

    splits: int = Field(
        default=100,
        ge=1,
        le=10_000,
        description="Number of random splits into a training set and a test set.",
    )
    permutations: int = Field(
        default=0,
        ge=0,
        le=9_999,
        description="Label permutations of the whole study, for a permutation p-value. "
        "99 takes up to 100 times as long.",
    )
    chance_shuffles: int = Field(
        default=99,
        ge=0,
        le=9_999,
        description="Label permutations of the baseline, for an approximate null distribution. "
        "0 omits it.",
    )
    min_expression: float | None = Field(
        default=None,
        description="Drop genes that reach this log2 level in under 20% of the training samples.",
    )
    variable_genes: int | None = Field(
        default=None,
        ge=1,
        description="Keep this many genes with the highest variance in the training set.",
    )
    test_share: float = Field(
        default=0.1, gt=0, lt=1, description="Fraction of the samples in each test set."
    )
    max_class_ratio: Annotated[float, TemplateSetting("balance", "ratio")] = Field(
        default=2, ge=1, description="Undersample training sets to at most this class size ratio."
    )
    min_reads: Annotated[float, TemplateSetting("expressed", "reads")] = Field(
        default=10, ge=0, description="For count data, the read threshold of the low-count filter."
    )
    min_expression_share: Annotated[float, TemplateSetting("level", "share")] = Field(
        default=0.2, ge=0, le=1, description="Fraction of samples that must reach min_expression."
    )
    chance_genes: Annotated[int, TemplateSetting("chance", "genes")] = Field(
        default=30, ge=1, description="Number of genes in the models of the null distribution."
    )

    class Inputs(Ports):
        data: Dataset

    class Outputs(Ports):
        findings: StudyResults

    class BodyInputs(Ports):
        train: Dataset

    class BodyOutputs(Ports):
        selection: Selection


class CollectSelection(Node):
    """Make a Study's selection from the genes of the top 1, 2, ... groups.

    Wire `genes` to a CountingLoop over TopGenes whose `column` is `top` and whose `count` equals
    this node's `top`. The study evaluates every model, and reports and saves the last. With
    `ranked`, it also tests the selected pathways for enrichment.
    """

    role = Role.PASSES

    top: int = Field(default=10, ge=1, le=1000, description="Number of groups in the last model.")

    class Inputs(Ports):
        genes: Table
        ranking: Table
        learner: Learner | None = None
        ranked: GeneSets | None = None

    class Outputs(Ports):
        selection: Selection

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        genes, tops = inputs.genes.frame, list(range(1, self.top + 1))
        if list(genes.columns) != ["top", "gene", "pathway_id", "rank"]:
            cause = f"`genes` has the columns {', '.join(genes.columns)}."
            raise InputError(cause, 'Wire it to a loop over TopGenes whose `column` is "top".')
        if len(genes) and set(genes["top"]) != set(tops):
            cause = f"`top` is {self.top}, but `genes` has models up to top {genes['top'].max()}."
            raise InputError(cause, "Give `top` and the loop's `count` the same value.")
        ranking = inputs.ranking.frame
        if (
            "pathway_name" not in ranking
            or not genes["pathway_id"].isin(ranking.get("pathway_id", [])).all()
        ):
            cause = "`ranking` does not list the groups in `genes`."
            raise InputError(cause, "Wire `ranking` and TopGenes' `ranked` to the same node.")
        learner = inputs.learner or Learner()
        sources = inputs.ranked.sources if inputs.ranked else ()
        return self.Outputs(
            selection=Selection(tops, self.top, inputs.genes, inputs.ranking, learner, sources)
        )

    def describe_method(self) -> Iterator[MethodsSentence]:
        text = f"The prespecified model used the genes of the top {self.top} groups."
        yield MethodsSentence(MethodsStage.MODEL, text)
