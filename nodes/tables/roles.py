"""The roles of table columns: matched by a heading's tokens, and confirmed by the values."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import accumulate, combinations
from typing import Literal, NamedTuple

import pandas as pd

from cogloom.nodes.tables.column_content import is_gene_column, is_mostly_numeric


class ColumnRole(StrEnum):
    GENE_SYMBOL = "gene symbol"
    GENE_ID = "gene id"
    GENE_ANNOTATION = "gene annotation"
    SAMPLE_ID = "sample id"
    SUBJECT = "subject"
    BATCH = "batch"
    CONTRAST = "contrast"
    ADJUSTED_P = "adjusted p"
    P = "p"
    LOG_FOLD_CHANGE = "log fold change"
    RATIO = "ratio"
    DIRECTION = "direction"
    STATISTIC = "statistic"
    """A signed test statistic, such as t."""
    SUMMARY = "summary"
    """Any other number of a gene test, such as the mean or a standard error."""


GENE_ROLES = (ColumnRole.GENE_SYMBOL, ColumnRole.GENE_ID)
P_ROLES = (ColumnRole.ADJUSTED_P, ColumnRole.P)
CHANGE_ROLES = (ColumnRole.LOG_FOLD_CHANGE, ColumnRole.RATIO)
RESULT_ROLES = (*P_ROLES, *CHANGE_ROLES, ColumnRole.STATISTIC, ColumnRole.SUMMARY)


class _Rule(NamedTuple):
    """`pattern` matches consecutive lower-case tokens, joined without separators."""

    role: ColumnRole
    extent: Literal["whole", "suffix", "anywhere"]
    pattern: str


_ID = "(ids?|identifier|uid|no|nr|num|number|code|barcode|name|accession)"
_LOG = "(neg|negative|minus|n|m)?(log2|log10|log|ln)"
_P = "p(vals?|values?)?"
_Q = "q(vals?|values?)?"
_ADJUSTED = "(adj|adjust|adjusted|corr|corrected|correction|fdr|bh|benjamini(hochberg)?|stepup)"
_FAMILY_WISE = "(bonf|bonferroni|holm|fwer|sidak)"
_FOLD = "(fc|fold(changes?|diff|difference)?|ratio)"
_SUBJECT = (
    "(patient|subject|subj|donor|individual|indiv|participant|person|volunteer|proband|animal"
    "|mouse|rat|pair|twin|family|cellline)"
)
_FEATURE = "(gene|transcript|tx|exon|exonic|feature|protein|probe|ensembl)"

# The match with the most characters decides. Within a role, earlier rules are preferred.
_RULES = (
    _Rule(ColumnRole.GENE_SYMBOL, "suffix", "(gene|approved|hgnc|hugo|mgi)?symbols?"),
    _Rule(ColumnRole.GENE_SYMBOL, "suffix", "(preferred|feature|gene|geneshort)names?(primary)?"),
    _Rule(ColumnRole.GENE_SYMBOL, "whole", "(pg|ext)genes?|hugo|ilmngene"),
    _Rule(ColumnRole.GENE_ANNOTATION, "whole", "(prev|previous|alias)symbols?"),
    _Rule(ColumnRole.GENE_ID, "whole", "genes?"),
    _Rule(ColumnRole.GENE_ID, "whole", f"genes?(stable)?{_ID}?(version)?"),
    _Rule(ColumnRole.GENE_ID, "whole", f"(ensembl|ens|ensg)(gene)?{_ID}?(version)?"),
    _Rule(ColumnRole.GENE_ID, "whole", f"(entrez|ncbi)(gene)?{_ID}?|hgncid"),
    _Rule(ColumnRole.GENE_ID, "whole", f"idref|probe(set)?{_ID}?|hybridizationref"),
    _Rule(
        ColumnRole.GENE_ID,
        "whole",
        f"accession|uniprot{_ID}?|(majority|pg)?protein(groups?|{_ID})?",
    ),
    _Rule(
        ColumnRole.GENE_ID,
        "whole",
        f"(mirna|transcript|tx|feature){_ID}?|(target|tracking)id|names",
    ),
    _Rule(ColumnRole.GENE_ANNOTATION, "whole", f"{_FEATURE}?(chr|chrom|chromosome|seq)(names?)?"),
    _Rule(
        ColumnRole.GENE_ANNOTATION,
        "whole",
        f"{_FEATURE}?(chrom)?(start|end|stop)(pos|position)?(bp)?",
    ),
    _Rule(
        ColumnRole.GENE_ANNOTATION,
        "whole",
        f"(eff|effective|sequence|{_FEATURE})*(length|len|width)(bp|kb)?",
    ),
    _Rule(
        ColumnRole.GENE_ANNOTATION,
        "whole",
        f"{_FEATURE}?(strand|biotype|description|locus)|{_FEATURE}(type|version|size)",
    ),
    _Rule(
        ColumnRole.GENE_ANNOTATION,
        "whole",
        "(percentage|percent|pct)?(gene)?gc(content|percent)?|tax(on|onomy)?id",
    ),
    _Rule(
        ColumnRole.GENE_ANNOTATION,
        "whole",
        "(razor|unique)*(peptides|psms)|(sequence)?coverage|molweight(kda)?|n(proteotypic)?sequences",
    ),
    _Rule(ColumnRole.SAMPLE_ID, "whole", "sample"),
    _Rule(ColumnRole.SAMPLE_ID, "whole", "sample(ids?|identifier|barcode|accession)"),
    _Rule(ColumnRole.SAMPLE_ID, "whole", "sample(names?|s)"),
    _Rule(ColumnRole.SAMPLE_ID, "whole", "id|rowid|geoaccession"),
    _Rule(ColumnRole.SUBJECT, "suffix", f"{_SUBJECT}s?{_ID}?"),
    _Rule(ColumnRole.SUBJECT, "whole", f"(pt?|e|i|usubj)id|(case|pat|pt)(submitter)?{_ID}"),
    _Rule(
        ColumnRole.BATCH,
        "suffix",
        rf"(batch|plate|site|cent(er|re)|run|lane|flowcell|date|chip|slide)({_ID}|\d+)?",
    ),
    _Rule(
        ColumnRole.BATCH,
        "suffix",
        f"(cohort|study|dataset|platform|lab|laboratory|instrument){_ID}?",
    ),
    _Rule(
        ColumnRole.CONTRAST,
        "suffix",
        f"(contrast|comparison|cluster|group|celltype|term|test){_ID}?",
    ),
    _Rule(
        ColumnRole.ADJUSTED_P,
        "anywhere",
        f"({_LOG})?({_ADJUSTED}+{_P}{_ADJUSTED}*|{_P}{_ADJUSTED}+)",
    ),
    _Rule(
        ColumnRole.ADJUSTED_P,
        "anywhere",
        f"({_LOG})?(fdr|falsediscoveryrate|benjamini(hochberg)?)(stepup|bh|{_Q})?",
    ),
    _Rule(ColumnRole.ADJUSTED_P, "anywhere", f"({_LOG})?{_Q}"),
    _Rule(ColumnRole.ADJUSTED_P, "anywhere", f"({_LOG})?({_P})?{_FAMILY_WISE}{_ADJUSTED}?({_P})?"),
    _Rule(ColumnRole.ADJUSTED_P, "whole", "bh|adj|adjusted"),
    _Rule(
        ColumnRole.P,
        "anywhere",
        f"({_LOG})?(raw|nominal|(un|non|not){_ADJUSTED})?{_P}(raw|un{_ADJUSTED})?",
    ),
    _Rule(ColumnRole.P, "whole", "pr(t|z|f|chisq?)"),
    _Rule(ColumnRole.LOG_FOLD_CHANGE, "anywhere", f"(avg|mean)?(log2|log10|log|ln){_FOLD}s?|l2?fc"),
    _Rule(
        ColumnRole.LOG_FOLD_CHANGE,
        "anywhere",
        "(avg|mean)diff|difference|coef|coefficient|effectsize",
    ),
    _Rule(ColumnRole.LOG_FOLD_CHANGE, "whole", "change|estimate|beta|effect|diff"),
    _Rule(ColumnRole.RATIO, "anywhere", f"(abundance|linear)?{_FOLD}"),
    _Rule(ColumnRole.DIRECTION, "anywhere", "regulation|direction|updown"),
    _Rule(ColumnRole.STATISTIC, "anywhere", "(t|z|wald|test)?(stat|statistic)|[tz](score|value)?"),
    _Rule(ColumnRole.STATISTIC, "whole", "scores?|wald|(rank|ranking)metric"),
    _Rule(
        ColumnRole.SUMMARY,
        "anywhere",
        "basemean[ab]?|aveexpr|(lfc|log2?fc|log2foldchange)(se|sd)|std?err(or)?",
    ),
    _Rule(
        ColumnRole.SUMMARY, "whole", "logcpm|mean|average|sd|se|f|lr|b|pct[12]|ci[lr]|dispersion"
    ),
)
_PATTERN = re.compile("|".join(f"(?P<r{i}>{rule.pattern})" for i, rule in enumerate(_RULES)))
_TOKEN = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|[^\W_]+")
_LOG_TOKEN = re.compile(_LOG)
_ADJUSTMENT_TOKEN = re.compile(f"{_ADJUSTED}|{_FAMILY_WISE}")
_FILLER = re.compile(
    rf"\b({_LOG}|{_ADJUSTED}|minus|(students?|welchs?)( s)?|(t ?)?test|abs|absolute)\b"
)
_LOG_BASES = {"log2": 2.0, "log10": 10.0, "ln": math.e}
_MAX_TOKENS, _EDGE_COLUMNS = 24, 200


@dataclass(frozen=True)
class Heading:
    """The meaning of a column's name.

    Attributes
    ----------
    rank : int
        Among columns of one role, a lower rank is preferred.
    qualifier : str
        The rest of the name, such as the contrast in `logFC.AvsB`.
    log_base : float or None
        Set if the values are logarithms, as in `-log10(p)`.
    """

    role: ColumnRole
    rank: int
    qualifier: str = ""
    log_base: float | None = None


@lru_cache(maxsize=2**17)
def parse_heading(name: str) -> Heading | None:
    """Return the role that `name` denotes, in any spelling.

    >>> [parse_heading(name).role.value for name in ("Adjusted P-value", "Pr(>|t|)", "donor_id")]
    ['adjusted p', 'p', 'subject']
    >>> parse_heading("adj.P.Val.AvsB").qualifier, parse_heading("TP53")
    ('AvsB', None)
    """
    matches = list(_TOKEN.finditer(name))[:_MAX_TOKENS]
    tokens = [match[0].casefold() for match in matches]
    if not (best := max(_iter_matches(tokens), default=None)):
        return None
    _, negative_rank, start, stop = best
    role, rank = _RULES[-negative_rank].role, -negative_rank
    others = [index for index in range(len(tokens)) if not start <= index < stop]
    log = _LOG_TOKEN.match("".join(tokens[start:stop]).removeprefix("avg"))
    if role in RESULT_ROLES:
        log = log or next(filter(None, (_LOG_TOKEN.fullmatch(tokens[i]) for i in others)), None)
        if role is ColumnRole.P and any(_ADJUSTMENT_TOKEN.fullmatch(tokens[i]) for i in others):
            role = ColumnRole.ADJUSTED_P
        elif role is ColumnRole.RATIO and log:
            role = ColumnRole.LOG_FOLD_CHANGE
        others = _drop_fillers(tokens, others)
    sides = ([i for i in others if i < start], [i for i in others if i >= stop])
    parts = (name[matches[side[0]].start() : matches[side[-1]].end()] for side in sides if side)
    default_base = 10.0 if role in P_ROLES else 2.0
    log_base = _LOG_BASES.get(log[2], default_base) if log and role in RESULT_ROLES else None
    return Heading(role, rank, " ".join(parts), log_base)


def _drop_fillers(tokens: list[str], indices: list[int]) -> list[int]:
    """Remove the tokens that describe the number or the test, and not the contrast."""
    text = " ".join(tokens)
    spans = [match.span() for match in _FILLER.finditer(text)]
    offsets = [0, *accumulate(len(token) + 1 for token in tokens)]
    return [i for i in indices if not any(start <= offsets[i] < stop for start, stop in spans)]


def _iter_matches(tokens: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """Yield the length, the negated rank and the token range of each match."""
    for start, stop in combinations(range(len(tokens) + 1), 2):
        if match := _PATTERN.fullmatch("".join(tokens[start:stop])):
            rank = int((match.lastgroup or "")[1:])
            extent = _RULES[rank].extent
            if extent == "anywhere" or (stop == len(tokens) and (extent == "suffix" or not start)):
                yield match.end(), -rank, start, stop


def has_role(name: str, *roles: ColumnRole) -> bool:
    heading = parse_heading(name)
    return heading is not None and heading.role in roles


def find_role_names(names: Iterable[str], *roles: ColumnRole) -> list[int]:
    """Return the indices of the `names` with one of `roles`, from most to least preferred."""
    keys = [
        (roles.index(heading.role), bool(heading.qualifier), heading.rank, index)
        for index, heading in enumerate(map(parse_heading, names))
        if heading and heading.role in roles
    ]
    return [key[-1] for key in sorted(keys)]


def find_role_columns(frame: pd.DataFrame, *roles: ColumnRole) -> list[int]:
    """Return the columns that `find_role_names` finds, if their values agree with the role."""
    # Parsing 60,000 gene names would take a second, so inner numeric columns are skipped.
    stop = frame.shape[1] - _EDGE_COLUMNS
    columns = [
        i for i, x in enumerate(frame.dtypes) if x.kind != "f" or not _EDGE_COLUMNS <= i < stop
    ]
    matches = find_role_names(map(str, frame.columns[columns]), *roles)
    return [columns[match] for match in matches if _has_plausible_values(frame, columns[match])]


def find_role_column(frame: pd.DataFrame, *roles: ColumnRole) -> int | None:
    return next(iter(find_role_columns(frame, *roles)), None)


def _has_plausible_values(frame: pd.DataFrame, index: int) -> bool:
    heading, column = parse_heading(str(frame.columns[index])), frame.iloc[:, index]
    assert heading
    if heading.role in GENE_ROLES:
        return is_gene_column(frame, index)
    if heading.role not in RESULT_ROLES or frame.empty:
        return True
    if not is_mostly_numeric(frame, index) or column.isna().all():
        return False
    if heading.role not in P_ROLES or heading.log_base:
        return True
    # A few invalid cells do not change the role, so that the parser can report them.
    values = pd.to_numeric(column, errors="coerce").dropna()
    return bool(2 * values.between(0, 1).sum() >= len(values))
