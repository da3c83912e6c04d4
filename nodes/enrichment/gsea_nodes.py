"""Nodes for preranked GSEA and for per-sample gene set scores."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, Field

from cogloom.engine.context import Context
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Ports
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.tables.values import Table

_CITATIONS = {
    "Subramanian et al. 2005": "Gene set enrichment analysis: a knowledge-based approach for "
    "interpreting genome-wide expression profiles. PNAS 102, 15545.",
    "Korotkevich et al. 2021": "Fast gene set enrichment analysis. bioRxiv 060012.",
    "Fang et al. 2023": "GSEApy: a comprehensive package for performing gene set enrichment "
    "analysis in Python. Bioinformatics 39, btac757.",
    "Barbie et al. 2009": "Systematic RNA interference reveals that oncogenic KRAS-driven cancers "
    "require TBK1. Nature 462, 108.",
    "Hänzelmann et al. 2013": "GSVA: gene set variation analysis for microarray and RNA-seq data. "
    "BMC Bioinformatics 14, 7.",
}


class _SetSizes(BaseModel):
    min_set_size: int = Field(default=10, ge=1, description="Minimum measured genes in a set.")
    max_set_size: int = Field(default=500, ge=1, description="Maximum measured genes in a set.")

    def describe_sets(self) -> str:
        return f"Gene sets with {self.min_set_size:,} to {self.max_set_size:,} measured genes"


class RunPrerankedGsea(Node, _SetSizes):
    """Test whether each gene set lies near either end of a ranking of all tested genes.

    `genes` is a result table or a `.rnk` file. In `pathways`, `score` is the normalised enrichment
    score and `leading_genes` the leading edge. `ranking` has each `gene` and its `score`.

    The null hypothesis treats genes as independent, so co-expressed sets get p-values that are too
    small. If you have the samples, prefer GeneSetTest.
    """

    stochastic = True

    gene_column: str | None = Field(
        default=None, description="Default: a column named like `symbol` or `gene`, else the first."
    )
    score_column: str | None = Field(
        default=None,
        description="Default: a signed test statistic, else -log10(p) with the sign of the fold "
        "change, else the log fold change.",
    )
    contrast: str | None = Field(default=None, description="Required if the table has several.")

    class Inputs(Ports):
        genes: Table
        gene_sets: GeneSets

    class Outputs(Ports):
        pathways: Table
        ranking: Table

    def options(self, setting: str, inputs: Inputs) -> Sequence[str]:
        return list(inputs.genes.frame.columns) if setting.endswith("_column") else []

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.enrichment.gsea import run_preranked_gsea
        from cogloom.nodes.genes.ranking import rank_genes
        from cogloom.nodes.genes.set_members import select_testable_sets

        ranking, metric = rank_genes(
            inputs.genes.frame,
            gene_column=self.gene_column,
            score_column=self.score_column,
            contrast=self.contrast,
            rng=ctx.rng,
            reporter=ctx,
        )
        genes, sizes = ranking["gene"].tolist(), (self.min_set_size, self.max_set_size)
        members = select_testable_sets(inputs.gene_sets, genes, *sizes, ctx)
        text = f"The {len(genes):,} genes were ranked by {metric}."
        ctx.describe_method(MethodsSentence(MethodsStage.GENE_STATISTICS, text))
        pathways = run_preranked_gsea(ranking, members, rng=ctx.rng, reporter=ctx)
        return self.Outputs(pathways=Table(pathways), ranking=Table(ranking))

    def describe_method(self) -> Iterator[MethodsSentence]:
        text = (
            f"{self.describe_sets()} were tested by preranked GSEA (Subramanian et al. 2005), with "
            "the multilevel p-values of fgsea (Korotkevich et al. 2021) as implemented in GSEApy "
            "(Fang et al. 2023). P-values were adjusted by the Benjamini-Hochberg method."
        )
        yield MethodsSentence(MethodsStage.ANALYSIS, text, _CITATIONS)


class ScoreGeneSets(Node, _SetSizes):
    """Replace the genes by a score for each gene set, named by the set's id.

    The outputs are data sets, so the scores can be tested, drawn or used as a classifier's
    features. A test sample affects no other sample's score. For that, GSVA runs once for each
    test sample; ssGSEA is much faster.
    """

    applies_to = "test"

    method: Literal["ssgsea", "gsva"] = Field(default="ssgsea", description="The scoring method.")

    class Inputs(Ports):
        train: Dataset
        gene_sets: GeneSets
        test: Dataset | None = None

    class Outputs(Ports):
        train: Dataset
        test: Dataset

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.enrichment.sample_scores import score_gene_sets

        train, test = score_gene_sets(
            inputs.train,
            inputs.test or inputs.train.take(inputs.train.rows[:0]),
            inputs.gene_sets,
            self.method,
            min_set_size=self.min_set_size,
            max_set_size=self.max_set_size,
            reporter=ctx,
        )
        return self.Outputs(train=train, test=test)

    def describe_method(self) -> Iterator[MethodsSentence]:
        names = {
            "ssgsea": "ssGSEA (Barbie et al. 2009)",
            "gsva": "GSVA (Hänzelmann et al. 2013) as implemented in GSEApy (Fang et al. 2023)",
        }
        text = f"{self.describe_sets()} were scored in each sample by {names[self.method]}."
        yield MethodsSentence(MethodsStage.TRAINING_PREPARATION, text, _CITATIONS)
