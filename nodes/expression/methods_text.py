"""The methods sentences of the log transformation and the normalisation."""

from functools import partial

from cogloom.engine.node import MethodsSentence, MethodsStage

TMM_CITATION = {
    "Robinson and Oshlack 2010": "A scaling normalization method for differential expression "
    "analysis of RNA-seq data. Genome Biology 11, R25."
}
_make_sentence = partial(MethodsSentence, MethodsStage.PREPROCESSING)

SCALE_SENTENCES = {
    "counts": _make_sentence("Read counts were transformed to log2(CPM + 1)."),
    "linear": _make_sentence("Linear expression values were transformed to log2(x + 1)."),
    "log": _make_sentence("The expression values were already on a log scale."),
}
PANEL_SENTENCE = _make_sentence(
    "The data were not normalised between samples, being a targeted panel."
)


def describe_normalisation(uses_tmm: bool) -> MethodsSentence:
    if uses_tmm:
        text = "Each library size was scaled by TMM (Robinson and Oshlack 2010) against"
    else:
        text = "Each sample was normalised by removing the running median of its log ratios to"
    text += " the mean profile of the samples used for fitting."
    return _make_sentence(text, TMM_CITATION if uses_tmm else {})


COUNT_SENTENCES = (SCALE_SENTENCES["counts"], describe_normalisation(uses_tmm=True))
"""The treatment of counts that a linear model replaces with its own."""
