"""Font files and text measurement. `size` is the line height in pixels."""

import re
from functools import cache, lru_cache
from typing import Literal

from font_source_sans_pro import font_files_ttf
from fonticon_fa6 import FA6S
from PIL import ImageFont

from cogloom.gui.graphics.cjk_font import find_cjk_font, needs_cjk_font

Face = Literal["regular", "bold", "icons"]
FONT_FILES: dict[Face, str] = {
    "regular": font_files_ttf["SourceSansPro"],
    "bold": font_files_ttf["SourceSansProSemibold"],
    "icons": FA6S.__font_file__,
}
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\ud800-\udfff]")
_MIN_GLYPH_WIDTH = 0.15


def get_icon_glyph(name: str) -> str:
    """Return the character of the Font Awesome icon `name`, or a cube if there is none."""
    return str(getattr(FA6S, name, FA6S.cube)).partition(".")[2]


def sanitize_text(text: str) -> str:
    """Replace control characters and lone surrogates, which crash Dear PyGui."""
    return _UNPRINTABLE.sub(lambda match: " " if match[0] < " " else "?", text)


@cache
def _load_font(path: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, 1000, layout_engine=ImageFont.Layout.BASIC)


@cache
def _get_advance(character: str, face: Face) -> float:
    font = _load_font((needs_cjk_font(character) and find_cjk_font()) or FONT_FILES[face])
    return font.getlength(sanitize_text(character)) / sum(font.getmetrics())


@lru_cache(20_000)
def measure_text(text: str, size: float, face: Face = "regular") -> float:
    return size * sum(_get_advance(character, face) for character in text)


def truncate_text(text: str, max_width: float, size: float, face: Face = "regular") -> str:
    """Return `text` as one line, ending in an ellipsis if it exceeds `max_width`."""
    text = text[: int(max_width / size / _MIN_GLYPH_WIDTH) + 1].replace("\n", " ")
    if measure_text(text, size, face) <= max_width:
        return text
    return (
        text[
            : _count_fitting_characters(text, max_width - measure_text("…", size, face), size, face)
        ].rstrip()
        + "…"
    )


def _count_fitting_characters(text: str, max_width: float, size: float, face: Face) -> int:
    for index, character in enumerate(text):
        if (max_width := max_width - size * _get_advance(character, face)) < 0:
            return index
    return len(text)


def wrap_text(
    text: str, max_width: float, size: float, max_lines: int, face: Face = "regular"
) -> list[str]:
    lines: list[str] = []
    while text and len(lines) < max_lines - 1:
        end = max(1, _count_fitting_characters(text, max_width, size, face))
        if (newline := text.find("\n", 0, end + 1)) >= 0:
            line, text = text[:newline], text[newline + 1 :]
        elif end < len(text) and (space := text.rfind(" ", 1, end + 1)) > 0:
            line, text = text[:space], text[space + 1 :]
        else:
            line, text = text[:end], text[end:]
        lines.append(line)
    return [*lines, truncate_text(text, max_width, size, face)] if text else lines
