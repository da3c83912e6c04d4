"""The form of the selected node or note, or of the workflow if nothing is selected."""

from collections.abc import Callable, Sequence
from functools import partial

from cogloom.engine.document import edits
from cogloom.engine.document.leaks import describe_problem, iter_leaks
from cogloom.engine.document.names import format_sentence, get_node_title
from cogloom.engine.document.tree import INPUTS_ID, OUTPUTS_ID, omit_keys
from cogloom.engine.planning.outline import NodePath
from cogloom.engine.utils.formatting import format_count
from cogloom.gui.execution.options import OptionProvider
from cogloom.gui.graphics.shapes import Rect
from cogloom.gui.panels.messages import format_problem
from cogloom.gui.panels.workflow_form import WorkflowForm
from cogloom.gui.scene.builder import NOTE_KEY_PREFIX
from cogloom.gui.scene.painting import get_state_style
from cogloom.gui.state import operations
from cogloom.gui.state.data_preview import is_input_preparation
from cogloom.gui.state.forms import FormField, Forms
from cogloom.gui.state.session import Session
from cogloom.gui.system.change_tracker import ChangeTracker
from cogloom.gui.toolkit.widgets import Container
from cogloom.gui.widgets.field_row import FieldRow
from cogloom.gui.widgets.ui_context import UiContext

_PADDING = 32
_MAX_MESSAGES, _MAX_LIVE_STEPS = 6, 100


class Inspector:
    def __init__(self, parent: Container, ui: UiContext, session: Session) -> None:
        self._ui, self._session, self._forms = ui, session, Forms(session)
        self.panel = parent.add_panel(scrollable=True)
        self._width = 260.0
        self._rows: list[FieldRow] = []
        self._workflow_form = WorkflowForm(ui, session, self._forms)
        self._updaters: list[Callable[[], object]] = []
        self._has_changed = ChangeTracker()

    def set_rect(self, rect: Rect) -> None:
        self.panel.set_rect(rect)
        self._width = rect.width - _PADDING

    def update(self) -> None:
        session = self._session
        if self._has_changed("document", session.revision, self._width):
            fields = self._get_fields()
            ports = session.scene.cards.get(OUTPUTS_ID) if OUTPUTS_ID in session.selection else None
            is_new_subject = self._has_changed("subject", session.graph_path, session.selection)
            widget_keys = [field.widget_key for field in fields]
            if self._has_changed("form", widget_keys, self._width, ports) or is_new_subject:
                self._build_form(fields, is_new_subject)
            for row, field in zip(self._rows, fields, strict=True):
                row.update(field)
        if self._has_changed("results", session.revision, session.client.revision, self._width):
            for update_widgets in self._updaters:
                update_widgets()
        if not (session.graph_path or session.selection):
            self._workflow_form.update()
        if not session.is_busy and self._has_changed("options", self._has_changed["results"]):
            self._fetch_options()

    def _get_subject_path(self) -> NodePath | None:
        """Return the selected node's path or, with no selection, the open container's."""
        session = self._session
        if len(session.selection) > 1 or (session.selection and not session.selected_nodes):
            return None
        return (*session.graph_path, *session.selected_nodes)

    def _get_fields(self) -> list[FormField]:
        if (path := self._get_subject_path()) is None:
            return []
        return self._forms.get_node_fields(path) if path else self._forms.get_workflow_fields()

    def _build_form(self, fields: Sequence[FormField], reset_scroll: bool) -> None:
        panel, path = self.panel, self._get_subject_path()
        panel.clear()
        self._updaters, self._rows = [], []
        self._has_changed.pop("messages", None)
        if reset_scroll:
            panel.scroll_to(0)
        if path is None:
            return self._build_selection_form()
        if path:
            self._add_node_header(path)
        else:
            self._add_workflow_header()
        messages = panel.add_column()
        self._updaters.append(partial(self._update_messages, messages, path))
        panel.add_separator()
        if path:
            panel.add_caption("Settings").set_visible(bool(fields))
            self._rows = [FieldRow(panel, self._ui, self._forms, f, self._width) for f in fields]
            return None
        self._rows = self._workflow_form.build_rows(panel, fields, self._width)
        if len(fields) == 1:
            panel.add_help_text("To add a parameter, use the menu next to a node's setting.")
        return None

    def _add_workflow_header(self) -> None:
        session, panel = self._session, self.panel
        title, description = panel.add_text("", wrap=0).set_font("bold"), panel.add_help_text("")

        def update_widgets() -> None:
            title.set_value(session.document.get("title") or session.file.name)
            help_text = session.document.get("help", "")
            description.set_value(help_text).set_visible(bool(help_text))

        self._updaters.append(update_widgets)

    def _add_node_header(self, path: NodePath) -> None:
        session, panel, analysis = self._session, self.panel, self._session.analysis
        spec, node_class = analysis.get_spec(path), analysis.get_node_info(path).node_class
        rename = partial(operations.set_title, session, path)
        title_input = panel.add_text_input("title", rename, width=self._width).set_font("bold")
        title_input.set_placeholder(get_node_title(omit_keys(spec, ["title"])))
        title_input.set_tooltip("Node title")
        type_name = spec.get("type") or spec.get("use") or "meta-node"
        panel.add_help_text(f"{path[-1]}  \N{MIDDLE DOT}  {type_name}")
        body = analysis.get_graph(path) if analysis.has_body(path) else {}
        description = (node_class.__doc__ or "") if node_class else body.get("title", "")
        paragraphs = description.replace("`", '"').strip().split("\n\n")
        summary, *details = (" ".join(paragraph.split()) for paragraph in paragraphs)
        panel.add_text(summary, wrap=0).set_visible(bool(summary))
        for paragraph in filter(None, [*details, body.get("help")]):
            panel.add_help_text(paragraph)
        if analysis.has_body(path) and path != session.graph_path:
            panel.add_button("Open", partial(session.open_graph, path), self._width)
        shared_note = panel.add_help_text("", self._ui.theme.accent)

        def update_widgets() -> None:
            title_input.sync_text(get_node_title(session.analysis.get_spec(path)))
            name = session.analysis.find_shared_meta_node(session.graph_path)
            text = f"This is part of {name}. Editing it creates a copy in this workflow."
            shared_note.set_value(text).set_visible(bool(name))

        self._updaters.append(update_widgets)

    def _update_messages(self, container: Container, path: NodePath) -> None:
        """Show the node's status, errors, warnings and notes."""
        session, theme, progress = self._session, self._ui.theme, self._session.progress
        analysis = session.analysis
        if session.client.is_running and len(analysis.steps_under[path]) > _MAX_LIVE_STEPS:
            # Summarising this many steps several times a second would make the canvas stutter.
            if self._has_changed("messages", None):
                container.clear()
            return
        errors = [
            problem
            for error_path, problem in analysis.problems_under[path]
            if not error_path or problem.setting not in analysis.get_missing_inputs(error_path)
        ]
        field_errors = {row.field.problem for row in self._rows}
        failures = [problem for *_, problem in progress.iter_failures(path)]
        leaks = [leak for leak in iter_leaks(analysis) if leak.leak_paths[0][: len(path)] == path]
        problems = (describe_problem(analysis, problem) for problem in errors + leaks + failures)
        texts = dict.fromkeys(map(format_problem, problems))
        messages = [(text, theme.error) for text in texts if text not in field_errors]
        if path:
            notes = sorted(progress.get_notes(path), key=lambda note: note.level != "warning")
            notes = [n for n in notes if n.level == "warning" or not analysis.has_body(path)]
            level_colours = {"warning": theme.warning, "note": theme.muted}
            messages += [(format_sentence(n.text), level_colours[n.level]) for n in notes]
        status = progress.get_status(path) if path else None
        input_paths = set(analysis.iter_input_paths(path) if errors else ())
        denied_paths = sorted(file for file in input_paths if not analysis.access.is_allowed(file))
        if not self._has_changed("messages", messages, status, denied_paths):
            return
        container.clear()
        if status:
            icon, colour = get_state_style(status.state, theme)
            row = container.add_row().set_variant("compact")
            row.add_icon(icon, colour)
            row.add_text(status.text or status.state.value, colour, wrap=0).set_font("bold")
        for text, colour in messages[:_MAX_MESSAGES]:
            container.add_help_text(text, colour)
        if len(messages) > _MAX_MESSAGES:
            container.add_help_text(f"{len(messages) - _MAX_MESSAGES} more in the Messages tab.")
        for denied in denied_paths[:_MAX_MESSAGES]:
            label = f"Allow reading {denied.name or denied}"
            allow = partial(session.allow_paths, [denied])
            container.add_button(label, allow, self._width).set_tooltip(str(denied.resolve()))

    def _build_selection_form(self) -> None:
        session, panel = self._session, self.panel
        key, *others = sorted(session.selection)
        if others:
            panel.add_heading(f"{format_count(len(session.selection), 'item')} selected")
            if session.selected_nodes:
                collapse = partial(operations.collapse_selection, session)
                panel.add_button("Collapse into meta-node", collapse, -1)
                panel.add_button("Add note", partial(operations.add_note, session, (0, 0)), -1)
            panel.add_button("Delete", partial(operations.delete_selection, session), -1)
        elif key == INPUTS_ID:
            panel.add_heading("Inputs")
            panel.add_help_text("To add one, drop a wire on this container in the parent graph.")
        elif key == OUTPUTS_ID:
            panel.add_heading("Outputs")
            panel.add_help_text("Drop a wire on the card to add an output. Click one to rename it.")
            for name in session.analysis.get_graph(session.graph_path).get("out", {}):
                rename = partial(operations.rename_output, session, name)
                prompt = partial(self._ui.popups.show_prompt, "Rename output", name, rename)
                panel.add_button(name, prompt, -1)
        else:
            panel.add_heading("Note")
            on_edit = partial(self._set_note_text, key)
            text_input = panel.add_text_input("note", on_edit, line_count=10)
            self._updaters.append(lambda: text_input.sync_text(session.scene.notes[key].text))

    def _set_note_text(self, key: str, text: str) -> None:
        change = partial(edits.set_note, note_id=key.removeprefix(NOTE_KEY_PREFIX), text=text)
        self._session.edit_graph("Edit note", change, (self._session.graph_path, key))

    def _run_upstream(self, paths: Sequence[NodePath]) -> None:
        """Compute the inputs of a list of options, asking first if that runs an analysis."""
        session = self._session
        if is_input_preparation([s for path in paths for s in session.analysis.steps_under[path]]):
            return session.run(paths)
        text = "The list comes from results that are not computed yet. This may take minutes."
        buttons = [("Cancel", None), ("Run upstream nodes", partial(session.run, paths))]
        return self._ui.popups.show_question("Run the analysis first?", text, buttons)

    def _fetch_options(self) -> None:
        rows, session = self._rows, self._session
        providers = {row: OptionProvider.find(session.progress, row.field.setting) for row in rows}
        loaders = {row: provider.make_loader() for row, provider in providers.items() if provider}

        def apply_options(options: dict[FieldRow, Sequence[str]]) -> None:
            for row, provider in providers.items() if rows is self._rows else ():
                pending = provider and provider.get_pending_nodes()
                run_upstream = partial(self._run_upstream, pending) if pending else None
                row.set_options(options.get(row, ()), run_upstream)

        self._ui.loader.submit(
            "options", lambda: {row: load() for row, load in loaders.items()}, apply_options
        )
