"""Converts a `Theme` and the font files to Dear PyGui themes and fonts."""

from functools import cached_property
from typing import Literal

import dearpygui.dearpygui as dpg

from cogloom.gui.graphics import fonts
from cogloom.gui.graphics.cjk_font import find_cjk_font
from cogloom.gui.graphics.theme import (
    TRANSPARENT,
    WHITE,
    Colour,
    Theme,
    apply_opacity,
    blend_colours,
)

Font = Literal["regular", "bold", "icons", "small", "caption", "heading"]
Variant = Literal[
    "primary",
    "flat",
    "selected",
    "panel",
    "transparent",
    "window",
    "canvas",
    "splitter",
    "invalid",
    "compact",
]

_FONTS: dict[Font, tuple[fonts.Face, int]] = {
    "regular": ("regular", 17),
    "bold": ("bold", 17),
    "icons": ("icons", 13),
    "small": ("regular", 15),
    "caption": ("bold", 14),
    "heading": ("bold", 21),
}
_Colours = dict[str, Colour]
_Sizes = dict[str, tuple[float, ...]]


class Style:
    def __init__(self, theme: Theme, scale: float) -> None:
        self.text_inputs: list[int] = []
        """Tracked because Dear PyGui's key handlers also fire while a text input has focus."""
        with dpg.font_registry() as self._font_registry:
            self.fonts: dict[Font, int] = {
                name: dpg.add_font(fonts.FONT_FILES[face], size)
                for name, (face, size) in _FONTS.items()
            }
        dpg.bind_font(self.fonts["regular"])
        self.apply_theme(theme, scale)

    @cached_property
    def cjk_font(self) -> int:
        """The system's CJK font. Read it only if `needs_cjk_font` is true."""
        font: int = dpg.add_font(find_cjk_font(), _FONTS["regular"][1], parent=self._font_registry)
        return font

    def apply_theme(self, theme: Theme, scale: float) -> None:
        """Set `theme` and `scale`. Existing widgets keep their old style until rebuilt."""
        self.theme, self.scale = theme, scale
        dpg.set_global_font_scale(scale)
        dpg.bind_theme(self._create_theme(*_make_base_style(theme)))
        self.variants = {
            name: self._create_theme(*variant) for name, variant in _make_variants(theme).items()
        }

    def to_pixels(self, length: float) -> int:
        """Scale `length`. Dear PyGui measures negative lengths from the opposite edge."""
        return -1 if length == -1 else round(length * self.scale)

    def _create_theme(self, colours: _Colours, sizes: _Sizes) -> int:
        disabled_text = apply_opacity(self.theme.muted, 0.55)
        disabled_fill = self.theme.field if colours.get("Button", TRANSPARENT)[3] else TRANSPARENT
        disabled = {
            "Text": disabled_text,
            "Button": disabled_fill,
            "ButtonHovered": disabled_fill,
            "ButtonActive": disabled_fill,
        }
        theme: int = dpg.add_theme()
        for enabled, palette in ((True, colours), (False, colours | disabled)):
            item_type = dpg.mvAll if enabled else dpg.mvButton
            component = dpg.add_theme_component(item_type, enabled_state=enabled, parent=theme)
            for name, colour in palette.items():
                dpg.add_theme_color(getattr(dpg, f"mvThemeCol_{name}"), colour, parent=component)
            for name, size in sizes.items():
                scaled = (length * self.scale for length in size)
                dpg.add_theme_style(getattr(dpg, f"mvStyleVar_{name}"), *scaled, parent=component)
        return theme


def _make_button_colours(normal: Colour, hovered: Colour, pressed: Colour) -> _Colours:
    return {"Button": normal, "ButtonHovered": hovered, "ButtonActive": pressed}


def _make_base_style(theme: Theme) -> tuple[_Colours, _Sizes]:
    hovered = blend_colours(theme.field, theme.accent, 0.12)
    pressed = theme.tint_panel(theme.accent, 0.3)
    colours = {
        **_make_button_colours(blend_colours(theme.field, theme.border, 0.5), hovered, pressed),
        **dict.fromkeys(["MenuBarBg", "PopupBg", "WindowBg", "ChildBg"], theme.panel),
        **dict.fromkeys(["Text", "InputTextCursor"], theme.text),
        **dict.fromkeys(["Border", "Separator", "ScrollbarGrab"], theme.border),
        **dict.fromkeys(["FrameBg", "FrameBgActive"], theme.field),
        **dict.fromkeys(["FrameBgHovered", "HeaderHovered"], hovered),
        **dict.fromkeys(["HeaderActive", "TextSelectedBg"], pressed),
        **dict.fromkeys(["CheckMark", "NavHighlight", "DragDropTarget"], theme.accent),
        **dict.fromkeys(["ScrollbarGrabHovered", "ScrollbarGrabActive"], theme.wire),
        **dict.fromkeys(["ScrollbarBg", "BorderShadow"], TRANSPARENT),
        "Header": theme.tint_panel(theme.accent),
        "TextDisabled": apply_opacity(theme.muted, 0.8),
        "ModalWindowDimBg": (10, 14, 22, 110),
    }
    sizes: _Sizes = {
        **dict.fromkeys(["WindowRounding", "ChildRounding", "PopupRounding"], (8,)),
        **dict.fromkeys(["FrameRounding", "ScrollbarRounding"], (5,)),
        "WindowPadding": (12, 10),
        "FramePadding": (9, 5),
        "ItemSpacing": (6, 6),
        "ScrollbarSize": (10,),
    }
    return colours, sizes


def _make_variants(theme: Theme) -> dict[Variant, tuple[_Colours, _Sizes]]:
    hovered, pressed = apply_opacity(theme.accent, 0.13), apply_opacity(theme.accent, 0.25)
    lighter = blend_colours(theme.button, WHITE, 0.12)
    darker = blend_colours(theme.button, theme.window, 0.2)
    return {
        "primary": ({**_make_button_colours(theme.button, lighter, darker), "Text": WHITE}, {}),
        "flat": (_make_button_colours(TRANSPARENT, hovered, pressed), {}),
        "selected": ({**_make_button_colours(hovered, hovered, pressed), "Text": theme.accent}, {}),
        "splitter": (_make_button_colours(TRANSPARENT, pressed, pressed), {"FramePadding": (0, 0)}),
        "compact": ({}, {"FramePadding": (0, 0), "ItemSpacing": (6, 4)}),
        "panel": ({"ChildBg": theme.panel}, {}),
        "transparent": ({"ChildBg": TRANSPARENT}, {}),
        "window": ({"WindowBg": theme.window}, {"WindowRounding": (0,)}),
        "canvas": ({"ChildBg": theme.canvas}, {}),
        "invalid": ({"FrameBg": theme.tint_panel(theme.error)}, {}),
    }
