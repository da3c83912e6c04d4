"""Colours of the light and dark themes."""

from dataclasses import dataclass

Colour = tuple[int, int, int, int]
TRANSPARENT: Colour = (0, 0, 0, 0)


def parse_rgb(code: int) -> Colour:
    return (code >> 16, code >> 8 & 255, code & 255, 255)


def apply_opacity(colour: Colour, opacity: float) -> Colour:
    return (*colour[:3], round(255 * opacity))


def blend_colours(base: Colour, tint: Colour, weight: float) -> Colour:
    red, green, blue, _ = (round(a + (b - a) * weight) for a, b in zip(base, tint, strict=True))
    return (red, green, blue, 255)


WHITE = parse_rgb(0xFFFFFF)
BLUE = parse_rgb(0x3B82F6)
TEAL = parse_rgb(0x0EA5A4)
GREEN = parse_rgb(0x2FA866)
AMBER = parse_rgb(0xD99A06)
ORANGE = parse_rgb(0xF07F2A)
ROSE = parse_rgb(0xE0568A)
VIOLET = parse_rgb(0x8B5CF6)
SLATE = parse_rgb(0x6B7A99)


CATEGORY_COLOURS = (ORANGE, GREEN, VIOLET, ROSE, TEAL, AMBER)


@dataclass(frozen=True)
class Theme:
    window: Colour
    panel: Colour
    canvas: Colour
    card: Colour
    field: Colour
    border: Colour
    wire: Colour
    text: Colour
    muted: Colour
    accent: Colour
    button: Colour
    success: Colour
    warning: Colour
    error: Colour

    def tint_panel(self, colour: Colour, weight: float = 0.14) -> Colour:
        """Return the panel background blended with `colour`."""
        return blend_colours(self.panel, colour, weight)


THEMES = {
    "light": Theme(
        window=parse_rgb(0xF0F2F6),
        panel=WHITE,
        canvas=parse_rgb(0xF8FAFC),
        card=WHITE,
        field=parse_rgb(0xEEF1F6),
        border=parse_rgb(0xD5DBE5),
        wire=parse_rgb(0x8793A8),
        text=parse_rgb(0x1C2433),
        muted=parse_rgb(0x5F6B80),
        accent=parse_rgb(0x2563EB),
        button=parse_rgb(0x2563EB),
        success=parse_rgb(0x15803D),
        warning=parse_rgb(0xA85B00),
        error=parse_rgb(0xCE2B2B),
    ),
    "dark": Theme(
        window=parse_rgb(0x12151B),
        panel=parse_rgb(0x1D222B),
        canvas=parse_rgb(0x171B22),
        card=parse_rgb(0x272E3A),
        field=parse_rgb(0x2B3340),
        border=parse_rgb(0x394252),
        wire=parse_rgb(0x76839A),
        text=parse_rgb(0xE7EBF2),
        muted=parse_rgb(0x9CA8BB),
        accent=parse_rgb(0x6EA4FF),
        button=parse_rgb(0x2F6BE8),
        success=parse_rgb(0x4ECB83),
        warning=parse_rgb(0xF2B341),
        error=parse_rgb(0xFF7B78),
    ),
}
