"""Text formatting shared by the report summaries."""

from collections.abc import Iterable, Mapping

from cogloom.nodes.evaluation.conclusions import SIGNIFICANCE_LEVEL as SIGNIFICANCE_LEVEL
from cogloom.nodes.figures.style import shorten_label


def format_series(names: Iterable[object], width: int = 70) -> str:
    """Join `names` as an English list.

    >>> format_series("abc"), format_series(["a, b", "c", "d"]), format_series("a")
    ('a, b and c', 'a, b; c; and d', 'a')
    """
    words = [shorten_label(name, width) for name in names]
    if any(", " in word or " and " in word for word in words) and len(words) > 1:
        return "; ".join([*words[:-1], f"and {words[-1]}"])
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def quote_label(name: str) -> str:
    return f"“{shorten_label(name, 40)}”"


def format_class_sizes(sizes: Mapping[str, int]) -> str:
    return format_series(f"{size:,} {quote_label(name)}" for name, size in sizes.items())


def format_p_value(p: float) -> str:
    """Format `p` so that rounding never crosses `SIGNIFICANCE_LEVEL`.

    >>> format_p_value(0.01), format_p_value(0.0504), format_p_value(0.37), format_p_value(3e-8)
    ('p = 0.01', 'p = 0.0504', 'p = 0.37', 'p = 3e-08')
    """
    rounded = f"{p:.2g}"
    crosses_level = (float(rounded) <= SIGNIFICANCE_LEVEL) != (p <= SIGNIFICANCE_LEVEL)
    return f"p = {p:.3g}" if crosses_level else f"p = {rounded}"


def format_interval(low: float, high: float, sign: str = "") -> str:
    return f"{low:{sign}.2f} to {high:{sign}.2f}".replace("-", "\N{MINUS SIGN}")


AUC_EXPLANATION = "An AUC of 0.5 is chance level, and 1 is perfect discrimination."
