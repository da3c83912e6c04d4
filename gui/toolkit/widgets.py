"""Widget wrappers. They sanitize all text and apply the UI scale to all lengths."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import dearpygui.dearpygui as dpg

from cogloom.gui.graphics import fonts
from cogloom.gui.graphics.cjk_font import needs_cjk_font
from cogloom.gui.graphics.shapes import Rect
from cogloom.gui.graphics.theme import Colour
from cogloom.gui.toolkit.style import Font, Style, Variant

Action = Callable[[], object]
_LINE_HEIGHT = 17


def _escape_label(text: str) -> str:
    """Break up "##", after which Dear PyGui hides the rest of a label."""
    return fonts.sanitize_text(text).replace("##", "# #").replace("##", "# #")


def _make_callback(action: Action) -> Callable[[object, object], object]:
    return lambda _sender, _value: action()


class Widget:
    def __init__(self, item: int, style: Style) -> None:
        self.item, self.style = item, style
        self._options: dict[str, Any] = {}
        self._tooltip: Widget | None = None
        self._font, self._uses_cjk_font = 0, False

    def _select_font_for(self, text: str) -> Self:
        """A widget has one font, so text with CJK characters is set entirely in the CJK font."""
        if needs_cjk_font(text) != self._uses_cjk_font:
            self._uses_cjk_font = not self._uses_cjk_font
            self._bind_font()
        return self

    def _bind_font(self) -> None:
        dpg.bind_item_font(self.item, self.style.cjk_font if self._uses_cjk_font else self._font)

    def _configure(self, **options: Any) -> Self:
        if not options.items() <= self._options.items():
            self._options |= options
            dpg.configure_item(self.item, **options)
        return self

    def set_visible(self, is_visible: bool = True) -> Self:
        # A hidden widget's tooltip would otherwise appear over the preceding widget.
        if self._tooltip:
            self._tooltip.set_visible(is_visible)
        return self._configure(show=is_visible)

    def set_enabled(self, is_enabled: bool) -> Self:
        return self._configure(enabled=is_enabled)

    def set_label(self, label: str) -> Self:
        return self._configure(label=_escape_label(label))._select_font_for(label)

    def set_colour(self, colour: Colour) -> Self:
        return self._configure(color=colour)

    def set_position(self, x: float, y: float) -> Self:
        return self._configure(pos=(self.style.to_pixels(x), self.style.to_pixels(y)))

    def set_width(self, width: float) -> Self:
        return self._configure(width=self.style.to_pixels(width))

    def set_height(self, height: float) -> Self:
        return self._configure(height=self.style.to_pixels(height))

    def set_indent(self, indent: float) -> Self:
        return self._configure(indent=self.style.to_pixels(indent))

    def set_rect(self, rect: Rect) -> Self:
        width, height = (max(2, self.style.to_pixels(side)) for side in (rect.width, rect.height))
        return self.set_position(rect.left, rect.top)._configure(width=width, height=height)

    def set_variant(self, variant: Variant | None) -> Self:
        dpg.bind_item_theme(self.item, self.style.variants[variant] if variant else 0)
        return self

    def set_font(self, font: Font) -> Self:
        self._font = self.style.fonts[font]
        self._bind_font()
        return self

    def set_tooltip(self, text: str) -> Self:
        """Attach a tooltip. Call this before adding the next widget."""
        if text:
            self._tooltip = tooltip = Container(dpg.add_tooltip(self.item, delay=0.35), self.style)
            tooltip.add_text(text, wrap=340).set_font("regular").set_colour(self.style.theme.text)
        return self

    def set_value(self, value: Any) -> Self:
        dpg.set_value(self.item, fonts.sanitize_text(value) if isinstance(value, str) else value)
        return self._select_font_for(value) if isinstance(value, str) else self

    def focus(self) -> None:
        dpg.focus_item(self.item)

    def delete(self) -> None:
        dpg.delete_item(self.item)

    def set_drag_label(self, label: str) -> Self:
        """Show `label` at the cursor during a drag. The caller detects the drop."""
        payload = dpg.add_drag_payload(parent=self.item)
        Container(payload, self.style).add_text(label).set_font("bold")
        return self

    @property
    def value(self) -> Any:
        return dpg.get_value(self.item)

    @property
    def is_active(self) -> bool:
        return bool(dpg.is_item_active(self.item))

    @property
    def is_focused(self) -> bool:
        """For a menu, whether it is open."""
        return bool(dpg.is_item_focused(self.item))

    @property
    def is_visible(self) -> bool:
        return bool(dpg.is_item_shown(self.item))


class Container(Widget):
    """A widget with child widgets."""

    def _add_widget(self, factory: Callable[..., int], *arguments: Any, **options: Any) -> Widget:
        widget = Widget(factory(*arguments, parent=self.item, **options), self.style)
        return widget._select_font_for(options.get("label") or "".join(map(str, arguments)))

    def _add_container(self, factory: Callable[..., int], **options: Any) -> Container:
        return Container(factory(parent=self.item, **options), self.style)

    def clear(self) -> None:
        dpg.delete_item(self.item, children_only=True)

    def add_column(self) -> Container:
        return self._add_container(dpg.add_group)

    def add_row(self, gap: float = 6) -> Container:
        return self._add_container(
            dpg.add_group, horizontal=True, horizontal_spacing=self.style.to_pixels(gap)
        )

    def add_panel(self, variant: Variant = "panel", *, scrollable: bool = False) -> Container:
        """Add a child window. Only the "panel" variant has a border and padding."""
        return self._add_container(
            dpg.add_child_window,
            border=variant == "panel",
            no_scrollbar=not scrollable,
            no_scroll_with_mouse=not scrollable,
        ).set_variant(variant)

    def scroll_to(self, y: float) -> None:
        """Scroll to offset `y`; -1 scrolls to the end."""
        dpg.set_y_scroll(self.item, y)

    def add_spacer(self, height: float = 0, width: float = 0) -> Widget:
        return self._add_widget(
            dpg.add_spacer, height=self.style.to_pixels(height), width=self.style.to_pixels(width)
        )

    def add_separator(self) -> Widget:
        return self._add_widget(dpg.add_separator)

    def add_text(self, text: str, colour: Colour | None = None, wrap: float = -1) -> Widget:
        """Add text. `wrap` is the line width: 0 wraps at the panel's edge, -1 never wraps."""
        text_colour = colour or self.style.theme.text
        return self._add_widget(
            dpg.add_text,
            fonts.sanitize_text(text),
            color=text_colour,
            wrap=self.style.to_pixels(wrap),
        )

    def add_caption(self, text: str) -> Widget:
        return self.add_text(text.upper(), self.style.theme.muted).set_font("caption")

    def add_heading(self, text: str) -> Widget:
        return self.add_text(text, wrap=0).set_font("heading")

    def add_help_text(self, text: str, colour: Colour | None = None) -> Widget:
        return (
            self.add_text(text, colour or self.style.theme.muted, wrap=0)
            .set_font("small")
            .set_variant("compact")
        )

    def add_button(self, label: str, action: Action, width: float = 0) -> Widget:
        callback, width = _make_callback(action), self.style.to_pixels(width)
        return self._add_widget(
            dpg.add_button, label=_escape_label(label), callback=callback, width=width
        )

    def add_flat_button(self, label: str, action: Action, tooltip: str = "") -> Widget:
        return self.add_button(label, action).set_variant("flat").set_tooltip(tooltip)

    def add_icon_button(self, name: str, tooltip: str, action: Action) -> Widget:
        button = self.add_flat_button(fonts.get_icon_glyph(name), action, tooltip).set_font("icons")
        side = self.style.to_pixels(_LINE_HEIGHT + 10)
        return button._configure(
            width=side + self.style.to_pixels(6), height=side, user_data=tooltip
        )

    def add_icon(self, name: str, colour: Colour) -> Widget:
        px = self.style.to_pixels
        draw_list = self._add_widget(dpg.add_drawlist, px(18), px(_LINE_HEIGHT))
        glyph = fonts.get_icon_glyph(name)
        corner = (px(9 - fonts.measure_text(glyph, 13, "icons") / 2), px(2))
        glyph_item = dpg.draw_text(corner, glyph, color=colour, size=px(13), parent=draw_list.item)
        dpg.bind_item_font(glyph_item, self.style.fonts["icons"])
        return draw_list

    def add_selectable(self, label: str, action: Action, width: float = 0) -> Widget:
        """Add a clickable list row that does not stay highlighted."""

        def on_click(item: int, _: object) -> None:
            if dpg.does_item_exist(item):
                dpg.set_value(item, False)
            action()

        width = self.style.to_pixels(width)
        return self._add_widget(
            dpg.add_selectable, label=_escape_label(label), callback=on_click, width=width
        )

    def add_text_input(
        self, name: str, on_edit: Callable[[str], object], *, width: float = -1, line_count: int = 1
    ) -> TextInput:
        item = dpg.add_input_text(
            parent=self.item,
            callback=lambda _, text: on_edit(text),
            width=self.style.to_pixels(width),
            multiline=line_count > 1,
            height=self.style.to_pixels(line_count * _LINE_HEIGHT + 12) if line_count > 1 else 0,
            user_data=name,
        )
        self.style.text_inputs.append(item)
        return TextInput(item, self.style)

    def add_combo_box(
        self, name: str, on_select: Callable[[str], object], width: float = -1
    ) -> ComboBox:
        """Add a drop-down list. With `width=0` only its arrow is shown."""
        item = dpg.add_combo(
            parent=self.item,
            width=self.style.to_pixels(width),
            no_preview=not width,
            height_mode=dpg.mvComboHeight_Large,
            user_data=name,
        )
        return ComboBox(item, self.style, on_select)

    def add_checkbox(self, label: str, on_toggle: Callable[[bool], object]) -> Widget:
        return self._add_widget(
            dpg.add_checkbox,
            label=_escape_label(label),
            callback=lambda _, is_checked: on_toggle(is_checked),
        )

    def add_menu(self, label: str) -> Container:
        return self._add_container(dpg.add_menu, label=_escape_label(label))

    def add_menu_item(
        self, label: str, action: Action, shortcut: str = "", *, checkable: bool = False
    ) -> Widget:
        factory = partial(dpg.add_menu_item, shortcut=shortcut, check=checkable)
        return self._add_widget(
            factory, label=_escape_label(label), callback=_make_callback(action)
        )


class TextInput(Widget):
    def set_placeholder(self, text: str) -> Self:
        return self._configure(hint=fonts.sanitize_text(text))

    def sync_text(self, text: str) -> None:
        """Set the text, unless the input has keyboard focus."""
        if not self.is_active:
            self.set_value(text)
        self._select_font_for(text)


class ComboBox(Widget):
    def __init__(self, item: int, style: Style, on_select: Callable[[str], object]) -> None:
        super().__init__(item, style)
        self._choices_by_label: dict[str, str] = {}
        self._configure(callback=lambda _, label: on_select(self._choices_by_label[label]))

    def set_choices(self, choices: Sequence[str]) -> Self:
        self._choices_by_label = {_escape_label(choice): choice for choice in choices}
        return self._configure(items=tuple(self._choices_by_label))
