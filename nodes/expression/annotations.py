"""Classification of a table's columns as sample annotations or genes."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from cogloom.nodes.tables.column_content import is_mostly_numeric
from cogloom.nodes.tables.columns import get_column_names

# No approved human gene symbol contains one of these as a separate token.
_KEYWORD_TEXT = """
    age batch bmi case censored class cluster cohort condition control count date day days dead
    death depth diagnosis disease donor dose event female flowcell followup gender grade group
    height hour hours id index individual label lane length library lineage male month months
    number outcome pair patient percent pfs plate pmi purity race reads relapse rep replicate
    response rin row run sample score sex site size smoker smoking stage status subject subtype
    survival target time timepoint tissue total treatment tumor tumour type unnamed visit week
    weeks weight year years
"""
_KEYWORDS = frozenset(_KEYWORD_TEXT.split())
_EXACT_NAMES = frozenset(["os", "dfs", "rfs", "ph", "x", "y", "no", "nr"])
_NUMBERED_KEYWORD = re.compile(
    r"(batch|class|group|lane|plate|replicate|score|stage|time|visit)\d+"
)
_TOKEN_BOUNDARY = re.compile(r"[\W_]+|(?<=[a-z]{3})(?=[A-Z])")


def is_annotation_name(name: str) -> bool:
    """Return whether a column name denotes a clinical or technical variable.

    >>> [is_annotation_name(name) for name in ("Age (years)", "tumorSize", "BMI1", "HLA-A")]
    [True, True, False, False]
    """
    tokens = [token.casefold() for token in _TOKEN_BOUNDARY.split(name)]
    return name.casefold() in _EXACT_NAMES or any(
        token in _KEYWORDS or _NUMBERED_KEYWORD.fullmatch(token) for token in tokens
    )


def find_gene_columns(frame: pd.DataFrame, annotations: Collection[str] | None = None) -> list[int]:
    """Return the indices of the columns that are not `annotations`.

    If `annotations` is None, text columns and columns with an annotation name are excluded. A
    mostly numeric column counts as a gene, so that its non-numeric cells raise an error later.
    """
    if annotations is not None:
        return np.flatnonzero(~frame.columns.isin(annotations)).tolist()
    columns = enumerate(zip(get_column_names(frame), frame.dtypes, strict=True))
    return [
        index
        for index, (name, dtype) in columns
        if not is_annotation_name(name) and (dtype.kind in "fiu" or is_mostly_numeric(frame, index))
    ]


def get_other_columns(frame: pd.DataFrame, excluded: Collection[int]) -> list[int]:
    return sorted(set(range(frame.shape[1])).difference(excluded))
