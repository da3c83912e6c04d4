"""A searchable list of the workflow's nodes on all levels."""

from collections.abc import Callable, Iterator
from functools import partial

from cogloom.engine.document.leaks import format_titles
from cogloom.engine.document.names import get_node_title
from cogloom.engine.planning.outline import NodePath
from cogloom.gui.state.session import Session
from cogloom.gui.system.change_tracker import ChangeTracker
from cogloom.gui.toolkit.widgets import Container

_MAX_ROWS, _INDENT = 300, 11


class Outline:
    def __init__(
        self, parent: Container, session: Session, reveal_node: Callable[[NodePath], object]
    ) -> None:
        self._session, self._reveal_node = session, reveal_node
        self.panel = parent.add_column()
        self.search_input = self.panel.add_text_input("search workflow", lambda _: None)
        self.search_input.set_placeholder("Search this workflow")
        self._list = self.panel.add_panel("transparent", scrollable=True)
        self._has_changed = ChangeTracker()

    def _iter_paths(self, parent: NodePath = ()) -> Iterator[NodePath]:
        analysis = self._session.analysis
        for node_id in analysis.get_graph(parent).get("nodes", {}):
            # The planner has no entries below a meta-node that includes itself.
            if (path := (*parent, node_id)) in analysis.node_infos:
                yield path
                yield from self._iter_paths(path) if analysis.has_body(path) else ()

    def _is_match(self, path: NodePath, query: str) -> bool:
        spec = self._session.analysis.get_spec(path)
        names = [get_node_title(spec), path[-1], spec.get("type"), spec.get("use")]
        settings = spec.get("settings", {})
        text = " ".join(map(str, filter(None, [*names, *settings, *settings.values()])))
        return all(term in text.casefold() for term in query.casefold().split())

    def update(self) -> None:
        analysis, query = self._session.analysis, self.search_input.value.strip()
        if not self._has_changed("rows", analysis, query):
            return
        paths = [path for path in self._iter_paths() if self._is_match(path, query)]
        self._list.clear()
        for path in paths[:_MAX_ROWS]:
            title = get_node_title(analysis.get_spec(path))
            row = self._list.add_selectable(title, partial(self._reveal_node, path))
            row.set_font("bold" if analysis.has_body(path) else "regular")
            row.set_indent(0 if query else _INDENT * (len(path) - 1))
            if query and path[:-1]:
                self._list.add_help_text(format_titles(analysis, path[:-1]))
        if len(paths) > _MAX_ROWS:
            self._list.add_help_text(f"{len(paths) - _MAX_ROWS:,} more: type to filter")
        elif not paths:
            self._list.add_help_text("No results")
