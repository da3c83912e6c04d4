"""The results page: a report's conclusion, ranking and figures, beside the run history."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from cogloom.engine.document.names import capitalize_first
from cogloom.engine.utils.formatting import format_count
from cogloom.engine.views import FigureView, RankingView, ReportSection, SummaryView, View
from cogloom.gui.graphics import fonts
from cogloom.gui.graphics.shapes import Rect
from cogloom.gui.panels.run_history import RunHistoryPanel
from cogloom.gui.state.results import find_report, is_simulated, iter_warnings
from cogloom.gui.state.session import Session
from cogloom.gui.system.change_tracker import ChangeTracker
from cogloom.gui.toolkit.widgets import Container
from cogloom.gui.viewers.selection import SharedSelection, ValueOrigin
from cogloom.gui.widgets.panes import Pane, PaneRow
from cogloom.gui.widgets.popups import ELLIPSIS
from cogloom.gui.widgets.ui_context import UiContext

if TYPE_CHECKING:
    from cogloom.gui.viewers.pages import Page

_GAP, _PADDING, _HISTORY_WIDTH, _TAB_HEIGHT, _TAB_FONT_SIZE = 7, 8, 165, 27, 15
_MIN_SUMMARY_WIDTH, _SUMMARY_HEIGHT_FRACTION, _MAX_TAB_WIDTH = 300, 0.58, 230
_MAX_SUMMARY_HEIGHT = 480


def _load_sections(item: object) -> Sequence[ReportSection]:
    from cogloom.gui.viewers.pages import load_sections

    return load_sections(item)


def _show_view(pane: Pane, build_view: Callable[[], View]) -> None:
    def build_pages() -> list[Page]:
        from cogloom.gui.viewers.pages import Page

        return [Page(build_view())]

    pane.load_pages(build_pages)


def _has_items(view: View, kind: str) -> bool:
    marks = view.plot.marks if isinstance(view, FigureView) and view.plot else ()
    return any((items := getattr(mark, "items", None)) and items.kind == kind for mark in marks)


class ResultsPage:
    def __init__(
        self, parent: Container, ui: UiContext, session: Session, selection: SharedSelection
    ) -> None:
        self._ui, self._session, self._selection = ui, session, selection
        self.panel = parent.add_panel("transparent")
        self._summary, self._ranking = (self.panel.add_panel(scrollable=True) for _ in range(2))
        self._figures = self.panel.add_panel()
        self._tabs, self._body = (self._figures.add_panel("transparent") for _ in range(2))
        self.row = PaneRow(self._body, ui, session, selection)
        self.history = RunHistoryPanel(self.panel, ui, session, self._show_comparison)
        self.sections: Sequence[ReportSection] = ()
        self.section: ReportSection | None = None
        self._origin = ValueOrigin((), ())
        self._reopened_titles: list[str] = []
        """The views that were open before the report changed."""
        self._chosen_group: int | None = None
        self._member_pane: Pane | None = None
        self._tab_row_count = 0
        self._has_changed = ChangeTracker()

    def update(self, rect: Rect) -> None:
        session = self._session
        if self._has_changed("runs", session.success_count, session.location.directory):
            self.history.reload()
        if self._has_changed("revision", session.analysis, session.client.revision):
            self._load_report()
        width, height = rect.width, rect.height
        left = round(max(_MIN_SUMMARY_WIDTH, 0.25 * width))
        has_ranking = bool(self.section and self.section.ranking)
        split = (
            round(min(height * _SUMMARY_HEIGHT_FRACTION, _MAX_SUMMARY_HEIGHT))
            if has_ranking
            else height
        )
        figures = Rect(left + _GAP, 0, width - _HISTORY_WIDTH - _GAP, height)
        inner = Rect(0, 0, figures.width, height).expand(-_PADDING)
        if self._has_changed("tabs", self.section, inner.width, self._get_open_titles()):
            self._build_tabs(inner.width)
        if self._has_changed("ranking", self.section, left, self._chosen_group):
            self._build_ranking(left - 44)
        body = inner._replace(top=inner.top + self._tab_row_count * _TAB_HEIGHT + 4)
        self.panel.set_rect(rect)
        self._summary.set_rect(Rect(0, 0, left, split))
        self._ranking.set_visible(has_ranking).set_rect(Rect(0, split + _GAP, left, height))
        self._figures.set_rect(figures)
        self._tabs.set_rect(inner._replace(bottom=body.top - 2))
        self._body.set_rect(body)
        self.history.panel.set_rect(Rect(figures.right + _GAP, 0, width, height))
        self.row.update((body.width, body.height))

    def _get_open_titles(self) -> list[str]:
        return [pane.page_title for pane in self.row.panes]

    def _load_report(self) -> None:
        report = find_report(self._session.analysis)
        item = report and self._session.progress.get_value(report[0])
        is_pending = item is None and self._session.client.is_running
        if not self._has_changed("report", item, report and report[1], is_pending):
            return
        self._reopened_titles = self._get_open_titles() or self._reopened_titles
        self._ui.loader.cancel(("page", self))
        self._show_section(None)
        if report and item:
            self._origin = report[1]
            self._summary.add_help_text(f"Loading{ELLIPSIS}")
            load = partial(_load_sections, item)
            self._ui.loader.submit(("page", self), load, self._set_sections)
        elif report and is_pending:
            self._summary.add_help_text("The results appear when the run ends.")
        elif report:
            self._summary.add_help_text('The results are not computed yet. Press "Run all".')
        else:
            self._summary.add_help_text(
                "This workflow writes no report. Click a port to view its value."
            )

    def _set_sections(self, sections: Sequence[ReportSection]) -> None:
        self.sections = sections
        self._show_section(next(iter(sections), None))

    def _show_section(self, section: ReportSection | None) -> None:
        titles = self._get_open_titles() or self._reopened_titles
        self.section, self._chosen_group, self._member_pane = section, None, None
        self.row.close_all()
        self._summary.clear()
        if section is None:
            return
        if len(self.sections) > 1:
            by_title = {" / ".join(other.labels) or "Overview": other for other in self.sections}
            combo_box = self._summary.add_combo_box(
                "section", lambda t: self._show_section(by_title[t])
            )
            combo_box.set_choices(list(by_title)).set_value(
                " / ".join(section.labels) or "Overview"
            )
        elif section.labels:
            self._summary.add_caption(" / ".join(section.labels))
        self._build_summary(section.summary, section.labels)
        views = [view for view in section.views if view.title in titles]
        views = views or [view for view in section.views if _has_items(view, "gene")][:1]
        for view in views or section.views[:1]:
            if self.row.current:
                self.row.toggle_pin(self.row.current)
            self._open_view(view)

    def _build_summary(self, summary: SummaryView | None, labels: Sequence[str]) -> None:
        panel, theme = self._summary, self._ui.theme
        if is_simulated(self._session.analysis):
            panel.add_text("Simulated data", theme.warning).set_font("bold")
        if summary:
            colours = {"positive": theme.success, "inconclusive": theme.warning}
            panel.add_heading(summary.verdict).set_colour(colours.get(summary.tone, theme.text))
            for value, meaning in summary.statistics:
                row = panel.add_row()
                row.add_text(value).set_font("bold")
                row.add_text(meaning.replace("\n", ", "), theme.muted, wrap=0)
        warnings = [*(summary.warnings if summary else ()), *iter_warnings(self._session, labels)]
        if warnings := list(dict.fromkeys(warnings)):
            panel.add_caption(format_count(len(warnings), "warning"))
        for warning in warnings:
            row = panel.add_row()
            row.add_icon("triangle_exclamation", theme.warning)
            row.add_help_text(capitalize_first(warning), theme.text)
        panel.add_separator()
        for paragraph in summary.paragraphs if summary else ():
            panel.add_text(paragraph, wrap=0).set_font("small")

    def _build_ranking(self, width: float) -> None:
        self._ranking.clear()
        if not (ranking := self.section and self.section.ranking):
            return
        self._ranking.add_caption(ranking.title)
        hint = f"Click one to select its {ranking.member_kind}s." * any(ranking.members)
        self._ranking.add_help_text(f"Number: {ranking.score_label}. {hint}")
        self._ranking.add_spacer(1)
        for index, (name, score) in enumerate(zip(ranking.names, ranking.scores, strict=True)):
            row, score_width = self._ranking.add_row(), fonts.measure_text(score, 17)
            label = "\n".join(fonts.wrap_text(name, width - score_width - 10, 17, 20))
            choose = partial(self.choose_group, ranking, index)
            row.add_selectable(label, choose, width - score_width).set_value(
                index == self._chosen_group
            )
            row.add_selectable(score, choose).set_indent(width + 8 - score_width)

    def choose_group(self, ranking: RankingView, index: int) -> None:
        """Select the members of a group, and show their view beside the open one."""
        self._chosen_group = index
        self._has_changed.pop("ranking")
        self._selection.select(ranking.member_kind, ranking.members[index], self._origin)
        if ranking.plot_members and ranking.members[index]:
            if (
                (current := self.row.current)
                and current is not self._member_pane
                and not self.row.pinned
            ):
                self.row.toggle_pin(current)
            self._member_pane = self.row.open_pane(self._origin)
            _show_view(self._member_pane, partial(ranking.plot_members, index))

    def _build_tabs(self, width: float) -> None:
        self._tabs.clear()
        self._tab_row_count, x, open_titles = 0, width, self._get_open_titles()
        for view in self.section.views if self.section else ():
            label = fonts.truncate_text(view.title, _MAX_TAB_WIDTH, _TAB_FONT_SIZE)
            tab_width = fonts.measure_text(label, _TAB_FONT_SIZE) + 20
            if x + tab_width > width:
                self._tab_row_count, x = self._tab_row_count + 1, 0
            button = self._tabs.add_button(label, partial(self._open_view, view), tab_width - 2)
            button.set_font("small").set_position(x, (self._tab_row_count - 1) * _TAB_HEIGHT)
            button.set_variant("selected" if view.title in open_titles else "flat")
            button.set_tooltip(view.title * (label != view.title))
            x += tab_width

    def _open_view(self, view: View) -> None:
        if all(pane.page_title != view.title for pane in self.row.pinned):
            _show_view(self.row.open_pane(self._origin), lambda: view)

    def _show_comparison(self, build_view: Callable[[], View]) -> None:
        self.row.close_all()
        _show_view(self.row.open_pane(self._origin), build_view)
