"""Undo and redo. Document snapshots share their unchanged parts, so they use little memory."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from cogloom.engine.document.json_writer import is_same_json
from cogloom.engine.document.tree import Json
from cogloom.engine.planning.outline import NodePath


@dataclass(frozen=True)
class Edit:
    label: str
    graph_path: NodePath
    """The graph that was open when the edit was made."""
    before: Json
    after: Json


class History:
    def __init__(self, document: Json) -> None:
        self.document = document
        self.undo_stack: list[Edit] = []
        self.redo_stack: list[Edit] = []
        self._merge_key: object = None

    def push(self, label: str, path: NodePath, document: Json, merge_key: object = None) -> None:
        """Record an edit. Consecutive edits with the same `merge_key` form one undo step."""
        if is_same_json(document, self.document):
            return
        edit = Edit(label, path, self.document, document)
        if merge_key is not None and merge_key == self._merge_key:
            edit = replace(edit, before=self.undo_stack.pop().before)
        self.undo_stack.append(edit)
        self.redo_stack.clear()
        self.document, self._merge_key = document, merge_key

    def undo(self) -> Edit:
        self.redo_stack.append(edit := self.undo_stack.pop())
        self.document, self._merge_key = edit.before, None
        return edit

    def redo(self) -> Edit:
        self.undo_stack.append(edit := self.redo_stack.pop())
        self.document = edit.after
        return edit

    def map_documents(self, transform: Callable[[Json], Json]) -> History:
        """Return a copy with `transform` applied once to each distinct snapshot."""
        edits = self.undo_stack + self.redo_stack
        snapshots = [self.document, *(e.before for e in edits), *(e.after for e in edits)]
        mapped = {key: transform(old) for key, old in {id(s): s for s in snapshots}.items()}
        history = History(mapped[id(self.document)])
        history.undo_stack, history.redo_stack = (
            [replace(e, before=mapped[id(e.before)], after=mapped[id(e.after)]) for e in stack]
            for stack in (self.undo_stack, self.redo_stack)
        )
        return history
