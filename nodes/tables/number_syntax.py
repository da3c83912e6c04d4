"""The syntax of numbers and of missing values in text cells."""

import re
from typing import Literal

type DecimalMark = Literal["point", "comma"]

MISSING_VALUES = ("", "na", "n/a", "#n/a", "#na", "<na>", "nan", "null", "none", "-", ".", "?")
UNICODE_MINUS = "\u2212"


def _build_pattern(mark: str, separators: str) -> str:
    # Leading zeros or more than 15 digits indicate an identifier, which a float would alter.
    integer = rf"(0|[1-9][0-9]{{0,14}}|[1-9][0-9]{{0,2}}([{separators}][0-9]{{3}})+)"
    number = rf"({integer}([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][+-]?[0-9]+)?"
    return rf"^[+{UNICODE_MINUS}-]?({number}|[Ii]nf)$"


NUMBER_PATTERNS = {"point": _build_pattern(".", ",' "), "comma": _build_pattern(",", ".' ")}
_ANY_NUMBER = re.compile("|".join(NUMBER_PATTERNS.values()))


def is_number(text: str) -> bool:
    """Return whether `text` is a number with either decimal mark.

    >>> [is_number(text) for text in ("1.5e-3", "1,5", "007", "<0.001")]
    [True, True, False, False]
    """
    return _ANY_NUMBER.match(text.strip()) is not None


def is_missing(text: str) -> bool:
    return text.strip().casefold() in MISSING_VALUES
