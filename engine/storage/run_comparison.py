"""Compares the records of two runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from cogloom.engine.storage.run_record import RunRecord

_DIGEST_LENGTH = 8
# These keys of a workflow affect only how the editor draws it.
_PRESENTATION_KEYS = {"layout", "notes"}


@dataclass(frozen=True)
class Difference:
    """An item that differs between two runs. A value is "" in the run that lacks the item."""

    section: str
    name: str
    first: str
    second: str


def compare_runs(first: RunRecord, second: RunRecord) -> list[Difference]:
    """Return the differing items, by section. The summary tables are in `RunRecord.previews`."""
    first_sections, second_sections = _describe_run(first), _describe_run(second)
    if first.name != second.name:
        del first_sections["Workflow"]
    return [
        Difference(section, name, items.get(name, ""), second_sections[section].get(name, ""))
        for section, items in first_sections.items()
        for name in items | second_sections[section]
        if items.get(name) != second_sections[section].get(name)
    ]


def _describe_run(record: RunRecord) -> dict[str, dict[str, str]]:
    parameters = {"workflow": record.name, **record.parameters, "seed": record.seed}
    # PureWindowsPath splits at both separators, so a record from any system is understood.
    file_names = [PureWindowsPath(path).name for path in record.inputs]
    input_names = file_names if len(set(file_names)) == len(file_names) else record.inputs
    graphs = {"": record.workflow} | record.meta_nodes
    return {
        "Parameters": {name: str(value) for name, value in parameters.items() if value is not None},
        "Inputs": _shorten_digests(dict(zip(input_names, record.inputs.values(), strict=True))),
        "Reference data": {
            reference.name: f"{reference.release} {reference.digest[:_DIGEST_LENGTH]}".strip()
            for reference in record.references
        },
        "Versions": record.versions,
        "Workflow": dict(_iter_leaves(graphs, "")),
        "Result files": _shorten_digests(record.outputs),
    }


def _shorten_digests(digests: Mapping[str, str]) -> dict[str, str]:
    return {name: digest[:_DIGEST_LENGTH] for name, digest in digests.items()}


def _iter_leaves(document: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, item in document.items():
        if key in _PRESENTATION_KEYS and "nodes" in document:
            continue
        path = f"{prefix}.{key}" if prefix else key
        yield from _iter_leaves(item, path) if isinstance(item, dict) else [(path, str(item))]
