"""The label, editor and messages of one form field."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from cogloom.engine.port_types import get_item_type
from cogloom.gui.graphics import fonts
from cogloom.gui.state.forms import FormField, Forms, format_value, parse_value
from cogloom.gui.system.file_dialog import DialogMode
from cogloom.gui.toolkit.widgets import Action, ComboBox, Container, TextInput, Widget
from cogloom.gui.widgets.popups import ELLIPSIS, MenuItem
from cogloom.gui.widgets.ui_context import UiContext

_BUTTON_WIDTH, _ARROW_WIDTH = 35, 29


class FieldRow:
    """Commits every keystroke as an edit, so that it is validated and autosaved."""

    def __init__(
        self,
        parent: Container,
        ui: UiContext,
        forms: Forms,
        field: FormField,
        width: float,
        *,
        is_compact: bool = False,
    ) -> None:
        """With `is_compact`, the help text is a tooltip, except for an empty required field."""
        self._ui, self._forms, self.field = ui, forms, field
        self._options: Sequence[str] = ()
        self._run_upstream: Action | None = None
        self._is_awaiting_options = False
        self._options_button: Widget | None = None
        self._editor: Widget | None = None
        self._names_list: ComboBox | None = None
        self._is_compact, help_text = is_compact, field.help.replace("`", '"')
        parent.add_spacer(3).set_visible(not is_compact)
        is_checkbox = field.type is bool and field.edit_target is not None
        title = parent.add_row(8).set_variant("compact").set_visible(not is_checkbox)
        title.add_text(field.label).set_font("bold").set_tooltip(help_text * is_compact)
        self._required_label = title.add_text("required", ui.theme.warning)
        if field.edit_target and field.edit_target != field.setting:
            tag = "inherited" if field.edit_target.node_path else "parameter"
            title.add_text(tag, ui.theme.accent).set_tooltip(field.origin)
        row, editor_width = parent.add_row(2), width - _BUTTON_WIDTH
        if is_checkbox:
            self._editor = row.add_checkbox(field.label, self._set_value)
        elif field.edit_target is None:
            text_input = row.add_text_input(field.label, self._set_text, width=editor_width)
            text_input.set_placeholder(field.origin).set_enabled(False)
        elif field.choices and get_item_type(field.type) is field.type:
            by_text = {format_value(choice): choice for choice in field.choices}
            self._editor = row.add_combo_box(
                field.label, lambda text: self._set_value(by_text[text]), editor_width
            ).set_choices(list(by_text))
        else:
            self._add_text_input(row, editor_width)
        row.add_icon_button("ellipsis_vertical", f"Actions for {field.label}", self._show_actions)
        self._file_name_label = parent.add_help_text("", ui.theme.text)
        self._error_label = parent.add_help_text("", ui.theme.error)
        self._help_label = parent.add_help_text(help_text)
        self._editor_width = editor_width
        self.update(field)

    def _add_text_input(self, row: Container, width: float) -> None:
        field, label = self.field, self.field.label
        if field.type is Path:
            input_width = width - 2 * _BUTTON_WIDTH
            self._editor = row.add_text_input(label, self._set_text, width=input_width)
            self._names_list = row.add_combo_box(f"Names for {label}", self._set_text, 0)
            self._names_list.set_visible(False)
            self._directory_button = row.add_icon_button(
                "folder_open", f"Choose a directory for {label}", partial(self._browse, "directory")
            )
            browse = partial(self._browse, "open_file")
            row.add_icon_button("file_lines", f"Choose a file for {label}", browse)
        else:
            count = 12 if field.is_multiline else 1
            self._editor = row.add_text_input(label, self._set_text, width=width, line_count=count)
            tooltip = f"Choose {label} from a list"
            self._options_button = row.add_icon_button("list_ul", tooltip, self._show_options)
            self._options_button.set_visible(False)

    def update(self, field: FormField) -> None:
        self.field = field
        value = field.default if field.value is None else field.value
        text = format_value(value if field.is_multiline else field.value)
        if isinstance(self._editor, TextInput):
            self._editor.sync_text(text)
            self._editor.set_placeholder(format_value(field.default))
            self._editor.set_variant("invalid" if field.problem else None)
        elif self._editor and field.type is bool:
            self._editor.set_value(bool(value))
        elif self._editor:
            self._editor.set_value(format_value(value) or "default")
        is_unset = field.value is None and field.edit_target is not None
        self._required_label.set_visible(field.required and is_unset)
        shows_help = not self._is_compact or (field.required and is_unset)
        self._help_label.set_visible(bool(field.help) and shows_help)
        # The input clips a long path, so show the file name below it.
        max_width = self._editor_width - 2.5 * _BUTTON_WIDTH
        is_clipped = field.type is Path and fonts.measure_text(text, 17) > max_width
        self._file_name_label.set_value(Path(text).name).set_visible(is_clipped)
        self._error_label.set_value(field.problem).set_visible(bool(field.problem))

    def set_options(self, options: Sequence[str], run_upstream: Action | None) -> None:
        """Set the suggested values. `run_upstream` computes their inputs, if those are missing."""
        self._run_upstream = run_upstream
        self._options = options or [format_value(choice) for choice in self.field.choices]
        if self._names_list and self._editor and options:
            self._names_list.set_choices(options).set_visible()
            self._directory_button.set_visible(False)
            self._editor.set_width(self._editor_width - _BUTTON_WIDTH - _ARROW_WIDTH)
        if self._options_button and self._editor:
            self._options_button.set_visible(bool(self._options or run_upstream))
            button_width = _BUTTON_WIDTH * self._options_button.is_visible
            self._editor.set_width(self._editor_width - button_width)
        if self._is_awaiting_options and not run_upstream:
            self._show_options()
        self._is_awaiting_options = False

    def _set_value(self, value: object) -> None:
        self._forms.set_value(self.field, value)

    def _set_text(self, text: str) -> None:
        self._set_value(parse_value(text, self.field.type))

    def _browse(self, mode: DialogMode) -> None:
        title = f"Choose {self.field.label.lower()}"
        directory = self._forms.get_start_directory(self.field)
        self._ui.choose_path(mode, title, directory, partial(self._forms.set_path, self.field))

    def _show_options(self) -> None:
        field = self.field
        if self._run_upstream:
            self._run_upstream()
            self._is_awaiting_options = True
            return
        # A selected option is appended to a list and replaces any other value.
        is_list = field.is_name_list or isinstance(field.value, list)
        prefix = f"{format_value(field.value)}, " if field.value and is_list else ""
        items = [MenuItem(text, partial(self._set_text, prefix + text)) for text in self._options]
        self._ui.popups.show_choices(field.label, items)

    def _show_actions(self) -> None:
        actions = list(self._forms.iter_menu_actions(self.field))
        if self._names_list:
            actions.insert(0, (f"Choose a directory{ELLIPSIS}", partial(self._browse, "directory")))
        self._ui.popups.show_menu([MenuItem(*action) for action in actions])
