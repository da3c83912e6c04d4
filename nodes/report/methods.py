"""Builds a report's methods section from the nodes that ran."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cogloom.engine.execution.provenance import ExecutedNode, Provenance
from cogloom.nodes.classification.nodes import Classifier
from cogloom.nodes.expression.methods_text import COUNT_SENTENCES

CITATIONS: dict[str, str] = json.loads(Path(__file__).with_name("citations.json").read_bytes())
DATABASE_TITLES = {
    "biogrid": "BioGRID (Oughtred et al. 2021)",
    "string": "STRING (Szklarczyk et al. 2023)",
    "kegg": "KEGG (Kanehisa and Goto 2000)",
    "reactome": "Reactome (Milacic et al. 2024)",
    "go": "the Gene Ontology (Ashburner et al. 2000)",
    "wikipathways": "WikiPathways (Agrawal et al. 2024)",
    "hallmark": "MSigDB's hallmark sets (Liberzon et al. 2015)",
}
_REFERENCE_SUBJECTS = {
    "NetworkReader": "The interaction network was",
    "GmtReader": "The gene sets were",
    "PathwayReader": "The signed pathways were",
}
_MAX_LIST_ITEMS = 20


class Methods(NamedTuple):
    paragraphs: list[str]
    references: list[str]


def describe_methods(provenance: Provenance) -> Methods:
    """Return a common paragraph, then one for each branch named in the parameter `methods`."""
    compared = str(provenance.parameters.get("methods", "")).casefold().replace(",", " ").split()
    by_method: dict[str, list[ExecutedNode]] = {name: [] for name in ["", *compared]}
    for node in _drop_superseded_sentences(provenance.nodes):
        by_method[next((part for part in node.location.split("/") if part in compared), "")].append(
            node
        )
    types = {node.type for node in provenance.nodes}
    if "Classifier" not in types and types & {"FitPredict", "RankPathways"}:
        # These nodes use the default classifier when `learner` is not wired.
        by_method[""].append(
            ExecutedNode("", "Classifier", {}, list(Classifier().describe_method()))
        )

    version = provenance.versions["cogloom"]
    opening = f"The analysis ran in Cogloom {version} with seed {provenance.seed}."
    paragraphs = [[opening, *_describe_sources(provenance), *_sort_sentences(by_method.pop(""))]]
    paragraphs += [
        [f"{name}:", *_sort_sentences(nodes)] for name, nodes in by_method.items() if nodes
    ]
    texts = [" ".join(filter(None, dict.fromkeys(sentences))) for sentences in paragraphs]
    sentences = [sentence for node in provenance.nodes for sentence in node.sentences]
    citations = {
        key: text for item in sentences for key, text in item.citations.items()
    } | CITATIONS
    full_text = " ".join(texts)
    cited = sorted((key for key in citations if key in full_text), key=full_text.index)
    return Methods(texts, [f"{key}. {citations[key]}" for key in cited])


def _drop_superseded_sentences(nodes: Sequence[ExecutedNode]) -> Sequence[ExecutedNode]:
    """A linear model starts again from the counts, so LogScale's treatment of them is unused."""
    types = {node.type for node in nodes}
    if "FitLinearModel" not in types or types & {"FitPredict", "FitModel"}:
        return nodes
    return [
        replace(node, sentences=[s for s in node.sentences if s not in COUNT_SENTENCES])
        for node in nodes
    ]


def _sort_sentences(nodes: Sequence[ExecutedNode]) -> list[str]:
    sentences = (sentence for node in nodes for sentence in node.sentences)
    return [sentence.text for sentence in sorted(sentences, key=lambda sentence: sentence.stage)]


def _describe_sources(provenance: Provenance) -> Iterator[str]:
    """Credit only databases requested by name: a file name does not establish its source."""
    releases = {(item.node, item.name): item.release for item in provenance.references}
    for node in provenance.nodes:
        if node.type in _REFERENCE_SUBJECTS and "path" in node.settings:
            name = Path(node.settings["path"]).name
            source = f"read from {name}"
            if release := releases.get((node.type, name)):
                title = DATABASE_TITLES.get(re.split("[-:]", name.casefold())[0], name)
                source = f"from {title}, release {release}"
            yield f"{_REFERENCE_SUBJECTS[node.type]} {source}."
    for reference in provenance.references:
        if reference.node not in _REFERENCE_SUBJECTS:
            yield f"It used {reference.name}, release {reference.release}."


def format_settings(provenance: Provenance) -> list[tuple[str, str]]:
    """Return each node type with its non-empty settings. Paths are reduced to file names."""
    entries = (
        (node.type, ", ".join(f"{name} = {_format_value(value)}" for name, value in settings))
        for node in provenance.nodes
        if (settings := [item for item in node.settings.items() if item[1] not in (None, "")])
    )
    return list(dict.fromkeys(entries))


def _format_value(value: object) -> str:
    if isinstance(value, list):
        ellipsis = ", ..." * (len(value) > _MAX_LIST_ITEMS)
        return f"[{', '.join(map(_format_value, value[:_MAX_LIST_ITEMS]))}{ellipsis}]"
    return value.name if isinstance(value, Path) else f"{value!s:.200}"
