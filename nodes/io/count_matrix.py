"""Collects single-sample files into one matrix, and sums transcripts to genes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.expression.conversion import extract_gene_values
from cogloom.nodes.formats.archives import check_cell_count
from cogloom.nodes.formats.quantifiers import SUMMARY_ROWS, Quantification
from cogloom.nodes.formats.sample_tables import build_sample_table
from cogloom.nodes.formats.transcripts import are_transcripts
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.genes.compound_ids import extract_gene
from cogloom.nodes.io.quantifier_files import Strand
from cogloom.nodes.io.sample_layout import find_sample_columns
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.tables.columns import get_text_column
from cogloom.nodes.tables.values import Scale

type TranscriptMapper = Callable[[Sequence[str]], list[str]]
"""Returns each transcript's gene, or "" for an unknown transcript."""

_STRANDS: tuple[Strand, ...] = get_args(Strand.__value__)
# Unstranded libraries put about half of the reads on each strand, and stranded ones over 90%.
_MIN_STRANDED_FRACTION = 0.8
_REMEDY = "Check that it is not truncated, and that all files were counted with one annotation."


class CountMatrix:
    """Holds only each sample's sums by gene, so that memory does not grow with the transcripts."""

    def __init__(
        self, max_sample_count: int, map_transcripts: TranscriptMapper | None, reporter: Reporter
    ) -> None:
        self._max_sample_count, self._map_transcripts = max_sample_count, map_transcripts
        self._reporter = reporter
        self.files: list[str] = []

    @property
    def row_count(self) -> int:
        return len(self._first.ids)

    def add_sample(self, file: str, sample: Quantification) -> None:
        if not self.files:
            self._initialise(file, sample)
        first = self._first
        tools = {first.layout.tool, sample.layout.tool} - {""}
        if len(tools) > 1 or len(sample.values) != len(first.values):
            cause = f"{file} and {self.files[0]} come from different tools."
            raise InputError(cause, "Keep the files of one tool in the directory.")
        codes = self._codes if sample.ids.equals(first.ids) else self._align_rows(file, sample.ids)
        for index, values in enumerate(sample.values):
            sums = np.bincount(codes, values, len(self._genes) + 1)
            self._values[index, len(self.files)] = sums[1:]
        self.files.append(file)

    def _initialise(self, file: str, sample: Quantification) -> None:
        ids = sample.ids.to_pylist()
        names = self._find_genes(ids, sample)
        # GENCODE lists pseudoautosomal genes again for chromosome Y, where no read is counted.
        index = pd.Index(ids, dtype="str")
        is_excluded = index.isin([*SUMMARY_ROWS, ""]) | (
            index.str.endswith("_PAR_Y") & (sample.layout.tool == "GDC")
        )
        if excluded := [ids[row] or "(no name)" for row in np.flatnonzero(is_excluded)]:
            count = format_count(len(excluded), "non-gene row")
            self._reporter.note(f"{count} excluded: {format_list(excluded, 5)}")
        keys = pd.Series(names, dtype="str")
        codes, genes = keys.mask(is_excluded | (keys == "")).factorize()
        check_cell_count(self._max_sample_count, len(genes), file)
        # Code 0 collects the excluded rows.
        self._first, self._codes, self._genes = sample, codes + 1, [*map(str, genes)]
        self._values = np.empty((len(sample.values), self._max_sample_count, len(genes)))
        self._symbols: dict[str, str] = {}
        if sample.genes is not None and names is ids:
            pairs = zip(ids, sample.genes.to_pylist(), strict=True)
            self._symbols = {key: key if gene in ("", "-") else gene for key, gene in pairs}

    def _find_genes(self, ids: list[str], sample: Quantification) -> list[str]:
        """Return the gene of each row, or `ids` itself if rows are not summed."""
        if self._map_transcripts:
            genes = self._map_transcripts(ids)
        elif sample.layout.tool == "RSEM" and sample.genes is not None:
            genes = sample.genes.to_pylist()
        elif not are_transcripts(ids):
            return ids
        elif "|" in ids[0]:
            genes = list(map(extract_gene, ids))
        else:
            self._reporter.warn(
                "the rows are transcripts, not genes. To sum them, set `transcript_genes` to a "
                "GTF file or to a table of transcript and gene."
            )
            return ids
        report_transcript_sums(ids, genes, self._reporter)
        return genes

    def _align_rows(self, file: str, ids: Any) -> Any:
        """Return the gene code of each of `ids`, which are in another order than the first's."""
        first_ids, first_file = self._first.ids, self.files[0]
        for name, present, expected in ((file, ids, first_ids), (first_file, first_ids, ids)):
            if missing := expected.filter(pc.invert(pc.is_in(expected, present))).to_pylist():
                cause = f"{name} lacks {format_count(len(missing), 'gene')} that other files have"
                raise InputError(f"{cause}: {format_list(missing, 3)}.", _REMEDY)
        return self._codes[pc.index_in(ids, first_ids).to_numpy()]

    def build_table(self, ids: Sequence[str], name: str, strand: Strand | None) -> FileTable:
        layout, values = self._first.layout, self._values[:, : len(self.files)]
        files = format_count(len(ids), "file")
        source = f" from {layout.tool}" if layout.tool else ""
        self._reporter.note(f"{name}: {files}{source}, each a sample of {self.row_count:,} rows.")
        index = _STRANDS.index(self._choose_strand(values, strand)) if len(values) > 1 else 0
        table = build_sample_table(ids, {}, self._genes, values[index])
        scale: Scale | None = "counts" if layout.holds_counts else "linear" if layout.tool else None
        return replace(table, symbols=self._symbols, scale=scale)

    def _choose_strand(self, values: FloatArray, strand: Strand | None) -> Strand:
        _, forward, reverse = np.nansum(values, axis=2)
        fractions = forward / np.maximum(forward + reverse, 1)
        reason = (
            f"{fractions.min():.0%} to {fractions.max():.0%} of reads are on the forward strand"
        )
        if strand:
            reason = f"as set; {reason}"
        elif self._first.layout.tool == "GDC":
            strand, reason = "unstranded", "as GDC treats all its libraries"
        elif fractions.min() >= _MIN_STRANDED_FRACTION:
            strand = "forward"
        else:
            strand = "reverse" if fractions.max() <= 1 - _MIN_STRANDED_FRACTION else "unstranded"
        self._reporter.note(f"the {strand} counts are used ({reason}). `strand` selects others.")
        return strand


def report_transcript_sums(ids: Sequence[str], genes: Sequence[str], reporter: Reporter) -> None:
    unknown = [name for name, gene in zip(ids, genes, strict=True) if not gene]
    transcripts = format_count(len(ids) - len(unknown), "transcript")
    reporter.note(f"{transcripts} summed to {format_count(len(set(genes) - {''}), 'gene')}.")
    if unknown:
        count = format_count(len(unknown), "transcript")
        reporter.warn(f"{count} without a gene excluded: {format_list(unknown, 3)}")


def sum_transcript_rows(
    table: FileTable, map_transcripts: TranscriptMapper, reporter: Reporter
) -> FileTable:
    """Sum the rows of a table whose first column names transcripts, and others are samples."""
    ids, columns = get_text_column(table.frame, 0), find_sample_columns(table.frame, 0)
    genes = map_transcripts(ids)
    report_transcript_sums(ids, genes, reporter)
    values = pd.DataFrame(
        extract_gene_values(table.frame, columns), columns=table.frame.columns[columns]
    )
    sums = values.groupby(pd.Index([gene or None for gene in genes], dtype="str", name="gene")).sum(
        min_count=1
    )
    return replace(table, frame=sums.reset_index())
