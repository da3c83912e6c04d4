"""Finds a system font for Chinese, Japanese and Korean text, which the bundled font lacks."""

import re
from functools import cache
from pathlib import Path

CJK_RUN = re.compile("([\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]+)")
# File name prefixes on Linux, Windows and macOS. Droid Sans Fallback has no Latin letters.
_FILE_PREFIXES = (
    *("notosanscjk-regular", "notosanssc", "sourcehansans", "wqy", "msyh.", "simsun."),
    *("hiragino sans gb", "stheiti", "arial unicode", "droidsansfallback"),
)


@cache
def find_cjk_font() -> str | None:
    """Return a font file. Call it only for CJK text, since listing the system's fonts is slow."""
    from matplotlib.font_manager import findSystemFonts

    paths = sorted(findSystemFonts())
    matches = (
        p for start in _FILE_PREFIXES for p in paths if Path(p).name.lower().startswith(start)
    )
    return next(matches, None)


@cache
def _read_code_points(path: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    return frozenset(FT2Font(path).get_charmap())


def needs_cjk_font(text: str) -> bool:
    """Return whether `text` has CJK characters, and the system's font can display all of it."""
    path = find_cjk_font() if CJK_RUN.search(text) else None
    return path is not None and _read_code_points(path).issuperset(map(ord, "".join(text.split())))
