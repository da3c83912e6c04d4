"""The workflow's parameters in collapsible groups, with a preview of its data."""

from collections.abc import Sequence
from functools import partial

from cogloom.engine.document.names import format_sentence
from cogloom.gui.state.data_preview import DataPreview
from cogloom.gui.state.forms import FormField, Forms
from cogloom.gui.state.parameter_groups import MAIN_GROUP
from cogloom.gui.state.session import Session
from cogloom.gui.system.change_tracker import ChangeTracker
from cogloom.gui.toolkit.widgets import Container, Widget
from cogloom.gui.widgets.field_row import FieldRow
from cogloom.gui.widgets.popups import ELLIPSIS
from cogloom.gui.widgets.ui_context import UiContext

_MAX_PREVIEW_NOTES = 4
_ARROWS = "\N{BLACK RIGHT-POINTING TRIANGLE}", "\N{BLACK DOWN-POINTING TRIANGLE}"


class WorkflowForm:
    def __init__(self, ui: UiContext, session: Session, forms: Forms) -> None:
        self._ui, self._session, self._forms = ui, session, forms
        self._expanded_groups: set[str] = set()
        self._groups: dict[str, tuple[Widget, Container, list[FieldRow]]] = {}
        self._preview = DataPreview(session)
        self._preview_area: Container | None = None
        self._has_changed = ChangeTracker()

    def build_rows(
        self, panel: Container, fields: Sequence[FormField], width: float
    ) -> list[FieldRow]:
        """Add a row for each of `fields`, which are sorted by group."""
        self._groups, self._preview_area, rows = {}, None, []
        self._has_changed.clear()
        for field in fields:
            if field.group == MAIN_GROUP:
                rows.append(FieldRow(panel, self._ui, self._forms, field, width, is_compact=True))
                self._preview_area = self._preview_area or panel.add_column()
                continue
            if field.group not in self._groups:
                toggle = partial(self._toggle_group, field.group)
                header = panel.add_selectable(field.group, toggle).set_font("bold")
                self._groups[field.group] = (header, panel.add_column(), [])
            _, body, group_rows = self._groups[field.group]
            rows.append(FieldRow(body, self._ui, self._forms, field, width))
            group_rows.append(rows[-1])
        return rows

    def _toggle_group(self, group: str) -> None:
        self._expanded_groups ^= {group}

    def update(self) -> None:
        session = self._session
        if self._has_changed("groups", session.revision, *self._expanded_groups):
            for group, (header, body, rows) in self._groups.items():
                if any(row.field.problem for row in rows):
                    self._expanded_groups.add(group)
                is_expanded = group in self._expanded_groups
                header.set_label(f"{_ARROWS[is_expanded]}  {group}")
                body.set_visible(is_expanded)
        if self._preview.analysis is not session.analysis:
            self._preview = DataPreview(session)
        self._preview.start_if_needed(is_typing=self._ui.window.is_typing())
        if self._preview_area and self._has_changed(
            "preview", session.revision, session.client.revision
        ):
            self._show_preview(self._preview_area)

    def _show_preview(self, area: Container) -> None:
        theme, notes = self._ui.theme, self._preview.get_notes()
        if not self._has_changed("notes", notes, self._preview.is_loading):
            return
        area.clear()
        area.set_visible(bool(notes) or self._preview.is_loading)
        if self._preview.is_loading:
            area.add_help_text(f"Reading the data{ELLIPSIS}")
        for note in sorted(notes, key=lambda note: note.level == "warning")[:_MAX_PREVIEW_NOTES]:
            colour = theme.warning if note.level == "warning" else theme.success
            area.add_help_text(format_sentence(note.text), colour)
