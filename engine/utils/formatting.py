"""Formats numbers and names for messages."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


def format_duration(seconds: float) -> str:
    """Format a duration in its two largest units.

    >>> format_duration(4.26), format_duration(75), format_duration(7300)
    ('4.3 s', '1 min 15 s', '2 h 1 min')
    """
    minutes, remainder = divmod(round(seconds), 60)
    if not minutes:
        return f"{seconds:.1f} s" if seconds < 10 else f"{remainder} s"
    return (
        f"{minutes} min {remainder} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"
    )


def format_list(names: Iterable[object], max_items: int = 8) -> str:
    """Join up to `max_items` names with commas.

    >>> format_list("abcd", max_items=2)
    'a, b, ...'
    """
    first = [str(name) for name in islice(names, max_items + 1)]
    return ", ".join([*first[:max_items], "..."] if len(first) > max_items else first)


def suggest_name(name: str, candidates: Iterable[str]) -> str:
    """Return a remedy for an unknown name: the closest candidate, or else a list of them.

    >>> suggest_name("Clas", ["class", "sample"])
    'Did you mean "class"?'
    """
    spelling = {option.casefold(): option for option in candidates}
    if close := get_close_matches(name.casefold(), spelling, n=1):
        return f'Did you mean "{spelling[close[0]]}"?'
    return f"Choose from: {format_list(spelling.values(), 16)}." if spelling else "There are none."


def format_count(number: int, noun: str) -> str:
    """Format a count with its noun in singular or plural.

    >>> format_count(1, "gene"), format_count(1200, "gene")
    ('1 gene', '1,200 genes')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
