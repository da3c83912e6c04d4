"""The names of the files that quantifiers write, and the choice among them."""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath
from typing import Literal

from cogloom.engine.model.nested_files import NestedFiles

type Strand = Literal["unstranded", "forward", "reverse"]

# Both are in order of preference, for a pipeline that ran several quantifiers.
_GENE_FILES = (
    r"quant\.genes\.sf",
    r".*genes\.results",
    r".*star_gene_counts\.tsv",
    r".*ReadsPerGene\.out\.tab",
    r".*htseq[._]counts?(\.txt|\.tsv)?",
    r".*gene[._]abund\w*\.(tab|tsv|txt)",
)
_TRANSCRIPT_FILES = (r".*quant\.sf", r".*abundance\.tsv", r".*isoforms\.results")


def _compile_names(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?!\.)({'|'.join(patterns)})(\.gz)?", re.IGNORECASE)


QUANTIFIER_FILES = NestedFiles(
    included=_compile_names(*_GENE_FILES, *_TRANSCRIPT_FILES),
    ignored=_compile_names(
        r".*\.([bs]am|cram|[bc]r?ai|f(ast)?q|bw|bigwig|h5|sra)", r".*SJ\.out\.tab"
    ),
)


def select_quantifier_files(names: Collection[str], prefers_transcripts: bool) -> list[str]:
    """Return the relative paths of one kind of quantifier file, or none if there is no such."""
    groups = (_TRANSCRIPT_FILES, _GENE_FILES)[:: 1 if prefers_transcripts else -1]
    patterns = [_compile_names(pattern) for group in groups for pattern in group]
    kinds = [[x for x in sorted(names) if p.fullmatch(PurePosixPath(x).name)] for p in patterns]
    return max(
        kinds, key=lambda kind: len({str(PurePosixPath(x).parent) if "/" in x else x for x in kind})
    )


def get_directory_names(paths: Sequence[str]) -> list[str]:
    """Return the part of each path's directory that distinguishes it.

    >>> get_directory_names(["run/S1/salmon/quant.sf", "run/S2/salmon/quant.sf"])
    ['S1', 'S2']
    """
    directories = [PurePosixPath(path).parent.parts for path in paths]
    common = set.intersection(*map(set, directories)) if len(paths) > 1 else set()
    return ["_".join(part for part in parts if part not in common) for parts in directories]
