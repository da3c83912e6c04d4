"""Reads a table in any supported format, detected by content because suffixes are unreliable."""

from dataclasses import replace

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.formats import anndata_files, columnar, geo, gsea, knime, workbook
from cogloom.nodes.formats.archives import ZIP_MAGIC, decompress, get_single_member, open_zip
from cogloom.nodes.formats.delimited import read_delimited
from cogloom.nodes.formats.gene_annotations import parse_gene_names, parse_probe_genes
from cogloom.nodes.formats.text_file import TextFile
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.genes.names import GeneNames
from cogloom.nodes.tables.number_syntax import DecimalMark

_WORKBOOK_MAGICS = (ZIP_MAGIC, workbook.XLS_MAGIC)


class _NullReporter(Reporter):
    def note(self, text: str) -> None:
        pass

    def warn(self, text: str) -> None:
        pass


NULL_REPORTER = _NullReporter()
"""Discards the notes on auxiliary files, whose callers report how they were used."""


def read_any_table(
    content: bytes,
    name: str,
    *,
    delimiter: str | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    layer: str | None = None,
    reporter: Reporter = LOG_REPORTER,
) -> FileTable:
    content = _extract_content(content, name)
    if _is_parquet(content):
        return columnar.read_parquet(content, name)
    if content.startswith(anndata_files.HDF5_MAGIC):
        return anndata_files.read_anndata(content, name, layer, reporter)
    if content.startswith(ZIP_MAGIC):
        with open_zip(content, name) as archive:
            if set(knime.MEMBERS) <= set(archive.namelist()):
                return knime.read_knime(archive, name, reporter)
    file = open_text(content, name, sheet, reporter)
    if geo.is_geo(file):
        return geo.read_geo(file, decimal, reporter)
    if gsea.is_gct(file):
        return gsea.read_gct(file, decimal)
    if gsea.is_cls(file):
        return gsea.read_cls(file)
    if content.startswith(_WORKBOOK_MAGICS):
        table = read_delimited(file, "\t", decimal, reporter, points_are_decimal=True)
        return replace(table, file_format="workbook")
    return read_delimited(file, delimiter, decimal, reporter)


def read_annotation_table(content: bytes, name: str) -> FileTable:
    """Read a table of annotations, in which an ambiguous decimal mark is not an error."""
    return read_any_table(content, name, decimal="point", reporter=NULL_REPORTER)


def read_platform(content: bytes, name: str) -> dict[str, str]:
    return parse_probe_genes(read_annotation_table(content, name).frame, name)


def read_gene_names(content: bytes, name: str) -> GeneNames:
    return parse_gene_names(read_annotation_table(content, name).frame, name)


def open_text(
    content: bytes, name: str, sheet: str | None = None, reporter: Reporter = LOG_REPORTER
) -> TextFile:
    """Return a text file, which may be compressed, or a workbook or a Parquet file as text."""
    content = _extract_content(content, name)
    if _is_parquet(content):
        frame = columnar.read_parquet(content, name).frame
        return TextFile.from_bytes(
            frame.to_csv(sep="\t", index=False, float_format="%.15g").encode(), name
        )
    if content.startswith(_WORKBOOK_MAGICS):
        return workbook.read_sheet_as_text(content, name, sheet, reporter)
    return TextFile.from_bytes(content, name)


def _is_parquet(content: bytes) -> bool:
    return content.startswith(columnar.PARQUET_MAGIC) and b"\0" in content[:4096]


def _extract_content(content: bytes, name: str) -> bytes:
    """Decompress gzip and single-file zips. Workbooks and KNIME tables stay zipped."""
    content = decompress(content, name)
    if not content.startswith(ZIP_MAGIC):
        return content
    with open_zip(content, name) as archive:
        if set(archive.namelist()) & {*workbook.MEMBERS, knime.MEMBERS[0]}:
            return content
        return decompress(archive.read(get_single_member(archive, name)), name)
