"""Reads BioGRID and STRING exports. They reach a gigabyte, so they are filtered while streaming."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import Reporter
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.formats import archives
from cogloom.nodes.tables.columns import normalise_name

MIN_SCORE = 800
_HEADER_START = re.compile(rb"#BioGRID Interaction ID(\t)|protein1( )protein2 ")
_ENDPOINT_COLUMNS = (
    ("officialsymbolinteractora", "officialsymbolinteractorb"),
    ("preferrednamea", "preferrednameb"),
    ("protein1", "protein2"),
    ("node1", "node2"),
)
_ORGANISM_COLUMNS = (
    ("organismidinteractora", "organismidinteractorb"),
    ("organisminteractora", "organisminteractorb"),
)
_SCORE_COLUMN, _MAX_HEADER_BYTES = "combinedscore", 10_000


def _find_pair(headings: Sequence[str], pairs: Sequence[tuple[str, str]]) -> list[int] | None:
    names = [normalise_name(heading) for heading in headings]
    return next(([*map(names.index, pair)] for pair in pairs if set(pair) <= set(names)), None)


def find_endpoint_columns(headings: Sequence[str]) -> list[int] | None:
    return _find_pair(headings, _ENDPOINT_COLUMNS)


@contextmanager
def _open_stream(content: bytes, name: str) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        stream: IO[bytes] = io.BytesIO(content)
        if content.startswith(archives.GZIP_MAGIC):
            stack.enter_context(archives.translate_archive_errors(name, "gzip"))
            stream = stack.enter_context(archives.open_gzip(content))
        elif content.startswith(archives.ZIP_MAGIC):
            file = stack.enter_context(archives.open_zip(content, name))
            if any(member.startswith("BIOGRID-") for member in file.namelist()):
                stream = stack.enter_context(file.open(archives.get_single_member(file, name)))
        yield stream


def read_export(
    content: bytes, name: str, min_score: float, reporter: Reporter
) -> Sequence[Any] | None:
    """Return Arrow arrays of sources and targets, or None unless this is an unmodified export."""
    with _open_stream(content, name) as stream:
        return read_export_stream(stream, name, min_score, reporter)


def read_export_stream(
    stream: IO[bytes], name: str, min_score: float, reporter: Reporter
) -> Sequence[Any] | None:
    header = stream.readline(_MAX_HEADER_BYTES)
    if not (match := _HEADER_START.match(header)):
        return None
    delimiter = (match[1] or match[2]).decode()
    headings = header.decode(errors="replace").rstrip("\r\n").split(delimiter)
    if not (endpoints := find_endpoint_columns(headings)) or len(set(headings)) < len(headings):
        return None
    organisms = _find_pair(headings, _ORGANISM_COLUMNS) or ()
    scores = [i for i, heading in enumerate(headings) if normalise_name(heading) == _SCORE_COLUMN]
    types = {headings[index]: pa.string() for index in (*endpoints, *organisms, *scores)}
    options = (
        csv.ReadOptions(column_names=headings, use_threads=False),
        csv.ParseOptions(delimiter=delimiter, quote_char=False),
        csv.ConvertOptions(include_columns=list(types), column_types=types),
    )
    try:
        batches = []
        for batch in csv.open_csv(stream, *options):
            reporter.progress(0.0)
            batches.append(batch.filter(_parse_scores(batch[-1]) >= min_score) if scores else batch)
    except pa.ArrowInvalid as error:
        row = re.search(r"Row #(\d+)", str(error))
        location = f"{name}, line {int(row[1]) + 1}" if row else name
        raise InputError(f"{location}: is truncated or malformed.", "Download it again.") from error
    return filter_interactions(pa.Table.from_batches(batches), [0, 1], name, min_score, reporter)


def _parse_scores(cells: Any) -> Any:
    return pc.cast(pc.replace_substring(cells, ",", "."), pa.float64()).to_numpy()


def filter_interactions(
    table: Any, endpoints: Sequence[int], name: str, min_score: float, reporter: Reporter
) -> Sequence[Any]:
    """Return the `endpoints` of rows that reach `min_score` and lie within the main species."""
    names = [normalise_name(heading) for heading in table.column_names]
    if _SCORE_COLUMN in names and len(table):
        try:
            scores = _parse_scores(table.column(names.index(_SCORE_COLUMN)))
        except pa.ArrowInvalid as error:
            cause = f"{name} has a combined_score that is not a number."
            raise InputError(cause, "Check that the file is not truncated.") from error
        # Exports from STRING's web site have scores from 0 to 1, and are filtered already.
        if scores.max() > 1:
            table = table.filter(scores >= min_score)
            reporter.note(f"{name}: interactions with a score of at least {min_score:g} are kept.")
    if (organisms := _find_pair(table.column_names, _ORGANISM_COLUMNS)) and len(table):
        first, second = map(table.column, organisms)
        counts = pc.value_counts(pa.chunked_array([*first.chunks, *second.chunks])).to_pylist()
        taxon = max(counts, key=lambda entry: entry["counts"])["values"]
        kept = table.filter(pc.and_(pc.equal(first, taxon), pc.equal(second, taxon)))
        dropped, table = format_count(len(table) - len(kept), "interaction"), kept
        reporter.note(f"{name}: the species is taxon {taxon}; {dropped} with other taxa excluded.")
    return [pc.if_else(pc.equal(genes, "-"), "", genes) for genes in map(table.column, endpoints)]
