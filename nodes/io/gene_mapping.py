"""Maps probes, ids and outdated symbols to gene symbols, and reports the unmapped names."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.expression.annotations import find_gene_columns
from cogloom.nodes.expression.conversion import average_duplicate_genes, extract_gene_values
from cogloom.nodes.formats.gene_annotations import GENE_SEPARATOR
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.genes.names import (
    GeneNames,
    detect_id_type,
    detect_majority_id_type,
    get_gene_key,
)
from cogloom.nodes.genes.nomenclature import select_coding_genes, warn_about_obsolete_symbols
from cogloom.nodes.genes.result_columns import find_gene_column
from cogloom.nodes.io.sample_layout import arrange_samples
from cogloom.nodes.tables.columns import get_column_names, get_text_column
from cogloom.nodes.tables.number_syntax import is_missing
from cogloom.nodes.tables.values import Table

_NO_GENE, _MANY_GENES, _NOT_LISTED = "with no gene", "with several genes", "not on the platform"


def map_names_to_genes(
    names: Sequence[str],
    probes: Mapping[str, str],
    gene_names: GeneNames | None,
    reporter: Reporter = LOG_REPORTER,
) -> list[str | None]:
    """Return each name's gene, or None if it has none or several that code for a protein."""
    probe_genes = {get_gene_key(probe): genes for probe, genes in probes.items()}
    candidate_lists: list[list[str] | None] = []
    for name in names:
        cell = probe_genes.get(get_gene_key(name)) if probe_genes else name
        targets = [] if cell is None else _split_genes(cell)
        # `gene_names` may know an id for which the table's symbol column is empty.
        if not targets and gene_names and detect_id_type(name) == "Ensembl":
            targets = [name]
        candidate_lists.append(targets if targets or cell is not None else None)

    all_candidates = {gene for candidates in candidate_lists for gene in candidates or ()}
    renames = gene_names.build_rename_map(all_candidates) if gene_names else {}
    known = {gene for gene in all_candidates if gene_names and gene_names.get_symbol(gene)}
    genes: list[str | None] = []
    unmapped: dict[str, list[str]] = {}
    for name, candidates in zip(names, candidate_lists, strict=True):
        usable = [gene for gene in candidates or () if gene in known]
        usable = usable or [c for c in candidates or () if not (gene_names and detect_id_type(c))]
        symbols = {get_gene_key(symbol := renames.get(gene, gene)): symbol for gene in usable}
        targets = list(symbols.values())
        targets = select_coding_genes(targets) if len(targets) > 1 else targets
        genes.append(targets[0] if len(targets) == 1 else None)
        if len(targets) != 1:
            reason = _NOT_LISTED if candidates is None else _MANY_GENES if symbols else _NO_GENE
            unmapped.setdefault(reason, []).append(name)
    _report_mapping(genes, unmapped, sum(not detect_id_type(name) for name in renames), reporter)
    if not gene_names:
        warn_about_obsolete_symbols(filter(None, genes), reporter)
    return genes


def _split_genes(cell: str) -> list[str]:
    parts = (part.strip() for part in cell.split(GENE_SEPARATOR))
    return [part for part in parts if not is_missing(part) and not part.startswith("--")]


def _report_mapping(
    genes: Sequence[str | None],
    unmapped: Mapping[str, list[str]],
    updated_count: int,
    reporter: Reporter,
) -> None:
    counts = Counter(get_gene_key(gene) for gene in genes if gene)
    reasons = "; ".join(f"{len(x):,} {why} ({format_list(x, 2)})" for why, x in unmapped.items())
    total = format_count(len(genes), "name")
    if genes and not counts:
        remedy = "Check that `platform` and `gene_names` match this array and this species."
        raise InputError(f"none of {total} maps to a gene: {reasons}.", remedy)
    text = f"{counts.total():,} of {total} map to {format_count(len(counts), 'gene')}"
    text += f"; {format_count(updated_count, 'outdated symbol')} updated." if updated_count else "."
    report = reporter.warn if 2 * counts.total() < len(genes) else reporter.note
    report(f"{text} Unmapped: {reasons}." if unmapped else text)


def map_genes(
    table: Table,
    probes: Mapping[str, str] | None = None,
    gene_names: GeneNames | None = None,
    reporter: Reporter = LOG_REPORTER,
) -> FileTable:
    """Map the columns of a table of samples, dropping unmapped ones and averaging duplicates."""
    if not isinstance(table, FileTable) or table.annotations is None:
        table = arrange_samples(table, reporter=reporter)
    frame, probes, annotations = table.frame, probes or table.symbols, table.annotations or ()
    indices = find_gene_columns(frame, table.annotations)
    names = frame.columns[indices].tolist()
    if not probes and (remedy := get_platform_remedy(table)):
        if gene_names:
            cause = f"{table.file_name} names probes, such as {format_list(names, 2)}"
            raise InputError(cause, remedy)
        reporter.warn(f"{table.file_name} names probes, not genes. {remedy}")
    if not probes and not gene_names:
        warn_about_obsolete_symbols(names, reporter)
        return table

    mapped = map_names_to_genes(names, probes, gene_names, reporter)
    values = extract_gene_values(
        frame, [i for i, gene in zip(indices, mapped, strict=True) if gene]
    )
    genes, values = average_duplicate_genes([gene for gene in mapped if gene], values)
    expression = pd.DataFrame(values, columns=pd.Index(genes, dtype="str"), copy=False)
    # ESR1 may be both a gene and an annotation. Genes match in any case, so the gene is renamed.
    expression = expression.rename(columns={name: name.swapcase() for name in annotations})
    metadata = frame.loc[:, frame.columns.isin(annotations)].reset_index(drop=True)
    return replace(table, frame=pd.concat([metadata, expression], axis=1), symbols={}, platform="")


def get_platform_remedy(table: FileTable) -> str | None:
    """Return what to set if the columns are probes. On a platform, numeric ids are probes too."""
    id_type = detect_majority_id_type(get_column_names(table.frame)[len(table.annotations or ()) :])
    if table.symbols or not (id_type == "probe" or (id_type == "Entrez" and table.platform)):
        return None
    if table.platform:
        return f"Set platform={table.platform}, or name that platform's file."
    return "Set `platform` to the array's CHIP or GEO file, or to its accession, such as GPL570."


def map_gene_column(
    frame: pd.DataFrame,
    column: str | None = None,
    probes: Mapping[str, str] | None = None,
    gene_names: GeneNames | None = None,
    reporter: Reporter = LOG_REPORTER,
) -> pd.DataFrame:
    """Map the gene column of a table with a row for each gene. Unmapped names are kept."""
    if not probes and not gene_names:
        return frame
    index = find_gene_column(frame, column)
    cells = get_text_column(frame, index)
    is_mapped = probes and not detect_majority_id_type(cells) and probes.keys().isdisjoint(cells)
    names = [cell for cell in cells if cell]
    genes = map_names_to_genes(names, {} if is_mapped else probes or {}, gene_names, reporter)
    lookup, result = dict(zip(names, genes, strict=True)), frame.copy(deep=False)
    result.isetitem(index, pd.array([lookup.get(c) or c or None for c in cells], dtype="str"))
    return result
