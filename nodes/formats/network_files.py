"""Reads interaction networks: SIF, edge lists, and BioGRID and STRING exports."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.formats import interaction_exports as exports
from cogloom.nodes.formats.readers import open_text
from cogloom.nodes.formats.text_file import INCOMPLETE_LINE_REMEDY, Row, Rows, TextFile
from cogloom.nodes.genes.names import GeneNames, get_gene_key, warn_about_dates
from cogloom.nodes.genes.networks import build_network
from cogloom.nodes.genes.values import Network
from cogloom.nodes.tables.columns import normalise_name
from cogloom.nodes.tables.number_syntax import is_number

_ENDPOINT_HEADING = re.compile(
    r".*(interactor|symbol|protein|node|source|target|partner).*|from|to|gene(name|id)?[12ab]?"
)
# STRING prefixes each id with its taxon. Unless it is an Ensembl protein, the rest is a locus tag.
_LOCUS_PREFIX = re.compile(r"\d{3,}\.(?!ENS)(?=[A-Za-z])")
_MAX_TITLE_ROWS, _SAMPLE_ROWS = 10, 1000
_NOT_A_PAIR = "does not hold two genes, unlike the other lines."
_EXTRA_COLUMN_REMEDY = 'Keep only the two gene columns, or name them "source" and "target".'


def read_network(
    content: bytes,
    name: str,
    *,
    gene_names: GeneNames | None = None,
    min_score: float = exports.MIN_SCORE,
    reporter: Reporter = LOG_REPORTER,
) -> Network:
    """Read SIF (gene, relation, one or more partners) or an edge list as an undirected network."""
    edges = exports.read_export(content, name, min_score, reporter)
    edges = edges or _read_edges(open_text(content, name, reporter=reporter), min_score, reporter)
    sources, targets = (pd.Series(pd.array(genes, dtype="str")) for genes in edges)
    if gene_names:
        names = {*sources.unique().tolist(), *targets.unique().tolist()}
        renames = gene_names.build_rename_map(names)
        sources, targets = _rename_genes(sources, renames), _rename_genes(targets, renames)
        reporter.note(f"{name}: {format_count(len(renames), 'name')} mapped.")
    if len(sources) and (prefix := _LOCUS_PREFIX.match(sources.iloc[0])):
        sources, targets = sources.str.removeprefix(prefix[0]), targets.str.removeprefix(prefix[0])
        reporter.note(f'{name}: the taxon prefix "{prefix[0]}" was removed from the ids.')
    network = build_network(sources, targets)
    if not network.genes:
        remedy = 'Give lines such as "TP53 pp MDM2", or two genes per line.'
        raise InputError(f"{name} holds no interactions.", remedy)
    warn_about_dates(network.genes, reporter)
    size = format_count(len(network.neighbours) // 2, "interaction")
    reporter.note(f"{name}: {size} among {format_count(len(network.genes), 'gene')}.")
    return network


def _rename_genes(genes: pd.Series, renames: dict[str, str]) -> pd.Series:
    codes, names = genes.factorize()
    return pd.Series([renames.get(name, name) for name in map(str, names)], dtype="str").take(codes)


def _read_edges(file: TextFile, min_score: float, reporter: Reporter) -> Sequence[Any]:
    rows = file.split_ragged_rows()
    # A row of one cell is a title or, in SIF, a gene without interactions.
    singletons, rows = rows[rows.widths == 1], rows[rows.widths > 1]
    singletons = singletons[~singletons.starts_with("#")]
    for index, (_, headings) in enumerate(rows[:_MAX_TITLE_ROWS]):
        if not (endpoints := _find_endpoint_columns(headings)):
            continue
        rows = rows[index + 1 :]
        rows = rows[~rows.starts_with("#")]
        if endpoints != [0, 2]:
            _check_min_width(file, rows, singletons, max(endpoints) + 1)
            table = pa.table([*map(rows.get_column, range(len(headings)))], names=headings)
            return exports.filter_interactions(table, endpoints, file.name, min_score, reporter)
        _check_min_width(file, rows, singletons[:0], 3)
        if len(headings) > 3:
            return rows.get_column(0), rows.get_column(2)
        break
    rows = rows[~rows.starts_with("#")]
    if rows and not rows.get_row(0).cells[0] and pc.all(pc.equal(rows.get_column(0), "")).as_py():
        widths = rows.widths - 1
        rows = Rows(rows.cells, rows.starts + 1, widths, widths, rows.line_numbers)[widths > 1]
    if 2 * np.count_nonzero(rows.widths == 2) <= len(rows):
        return _read_sif(file, rows, reporter)
    _check_min_width(file, rows, singletons, 2)
    for row in rows[rows.widths > 2][:1]:
        raise file.make_error(row.line_number, _NOT_A_PAIR, _EXTRA_COLUMN_REMEDY)
    return rows.get_column(0), rows.get_column(1)


def _find_endpoint_columns(headings: Sequence[str]) -> list[int] | None:
    names = map(normalise_name, headings)
    indices = [index for index, name in enumerate(names) if _ENDPOINT_HEADING.fullmatch(name)]
    return exports.find_endpoint_columns(headings) or (indices[:2] if len(indices) >= 2 else None)


def _check_min_width(file: TextFile, rows: Rows, singletons: Rows, width: int) -> None:
    """Raise at the first row narrower than `width`. `singletons` above `rows` are titles."""
    line_numbers = [*rows[rows.widths < width].line_numbers[:1]]
    if rows:
        line_numbers.extend(
            singletons[singletons.line_numbers > rows.line_numbers[0]].line_numbers[:1]
        )
    if line_numbers:
        raise file.make_error(min(line_numbers), _NOT_A_PAIR, INCOMPLETE_LINE_REMEDY)


def _read_sif(file: TextFile, rows: Rows, reporter: Reporter) -> tuple[Any, Any]:
    _check_relations(file, list(rows[:_SAMPLE_ROWS]))
    for row in rows[rows.widths == 2][:1]:
        cause = "does not hold a gene, a relation and a gene, unlike the other lines."
        raise file.make_error(row.line_number, cause, INCOMPLETE_LINE_REMEDY)
    if (rows.widths == 3).all():
        return rows.cells.take(rows.starts), rows.cells.take(rows.starts + 2)
    counts = rows.widths - 2
    source_indices = np.repeat(rows.starts, counts)
    ranks = np.arange(len(source_indices)) - np.repeat(np.cumsum(counts) - counts, counts)
    targets = rows.cells.take(source_indices + 2 + ranks)
    _check_extra_partners(file, rows, targets.filter(ranks > 0), reporter)
    return rows.cells.take(source_indices), targets


def _check_relations(file: TextFile, rows: list[Row]) -> None:
    """Reject an edge list with extra columns, which would be misread as SIF."""
    genes = {row.cells[0] for row in rows}
    has_many_relations = len({row.cells[1] for row in rows}) > max(20, len(rows) // 10)
    for line_number, (source, relation, *targets) in rows:
        has_score = any(
            is_number(cell) and not (cell.isdecimal() and source.isdecimal()) for cell in targets
        )
        if has_many_relations or has_score or relation in genes:
            cause = "is neither SIF (gene, relation, gene) nor a pair of genes."
            raise file.make_error(line_number, cause, _EXTRA_COLUMN_REMEDY)


def _check_extra_partners(file: TextFile, rows: Rows, partners: Any, reporter: Reporter) -> None:
    """Reject a column of comments, which SIF would read as further partners."""
    keys = {get_gene_key(gene) for i in (0, 2) for gene in rows.get_column(i).unique().to_pylist()}
    names = [name for name in partners.unique().to_pylist() if name]
    if not (unknown := [name for name in names if get_gene_key(name) not in keys]):
        return
    wide_rows = rows[rows.widths > 3]
    is_column = len(wide_rows) > 1 and len(set(wide_rows.widths)) == 1 and unknown == names
    if is_column or any(" " in name for name in unknown):
        raise file.make_error(
            wide_rows.line_numbers[0],
            f"after the third cell come {format_list(unknown, 3)}, which SIF would read as genes.",
            "Remove that column or, if these are genes, give each interaction its own line.",
        )
    reporter.warn(
        f"{file.name}: cells after the third are read as further partners, of which "
        f"{len(unknown):,} occur nowhere else: {format_list(unknown, 4)}"
    )
