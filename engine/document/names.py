"""Display labels and unique identifiers for the parts of a document."""

import re
from collections.abc import Container
from functools import cache
from itertools import count
from pathlib import Path

from cogloom.engine.document.tree import Json
from cogloom.engine.migrations import parse_tag
from cogloom.engine.model.json_parsing import read_json
from cogloom.engine.plugins.registry import find_bundled_meta_nodes, load_registry

_FIELD_TERMS = {
    "chance_shuffles": "baseline permutations",
    "findings": "study results",
    "headline": "summary",
    "leading": "top pathways",
    "negative": "negative class",
    "positive": "positive class",
    "test_share": "test set fraction",
}
_PROPER_NAMES = ("CogNet", "GSEA", "HiPathia", "MA", "MinePath", "PCA", "PsSubpathway", "UpSet")


def capitalize_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def format_sentence(text: str) -> str:
    """Capitalise `text`, unless it starts with a name such as miR-21 or data.csv."""
    return capitalize_first(text) if re.match(r"[a-z]+[ ,]", text) else text


def get_field_term(name: str) -> str:
    """Return the words that the editor displays for a port, setting or parameter."""
    return _FIELD_TERMS.get(name, name.replace("_", " "))


def format_label(name: str) -> str:
    """Split a class, port or file name into words.

    >>> [format_label(name) for name in ("max_set_size", "GraphMLWriter", "PathfindR")]
    ['Max set size', 'GraphML Writer', 'PathfindR']
    """
    word_boundary = r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z])|[_-]"
    return capitalize_first(re.sub(word_boundary, " ", name))


def make_unique_name(name: str, existing_names: Container[str]) -> str:
    """Return `name`, with the lowest unused numeric suffix if it is in `existing_names`."""
    if name not in existing_names:
        return name
    stem = re.sub(r"_\d+$", "", name)
    candidates = (f"{stem}_{number}" for number in count(2))
    return next(candidate for candidate in candidates if candidate not in existing_names)


def get_node_title(spec: Json) -> str:
    if spec.get("title"):
        return str(spec["title"])
    name, _ = parse_tag(spec.get("use") or spec.get("type") or "")
    return _format_default_title(name) if name else "Meta-node"


@cache
def _format_default_title(name: str) -> str:
    """Format a node or meta-node name, with the mixed-case words (PCA) of its description."""
    node_classes, path = load_registry().nodes, find_bundled_meta_nodes().get(name)
    description = read_json(path, []).get("title") if path else ""
    if name in node_classes:
        description = node_classes[name].__doc__
    title = format_label(Path(name).stem)
    for word in (*re.findall(r"\b[A-Za-z]+[A-Z][A-Za-z]*\b", description or ""), *_PROPER_NAMES):
        if word == name or word not in node_classes:
            title = re.sub(rf"\b{' ?'.join(word)}\b", word, title, flags=re.IGNORECASE)
    return title
