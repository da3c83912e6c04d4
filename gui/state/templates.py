"""The bundled workflows as templates, grouped by the question that they answer."""

from pathlib import Path
from typing import NamedTuple

from cogloom.engine.document.names import format_label
from cogloom.engine.model.json_parsing import read_json
from cogloom.engine.plugins.registry import find_bundled_workflows

_OTHER_QUESTION = "Other workflows"
_TITLES_BY_QUESTION = {
    "Which pathways and genes classify my samples?": {
        "cognet": "CogNet",
        "cognet-joint": "Joint pathway selection",
        "pripath": "PriPath",
        "mate": "maTE",
        "cognet-mate": "CogNet and maTE",
        "cognet-subpathways": "CogNet on sub-pathways",
        "svm-rce": "SVM-RCE",
        "svm-rne": "SVM-RNE",
        "compare": "Compare classification methods",
    },
    "Which genes and pathways differ between conditions?": {
        "differential-expression": "Differential expression",
        "ideap": "iDEAP",
        "compare-subpathways": "Compare pathway tests",
        "pseudobulk": "Pseudobulk",
    },
    "Which pathways are enriched in my gene list?": {"pathfindr": "pathfindR", "gsea": "GSEA"},
    "Does the result hold in other samples?": {
        "validate": "External validation",
        "cross-cohort": "Cross-cohort analysis",
        "predict": "Predict new samples",
    },
    "How does it work? These need no files.": {"demo": "Demo", "sweep": "Parameter sweep"},
}


class TemplateEntry(NamedTuple):
    path: Path
    title: str
    summary: str


def group_templates() -> dict[str, list[TemplateEntry]]:
    """Return the templates by question. Unlisted ones, such as a plug-in's, come last."""
    bundled = dict(find_bundled_workflows())
    listed = {name for titles in _TITLES_BY_QUESTION.values() for name in titles}
    others = {name: format_label(name) for name in bundled if name not in listed}
    groups = {
        question: [_read_entry(bundled[n], title) for n, title in titles.items() if n in bundled]
        for question, titles in (_TITLES_BY_QUESTION | {_OTHER_QUESTION: others}).items()
    }
    return {question: entries for question, entries in groups.items() if entries}


def _read_entry(path: Path, title: str) -> TemplateEntry:
    summary = read_json(path, []).get("title", "").rpartition(": ")[2]
    return TemplateEntry(path, title, summary[:1].upper() + summary[1:])
