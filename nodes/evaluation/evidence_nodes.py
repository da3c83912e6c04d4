"""The node that tests the pathways which a study selected."""

from cogloom.engine.context import Context
from cogloom.engine.node import MethodsStage, Node, Ports
from cogloom.nodes.classification.values import Selection
from cogloom.nodes.enrichment.options import GeneSetTestOptions
from cogloom.nodes.enrichment.set_test_nodes import describe_gene_set_test
from cogloom.nodes.evaluation.values import StudyDesign
from cogloom.nodes.tables.values import Table


class AddPathwayEvidence(Node):
    """Add GeneSetTest's result on all samples, and `driver_gene`, to a study's pathways.

    It tests the whole gene sets from which `selection` formed its groups, adjusted for the study's
    confounders. Groups formed from the data alone, such as clusters, are not tested.
    """

    stochastic = True
    internal = True

    class Inputs(Ports):
        pathways: Table
        design: StudyDesign
        selection: Selection

    class Outputs(Ports):
        pathways: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.pathway_evidence import (
            add_pathway_evidence,
            is_enrichment_tested,
        )

        design = inputs.design
        arguments = inputs.pathways.frame, design.data, inputs.selection.sources, design.confounders
        frame = add_pathway_evidence(*arguments, rng=ctx.rng, reporter=ctx)
        if is_enrichment_tested(frame):
            stage = MethodsStage.EVALUATION
            ctx.describe_method(describe_gene_set_test(GeneSetTestOptions(), stage))
        return self.Outputs(pathways=Table(frame))
