"""Reads which gene each transcript belongs to, from a table or from a GTF file."""

import io
import re
from collections.abc import Iterator, Sequence

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.formats.archives import decompress
from cogloom.nodes.formats.readers import open_text
from cogloom.nodes.genes.names import detect_majority_id_type
from cogloom.nodes.tables.number_syntax import is_missing
from cogloom.nodes.tables.roles import ColumnRole, find_role_names

_GTF_LINE = re.compile(rb'(?m)^([^\t\n]*\t){3}\d+\t\d+\t([^\t\n]*\t){3}[^\t\n]*gene_id "')
_GTF_TRANSCRIPT = re.compile(rb'\btranscript_id "([^"]+)"')
_GTF_GENE_KEYS = [
    re.compile(rb'\b%b "([^"]+)"' % key) for key in (b"gene_name", b"gene", b"gene_id")
]
_VERSION = re.compile(r"^(ENS[A-Z]*\d+|[NX][MR]_\d+)\.\d+")
_TRANSCRIPT_ID = re.compile(r"ENS[A-Z]*T\d{6,}|[NX][MR]_\d+")
_HEAD_BYTES, _SAMPLE_SIZE = 2**16, 200


def are_transcripts(ids: Sequence[str]) -> bool:
    sample = ids[:: len(ids) // _SAMPLE_SIZE + 1]
    return 2 * sum(bool(_TRANSCRIPT_ID.match(name)) for name in sample) > len(sample)


def _get_key(transcript: str) -> str:
    """Ignore the version, and the further fields of a GENCODE FASTA header."""
    return _VERSION.sub(r"\1", transcript.partition("|")[0])


def map_transcripts(ids: Sequence[str], content: bytes, name: str) -> list[str]:
    """Return the gene of each of `ids`, or "" if the file `content` does not list it."""
    keys, content = list(map(_get_key, ids)), decompress(content, name)
    is_gtf = _GTF_LINE.search(content, 0, _HEAD_BYTES)
    genes = dict(
        _iter_gtf_pairs(content) if is_gtf else _iter_table_pairs(content, name, set(keys))
    )
    result = [genes.get(key, "") for key in keys]
    if 2 * result.count("") > len(result):
        raise InputError(
            f"{name} lists only {len(result) - result.count(''):,} of {len(result):,} transcripts, "
            f"which are named like {format_list(ids, 2)}",
            "Set `transcript_genes` to the GTF file, or the table of transcript and gene, of the "
            "annotation that the index was built from.",
        )
    return result


def _iter_gtf_pairs(content: bytes) -> Iterator[tuple[str, str]]:
    previous = b'transcript_id ""'
    for line in io.BytesIO(content):
        # A transcript's exons follow it, and need no parsing.
        if previous not in line and (transcript := _GTF_TRANSCRIPT.search(line)):
            previous = transcript[0]
            if gene := next(filter(None, (key.search(line) for key in _GTF_GENE_KEYS)), None):
                yield (
                    _get_key(transcript[1].decode(errors="replace")),
                    gene[1].decode(errors="replace"),
                )


def _iter_table_pairs(content: bytes, name: str, keys: set[str]) -> Iterator[tuple[str, str]]:
    """Columns are found by their values, since such tables often lack a header."""
    if not (rows := open_text(content, name).split_ragged_rows()) or rows.widths.max() < 2:
        raise InputError(
            f"{name} is neither a GTF file nor a table.",
            "Give it two columns: transcript and gene.",
        )
    columns = [rows.get_column(index).to_pylist() for index in range(rows.widths.max())]
    key_columns = [list(map(_get_key, cells)) for cells in columns]
    transcripts = max(key_columns, key=lambda cells: len(keys.intersection(cells)))
    others = [cells for cells, x in zip(columns, key_columns, strict=True) if x != transcripts]
    headings = [cells[0] for cells in others]
    indices = find_role_names(headings, ColumnRole.GENE_SYMBOL, ColumnRole.GENE_ID)
    if not (
        candidates := [
            others[index] for index in indices if "transcript" not in headings[index].lower()
        ]
    ):
        # nf-core writes transcript, gene id and symbol. A biotype has far fewer distinct values.
        candidates = [cells for cells in others[:2] if 2 * len(set(cells)) >= len(set(others[0]))]
        candidates.sort(key=lambda cells: detect_majority_id_type(cells) is not None)
    for transcript, *genes in zip(transcripts, *candidates, strict=True):
        yield transcript, next((gene for gene in genes if not is_missing(gene)), "")
