"""Builds tables with a row for each sample, in which annotation columns precede the genes."""

import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.kernels.arrays import FloatArray

SAMPLE_COLUMN = "sample"
NO_VALUES_MESSAGE = (
    "holds no expression values. GEO keeps RNA-seq counts among a series' supplementary files, or "
    'behind its "Download RNA-seq counts" button: set `data` to those, and `samples` to this file.'
)
_FILE_SUFFIXES = re.compile(
    r"([._-]?(Aligned|ReadsPerGene)\.[\w.]+"
    r"|\.rna_seq\.\w*star_gene_counts|\.(f(ast)?q|sra|bz2|raw|mzml|idat|isoforms)"
    r"|[._](gz|txt|tsv|csv|tab|[bs]am|cram|cel|sf|counts?|htseq|sorted|markdup|genes|results))+$",
    re.IGNORECASE,
)


def build_sample_table(
    ids: Sequence[str],
    annotations: Mapping[str, Sequence[str]],
    genes: Sequence[str],
    values: FloatArray,
) -> FileTable:
    """Join the sample `ids`, their `annotations`, and `values` of shape (samples, genes)."""
    index = pd.Index(list(genes), dtype="str")
    keys = index.str.lower()
    reserved = {SAMPLE_COLUMN, *keys[keys.isin([name.lower() for name in annotations])]}
    columns = {SAMPLE_COLUMN: ids}
    columns |= {disambiguate_annotation(name, reserved): annotations[name] for name in annotations}
    cells = {name: [cell or None for cell in column] for name, column in columns.items()}
    frames = [pd.DataFrame(cells, dtype="str"), pd.DataFrame(values, columns=index, copy=False)]
    return FileTable(pd.concat(frames, axis=1), list(columns))


def attach_file_info(
    table: FileTable, name: str, file_format: str, shape: Sequence[int]
) -> FileTable:
    return replace(table, file_name=name, file_format=file_format, file_shape=shape)


def disambiguate_annotation(name: str, reserved: Container[str]) -> str:
    """Add a suffix to `name` if it is in `reserved`: CRP may be both a gene and an annotation."""
    return f"{name} (annotation)" if name.casefold() in reserved else name


def get_file_stem(name: str) -> str:
    """Remove the directory and known suffixes, if `name` has such a suffix.

    >>> [get_file_stem(name) for name in ("/maps/HBR_1.sorted.bam", "S1.2.counts.gz", "S6/Ref")]
    ['HBR_1', 'S1.2', 'S6/Ref']
    """
    stem = _FILE_SUFFIXES.sub("", name)
    return (re.split(r"[/\\]", stem)[-1] or name) if stem != name else name


def shorten_sample_names(names: Sequence[str]) -> list[str]:
    """Replace file names by their stems, provided that distinct names stay distinct."""
    stems = [get_file_stem(name) for name in names]
    return stems if len(set(stems)) == len(set(names)) else list(names)


def check_unique_samples(ids: Sequence[str], name: str) -> None:
    if duplicates := [sample for sample, count in Counter(ids).items() if count > 1]:
        cause = f"{name} has duplicate sample ids: {format_list(duplicates, 4)}."
        raise InputError(cause, "Give each sample a unique id.")
