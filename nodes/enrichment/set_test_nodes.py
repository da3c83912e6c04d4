"""The node that tests whole gene sets on a linear model."""

from collections.abc import Iterator

from cogloom.engine.context import Context
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Ports
from cogloom.nodes.differential.values import LinearModel
from cogloom.nodes.enrichment.options import GeneSetTestOptions
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.tables.values import Table

_PADOG_CITATION = {
    "Tarca et al. 2012": "Down-weighting overlapping genes improves gene set analysis. BMC "
    "Bioinformatics 13, 136."
}
_ROTATION_CITATION = {
    "Wu et al. 2010": "ROAST: rotation gene set tests for complex microarray experiments. "
    "Bioinformatics 26, 2176."
}


def describe_gene_set_test(options: GeneSetTestOptions, stage: MethodsStage) -> MethodsSentence:
    subject = f"Gene sets of {options.min_set_size:,} to {options.max_set_size:,} measured genes"
    if options.method == "padog":
        text = (
            f"{subject} were tested by PADOG (Tarca et al. 2012) with {options.resamples:,} "
            "permutations and Benjamini-Hochberg adjustment."
        )
        return MethodsSentence(stage, text, _PADOG_CITATION)
    text = (
        f"{subject} were scored by the weighted sum of the square roots of their genes' absolute "
        "moderated t-statistics; a gene in f sets had the weight 1/√f. Each set was tested against "
        f"random genes (competitive) and against at least {options.resamples:,} rotations of the "
        "samples (self-contained; Wu et al. 2010), and the larger of the two Benjamini-Hochberg "
        "FDRs is reported."
    )
    return MethodsSentence(stage, text, _ROTATION_CITATION)


class GeneSetTest(Node, GeneSetTestOptions):
    """Rank and test whole gene sets on each contrast of a linear model, with its covariates.

    By default a set is significant only if it both changes with the contrast and changes more than
    random genes. That test works from two replicates a group; PADOG needs more.

    `pathways` has `contrast`, `rank`, `pathway_id`, `pathway_name`, `gene_count`, `score`,
    `direction` (`up`, `down` or `mixed`), `p`, `fdr` and `leading_genes` (up to 20 with |t| >= 2).
    """

    stochastic = True

    class Inputs(Ports):
        model: LinearModel
        gene_sets: GeneSets

    class Outputs(Ports):
        pathways: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.enrichment.gene_set_test import run_gene_set_test

        frame = run_gene_set_test(inputs.model, inputs.gene_sets, self, rng=ctx.rng, reporter=ctx)
        return self.Outputs(pathways=Table(frame))

    def describe_method(self) -> Iterator[MethodsSentence]:
        yield describe_gene_set_test(self, MethodsStage.ANALYSIS)
