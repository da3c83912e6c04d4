"""The methods text of a linear model."""

from cogloom.engine.node import MethodsSentence, MethodsStage
from cogloom.nodes.differential.design import Design
from cogloom.nodes.expression.methods_text import TMM_CITATION

_CITATIONS = TMM_CITATION | {
    "Law et al. 2014": "voom: precision weights unlock linear model analysis tools for RNA-seq "
    "read counts. Genome Biology 15, R29.",
    "Smyth 2004": "Linear models and empirical Bayes methods for assessing differential expression "
    "in microarray experiments. Statistical Applications in Genetics and Molecular Biology 3, 3.",
}


def describe_linear_model(design: Design, is_counts: bool, is_filtered: bool) -> MethodsSentence:
    sentences = []
    if len(design.matrix) < len(design.profiles):
        verb = "summed" if is_counts else "averaged"
        sentences.append(f"Replicates of one subject and group were {verb}.")
    if is_filtered:
        sentences.append(
            "Genes were kept if they had at least 10 reads, at the median library size, in as many "
            "samples as the smaller class."
        )
    if is_counts:
        sentences.append(
            "Library sizes were normalised by TMM (Robinson and Oshlack 2010), and counts were "
            "transformed to log2 counts per million with the precision weights of voom (Law et al. "
            "2014)."
        )
    terms = ["subject (paired design)"] * bool(design.blocks.any()) + [
        f"{covariate.name} ({'categorical' if covariate.levels else 'continuous'})"
        for covariate in design.covariates
    ]
    adjustment = f", adjusted for {' and '.join(terms)}" if terms else ""
    sentences.append(
        f"A linear model was fitted to each gene{adjustment}. Differential expression was tested "
        "with empirical Bayes moderated t-statistics (Smyth 2004), and p-values were adjusted "
        "across genes by the Benjamini-Hochberg method."
    )
    return MethodsSentence(MethodsStage.GENE_STATISTICS, " ".join(sentences), _CITATIONS)
