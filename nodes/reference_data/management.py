"""Implements `cogloom data` for every catalogue that a setting of an installed node declares."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Self

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn
from rich.table import Table

from cogloom.engine.console.terminal import escape_control_characters, print_message
from cogloom.engine.errors import InputError
from cogloom.engine.model.catalogue import get_catalogue
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.reporter import Reporter
from cogloom.engine.utils.formatting import suggest_name
from cogloom.nodes.reference_data.catalogues import GENE_SETS, NETWORKS
from cogloom.nodes.reference_data.sources import HUMAN, Source, SourceCatalogue
from cogloom.nodes.reference_data.store import (
    accept_terms_of,
    get_store_directory,
    has_accepted_terms,
)

_LOG_INTERVAL_SECONDS, _LOG_WIDTH = 5.0, 140


class DownloadDisplay(ExitStack, Reporter):
    """Shows progress as a bar on a terminal, and as periodic lines in a log."""

    def __init__(self) -> None:
        super().__init__()
        columns = BarColumn(30), TaskProgressColumn(), TimeRemainingColumn()
        self._bar = Progress(*columns, console=Console(stderr=True), transient=True)
        self._task_id = self._bar.add_task("", total=1.0)
        self._next_log_time = time.monotonic() + _LOG_INTERVAL_SECONDS

    def __enter__(self) -> Self:
        if self._bar.console.is_interactive:
            self.enter_context(self._bar)
        return self

    def note(self, text: str) -> None:
        print_message(text)

    def warn(self, text: str) -> None:
        print_message(f"warning: {text}")

    def progress(self, fraction: float) -> None:
        self._bar.update(self._task_id, completed=fraction)
        is_due = time.monotonic() > self._next_log_time
        if fraction and is_due and not self._bar.console.is_interactive:
            self._next_log_time = time.monotonic() + _LOG_INTERVAL_SECONDS
            print_message(f"{fraction:.0%}")


def list_catalogues() -> list[SourceCatalogue]:
    nodes = load_registry().nodes.values()
    declared = [get_catalogue(node, setting) for node in nodes for setting in node.model_fields]
    catalogues = (c for c in (NETWORKS, GENE_SETS, *declared) if isinstance(c, SourceCatalogue))
    return list({catalogue.parameter: catalogue for catalogue in catalogues}.values())


def _resolve_argument(argument: str) -> tuple[SourceCatalogue, Source, str]:
    """Resolve `[PARAMETER=]NAME[:RELEASE]`. Without a parameter, the first match is used."""
    parameter, _, name = argument.strip().rpartition("=")
    for catalogue in list_catalogues():
        if parameter in ("", catalogue.parameter) and (source := catalogue.find_source(name)):
            return catalogue, source, name
    names = [
        f"{catalogue.parameter}={source.name}" if parameter else source.name
        for catalogue in list_catalogues()
        for source in catalogue.sources
    ]
    raise InputError(f'there is no reference data "{argument}".', suggest_name(argument, names))


def download_releases(names: Sequence[str], accept_terms: bool, update: bool) -> None:
    requests = [_resolve_argument(name) for name in names]
    # All terms are checked first, so that a refusal never follows a long download.
    for catalogue, source, name in requests:
        if accept_terms and (terms := source.terms) and not has_accepted_terms(terms.provider):
            accept_terms_of(terms.provider, terms.url)
            print_message(f"You accepted {terms.provider}'s terms: {terms.summary} ({terms.url}).")
        if update or not catalogue.find_release(name):
            catalogue.check_download_allowed(replace(source, release=name.partition(":")[2]))
    for catalogue, source, name in requests:
        previous = current = catalogue.find_release(name)
        if update or not current:
            with DownloadDisplay() as display:
                current = catalogue.fetch_release(name, display)
        state = "was already stored" if current == previous else "is stored"
        print(
            escape_control_characters(f"{source.name}:{current.release} {state} in {current.path}")
        )
        if previous and current != previous:
            print(f"Runs now use it. The previous release is {source.name}:{previous.release}.")


def remove_releases(names: Sequence[str]) -> None:
    for catalogue, source, name in [_resolve_argument(name) for name in names]:
        if not (labels := catalogue.get_store(name).remove_releases(name.partition(":")[2])):
            raise InputError(f"{name} is not stored.", 'See "cogloom data list".')
        print(f"Removed {', '.join(f'{source.name}:{label}' for label in labels)}.")


def _iter_entries() -> Iterator[dict[str, Any]]:
    for catalogue in list_catalogues():
        directories = sorted((get_store_directory() / catalogue.parameter).glob("*"))
        sources = [*catalogue.sources, *(catalogue.find_source(path.name) for path in directories)]
        for source in dict.fromkeys(filter(None, sources)):
            records, terms = catalogue.get_store(source.name).list_releases()[::-1], source.terms
            if records or source in catalogue.sources:
                species = "" if source.species == HUMAN else f" ({source.species.scientific_name})"
                yield {
                    "parameter": catalogue.parameter,
                    "name": source.name,
                    "title": source.title + species,
                    "licence": source.licence,
                    "needs_terms": bool(terms and not has_accepted_terms(terms.provider)),
                    "stored": [
                        {
                            "release": record.release,
                            "digest": record.digest,
                            "path": str(record.path),
                        }
                        for record in records
                    ],
                }


def print_sources(as_json: bool) -> None:
    if as_json:
        print(json.dumps(list(_iter_entries()), indent=2))
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in ("name", "description", "terms", "stored"):
        table.add_column(heading, no_wrap=heading in ("name", "stored"))
    for entry in _iter_entries():
        table.add_row(
            f"{entry['parameter']}={entry['name']}",
            entry["title"],
            entry["licence"] + " (not accepted)" * entry["needs_terms"],
            "\n".join(record["release"] for record in entry["stored"]),
        )
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _LOG_WIDTH
    console.print(table)
    print("\nGEO accessions are accepted too: data=GSE4107, data=GDS2609, platform=GPL570.")
    print("So are other organisms: network=string-rat, string-9823, gene_sets=kegg-rat, kegg-ssc.")
    print(escape_control_characters(f"The store is {get_store_directory()}"))
