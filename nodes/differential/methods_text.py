"""The methods sentences of the gene tests, which depend on the study design."""

from cogloom.engine.node import MethodsSentence, MethodsStage
from cogloom.nodes.differential.options import GeneTestMethod
from cogloom.nodes.expression.values import Dataset

TEST_NAMES: dict[GeneTestMethod, str] = {
    "welch": "Welch's t-test",
    "paired": "a paired t-test",
    "rank": "the Wilcoxon rank-sum test",
    "paired_rank": "the Wilcoxon signed-rank test",
}
_CITATIONS = {
    "Derrick et al. 2017": "Test statistics for the comparison of means for two samples that "
    "include both paired and independent observations. J Mod Appl Stat Methods 16:137-157."
}


def _get_subjects_by_class(data: Dataset) -> list[set[int]]:
    return [set(data.patients[mask].tolist()) for mask in (data.is_positive, ~data.is_positive)]


def describe_test(name: str, data: Dataset) -> MethodsSentence:
    has_replicates = sum(map(len, _get_subjects_by_class(data))) < len(data.rows)
    averaging = ", after averaging each subject's replicates" if has_replicates else ""
    text = f"Differential expression was assessed with {name}{averaging}."
    citations = {key: title for key, title in _CITATIONS.items() if key in name}
    return MethodsSentence(MethodsStage.GENE_STATISTICS, text, citations)


def describe_t_test(data: Dataset) -> MethodsSentence:
    if data.adjustment is not None:
        return describe_test("a t-test of the class in a linear model with the covariates", data)
    positives, negatives = _get_subjects_by_class(data)
    if positives.isdisjoint(negatives):
        return describe_test("Student's t-test", data)
    if positives == negatives:
        return describe_test(TEST_NAMES["paired"], data)
    return describe_test("a t-test for partly paired samples (Derrick et al. 2017)", data)
