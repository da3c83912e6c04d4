"""The palette's entries: saved components, installed nodes and bundled meta-nodes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from cogloom.engine.document.analysis import DocumentLocation, WorkflowAnalysis
from cogloom.engine.document.edits import make_node_spec
from cogloom.engine.document.names import get_node_title
from cogloom.engine.document.tree import Json
from cogloom.engine.model.json_parsing import read_json
from cogloom.engine.model.workflow import WORKFLOW_FORMAT
from cogloom.engine.plugins.descriptions import get_summary
from cogloom.engine.plugins.registry import (
    find_bundled_meta_nodes,
    format_meta_node_tag,
    load_registry,
)
from cogloom.engine.port_types import PortType
from cogloom.gui.scene.badges import META_BADGE, get_badge
from cogloom.gui.scene.model import Badge
from cogloom.gui.state.components import load_components
from cogloom.gui.state.search_terms import CONVERTERS, INTERNAL_META_NODES, SYNONYMS

COMPONENT_FAMILY = "My components"
META_NODE_FAMILY = "Meta-nodes"
_PROBE_PATH = ("node",)


@dataclass(frozen=True, eq=False)
class PaletteEntry:
    family: str
    """The title of the palette category."""
    summary: str
    badge: Badge
    spec: Json
    migration_notices: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return get_node_title(self.spec)

    @property
    def node_id(self) -> str:
        return re.sub(r"\W+", "_", self.title.lower())

    @property
    def name(self) -> str:
        """The name of the node class or bundled meta-node, or "" for an inline meta-node."""
        return str(self.spec.get("type") or self.spec.get("use") or "").partition("@")[0]

    @property
    def is_converter(self) -> bool:
        return self.name in CONVERTERS

    @cached_property
    def _analysis(self) -> WorkflowAnalysis:
        document = {"format": WORKFLOW_FORMAT, "nodes": {_PROBE_PATH[0]: self.spec}}
        return WorkflowAnalysis(document, DocumentLocation(Path.cwd()))

    @property
    def setting_types(self) -> Mapping[str, PortType]:
        return self._analysis.get_setting_types(_PROBE_PATH)

    @cached_property
    def required_inputs(self) -> Mapping[str, PortType]:
        return {n: self.ports[0][n] for n in self._analysis.get_missing_inputs(_PROBE_PATH)}

    @cached_property
    def ports(self) -> tuple[Mapping[str, PortType], Mapping[str, PortType]]:
        """The types of the input ports and of the output ports on a new card."""
        analysis, path = self._analysis, _PROBE_PATH
        hidden = self.setting_types.keys() - analysis.get_missing_inputs(path)
        inputs = {n: t for n, (t, _) in analysis.get_inputs(path).items() if n not in hidden}
        outputs = analysis.get_node_info(path).outputs or {}
        return inputs, {name: source.type for name, source in outputs.items()}


@cache
def list_palette_entries() -> Sequence[PaletteEntry]:
    return list(_iter_entries())


def _iter_entries() -> Iterator[PaletteEntry]:
    for spec, notices in load_components():
        summary = spec["body"].get("help", "")
        yield PaletteEntry(COMPONENT_FAMILY, summary, META_BADGE, spec, notices)
    registry = load_registry()
    for name in sorted(registry.families, key=lambda name: (registry.get_family(name).order, name)):
        for node_class in (c for c in registry.families[name] if not c.internal):
            family, spec = registry.get_family(name).title, make_node_spec(node_class)
            yield PaletteEntry(family, get_summary(node_class), get_badge(node_class), spec)
    for name, path in find_bundled_meta_nodes().items():
        if name in INTERNAL_META_NODES:
            continue
        summary, spec = read_json(path, []).get("title", ""), {"use": format_meta_node_tag(name)}
        yield PaletteEntry(META_NODE_FAMILY, summary, META_BADGE, spec)
    yield PaletteEntry(META_NODE_FAMILY, "An empty meta-node.", META_BADGE, {"body": {"nodes": {}}})


def search_entries(entries: Sequence[PaletteEntry], query: str) -> list[PaletteEntry]:
    """Return the entries that contain every word of `query`, ranked by title, then synonym."""
    terms, phrase = [_normalize_text(word) for word in query.split()], _normalize_text(query)

    def is_match(entry: PaletteEntry) -> bool:
        text = _normalize_text(
            entry.title + entry.family + entry.summary + SYNONYMS.get(entry.name, "")
        )
        return all(term in text for term in terms)

    def rank_entry(entry: PaletteEntry) -> tuple[bool, ...]:
        title = _normalize_text(entry.title)
        is_synonym = phrase in _normalize_text(SYNONYMS.get(entry.name, ""))
        return title != phrase, not title.startswith(phrase), phrase not in title, not is_synonym

    return sorted(filter(is_match, entries), key=rank_entry)


def _normalize_text(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold()).replace("iz", "is")
