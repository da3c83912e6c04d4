"""Nodes for the published methods that are compared with DEAP and iDEAP."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Self

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Ports, Role
from cogloom.nodes.signalling.nodes import PathwayMethodInputs
from cogloom.nodes.signalling.options import (
    MethodOptions,
    MinePathOptions,
    PsSubpathwayOptions,
    SpiaOptions,
    SubSpiaOptions,
)
from cogloom.nodes.tables.values import Table

if TYPE_CHECKING:
    from cogloom.nodes.signalling.comparators.subpathway_tables import ComparatorResult


_make_sentence = partial(MethodsSentence, MethodsStage.ANALYSIS)


class _ComparatorOutputs(Ports):
    pathways: Table
    subpathways: Table

    @classmethod
    def from_result(cls, result: ComparatorResult) -> Self:
        return cls(pathways=Table(result.pathways), subpathways=Table(result.subpathways))


class SPIA(Node, SpiaOptions):
    """Test pathways for over-represented genes and for the perturbation that they propagate.

    `score` is the total accumulation tA; a positive value indicates activation. `p` combines
    `p_nde` and `p_pert`. Both assume independent genes, which real data violate. Method: Tarca et
    al. 2009.
    """

    stochastic = True

    Inputs = PathwayMethodInputs

    class Outputs(Ports):
        pathways: Table

    def run(self, inputs: PathwayMethodInputs, ctx: Context) -> Outputs:
        from cogloom.nodes.signalling.comparators.spia import run_spia

        table = run_spia(inputs.data, inputs.pathways, self, rng=ctx.rng, reporter=ctx)
        return self.Outputs(pathways=Table(table))

    def describe_method(self) -> Iterable[MethodsSentence]:
        yield _make_sentence("Signed pathways were tested by SPIA (Tarca et al. 2009).")


class SubSPIA(Node, SubSpiaOptions):
    """Run SPIA on the spanning trees that connect a pathway's significant genes.

    The trees are selected and tested on the same genes, so `p` is anti-conservative.
    Method: Li et al. 2015.
    """

    version = 2
    stochastic = True

    Inputs = PathwayMethodInputs
    Outputs = _ComparatorOutputs

    def run(self, inputs: PathwayMethodInputs, ctx: Context) -> _ComparatorOutputs:
        from cogloom.nodes.signalling.comparators.subspia import run_subspia

        result = run_subspia(inputs.data, inputs.pathways, self, rng=ctx.rng, reporter=ctx)
        return _ComparatorOutputs.from_result(result)

    def describe_method(self) -> Iterable[MethodsSentence]:
        yield _make_sentence("Sub-pathways were tested by sub-SPIA (Li et al. 2015).")


class HiPathia(Node, MethodOptions):
    """Propagate signals from receptors to effectors, and compare classes by Wilcoxon's test.

    `subpathways` has one row per effector; its `score` is the difference in mean signal. Method:
    Hidalgo et al. 2017.
    """

    Inputs = PathwayMethodInputs
    Outputs = _ComparatorOutputs

    def run(self, inputs: PathwayMethodInputs, ctx: Context) -> _ComparatorOutputs:
        from cogloom.nodes.signalling.comparators.hipathia import run_hipathia

        result = run_hipathia(inputs.data, inputs.pathways, self, reporter=ctx)
        return _ComparatorOutputs.from_result(result)

    def describe_method(self) -> Iterable[MethodsSentence]:
        yield _make_sentence("Signals were propagated as in HiPathia (Hidalgo et al. 2017).")


class MinePath(Node, MinePathOptions):
    """Find sub-paths that are active more often in one class, by Fisher's exact test.

    A node is active in samples above its median expression. `score` is the fraction of positive
    samples in which the sub-path is active, minus that of negative samples. After Koumakis et al.
    2016.
    """

    Inputs = PathwayMethodInputs
    Outputs = _ComparatorOutputs

    def run(self, inputs: PathwayMethodInputs, ctx: Context) -> _ComparatorOutputs:
        from cogloom.nodes.signalling.comparators.minepath import run_minepath

        result = run_minepath(inputs.data, inputs.pathways, self, reporter=ctx)
        return _ComparatorOutputs.from_result(result)

    def describe_method(self) -> Iterable[MethodsSentence]:
        yield _make_sentence("Sub-paths were tested as in MinePath (Koumakis et al. 2016).")


class PsSubpathway(Node, PsSubpathwayOptions):
    """Decompose pathways into cliques, and test their ssGSEA scores for a class difference.

    `score` is the sample set enrichment score of the positive class; `p` compares it with random
    gene sets of the same size. Method: Han et al. 2020.
    """

    stochastic = True

    Inputs = PathwayMethodInputs
    Outputs = _ComparatorOutputs

    def run(self, inputs: PathwayMethodInputs, ctx: Context) -> _ComparatorOutputs:
        from cogloom.nodes.signalling.comparators.pssubpathway import run_pssubpathway

        result = run_pssubpathway(inputs.data, inputs.pathways, self, rng=ctx.rng, reporter=ctx)
        return _ComparatorOutputs.from_result(result)

    def describe_method(self) -> Iterable[MethodsSentence]:
        yield _make_sentence("Sub-pathways were tested as in psSubpathway (Han et al. 2020).")


class ComparePathwayMethods(Node):
    """Compare the pathway rankings of several methods.

    `pathways` is the table collected by a loop over the methods, with a `method` column. `ranks`
    has one row per pathway and one column per method, sorted by `mean_rank`, in which untested
    pathways rank last. `summary` has one row per method.
    """

    role = Role.PASSES

    threshold: float = Field(default=0.05, gt=0, le=1, description="Maximum significant FDR.")

    class Inputs(Ports):
        pathways: Table

    class Outputs(Ports):
        summary: Table
        ranks: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.signalling.comparators.method_comparison import compare_pathway_methods

        summary, ranks = compare_pathway_methods(inputs.pathways.frame, self.threshold)
        return self.Outputs(summary=Table(summary), ranks=Table(ranks))
