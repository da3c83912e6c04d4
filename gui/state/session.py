"""The state of one open workflow: its document, undo history, selection and runs."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from cogloom.engine.document import edits
from cogloom.engine.document.analysis import DocumentLocation, WorkflowAnalysis
from cogloom.engine.document.file import WorkflowFile
from cogloom.engine.document.json_writer import is_same_json
from cogloom.engine.document.meta_nodes import inline_along_path
from cogloom.engine.document.names import format_label
from cogloom.engine.document.relocation import create_bundle_relocator
from cogloom.engine.document.tree import Json, get_graph, replace_graph, set_or_omit_key
from cogloom.engine.errors import InputError
from cogloom.engine.migrations import parse_tag
from cogloom.engine.model.file_access import grant_paths
from cogloom.engine.planning.outline import NodePath, find_upstream
from cogloom.engine.planning.trust import ScriptSource
from cogloom.engine.utils.formatting import format_count, format_duration, format_list
from cogloom.gui.execution.client import Job, WorkerClient, get_output_directory
from cogloom.gui.execution.progress import ProgressView
from cogloom.gui.execution.protocol import JobEnded
from cogloom.gui.graphics.shapes import Point
from cogloom.gui.scene.builder import NOTE_KEY_PREFIX, build_scene
from cogloom.gui.scene.model import Link, PortRef
from cogloom.gui.state.history import Edit, History
from cogloom.gui.state.recovery import Autosave

_LOOKUP_DELAY_SECONDS = 0.3
MessageLevel = Literal["info", "success", "error"]


class LogMessage(NamedTuple):
    text: str
    level: MessageLevel
    time: str


class UntrustedScriptsError(Exception):
    """The run needs the user's approval of `scripts`. Call `retry` once they are trusted."""

    def __init__(self, scripts: Sequence[ScriptSource], retry: Callable[[], object]) -> None:
        self.scripts, self.retry = scripts, retry


class Session:
    def __init__(self, file: WorkflowFile, autosave: Autosave) -> None:
        self.file = file
        self.history = History(file.document)
        self.typed_paths: dict[object, Path] = {}
        """The latest path typed in each field. Earlier prefixes are parents, and not allowed."""
        self.analysis = self._analyze_document(file.document)
        self.client = WorkerClient(self._handle_job_end)
        self.graph_path: NodePath = ()
        self.selection: frozenset[str] = frozenset()
        self.selected_link: Link | None = None
        self.selected_port: PortRef | None = None
        self.selected_iterations: dict[NodePath, int | str] = {}
        self.log: list[LogMessage] = []
        self.run_errors: Sequence[str] = []
        self.success_count = 0
        self.report_path: Path | None = None
        self.is_modified = False
        self.revision = 0
        """Incremented when the document, `graph_path` or the selection changes."""
        self._autosave = autosave
        self._temporary_positions: dict[NodePath, dict[str, Point]] = {}
        self._next_lookup_at: float | None = 0
        self._rebuild_scene()
        for notice in self.analysis.source.notices:  # From migrating meta-node files.
            self.log_message(str(notice))

    @property
    def document(self) -> Json:
        return self.history.document

    @property
    def location(self) -> DocumentLocation:
        allowed_paths = (*self.file.allowed_paths, *self.typed_paths.values())
        return DocumentLocation(self.file.directory, self.file.name, self.file.path, allowed_paths)

    @property
    def progress(self) -> ProgressView:
        return ProgressView(self.analysis, self.client, self.selected_iterations)

    @property
    def is_busy(self) -> bool:
        return self.client.job is not None or self._next_lookup_at is not None

    @property
    def graph(self) -> Json:
        return self.analysis.get_graph(self.graph_path)

    @property
    def selected_nodes(self) -> list[str]:
        return [node_id for node_id in self.graph.get("nodes", {}) if node_id in self.selection]

    @property
    def selected_notes(self) -> list[str]:
        return [k.removeprefix(NOTE_KEY_PREFIX) for k in self.scene.notes if k in self.selection]

    def log_message(self, text: str, level: MessageLevel = "info") -> None:
        self.log.append(LogMessage(text, level, time.strftime("%H:%M:%S")))

    def select(
        self, keys: Iterable[str], link: Link | None = None, port: PortRef | None = None
    ) -> None:
        self.selection, self.selected_link, self.selected_port = frozenset(keys), link, port
        self.revision += 1

    def open_graph(self, path: NodePath, selection: Iterable[str] = ()) -> None:
        self.graph_path = path
        self.select(selection)
        self._rebuild_scene()

    def select_iteration(self, loop_path: NodePath, label: int | str) -> None:
        self.selected_iterations[loop_path] = label
        self.revision += 1

    def get_editable_document(self, path: NodePath) -> Json:
        """Return the document with every shared meta-node on `path` inlined."""
        return inline_along_path(self.analysis.source, self.document, path)

    def pin_layout(self, graph: Json) -> Json:
        """Store the displayed positions in `graph`, so that rewiring does not move any node."""
        positions = {key: edits.round_coordinates(p) for key, p in self.scene.positions.items()}
        return set_or_omit_key(graph, "layout", graph.get("layout", {}) | positions)

    def edit_graph(
        self, label: str, transform: Callable[[Json], Json], merge_key: object = None
    ) -> None:
        """Apply `transform` to the open graph, as one undo step."""
        document = self.get_editable_document(self.graph_path)
        graph = transform(self.pin_layout(get_graph(document, self.graph_path)))
        self.commit(label, replace_graph(document, self.graph_path, graph), merge_key)

    def move_items(
        self, positions: Mapping[str, Point], note_boxes: Mapping[str, edits.Coordinates]
    ) -> None:
        if self.analysis.find_shared_meta_node(self.graph_path):
            # These positions are not stored: a drag must not inline a shared meta-node.
            self._temporary_positions.setdefault(self.graph_path, {}).update(positions)
            return self._rebuild_scene()
        graph = edits.move_nodes(self.graph, positions) if positions else self.graph
        for key, box in note_boxes.items():
            note_id = key.removeprefix(NOTE_KEY_PREFIX)
            graph = edits.set_note(graph, note_id, box=edits.round_coordinates(box))
        analysis = copy(self.analysis)
        analysis.document = replace_graph(self.document, self.graph_path, graph)
        self.history.push("Move", self.graph_path, analysis.document)
        return self._set_analysis(analysis, is_layout_change=True)

    def commit(self, label: str, document: Json, merge_key: object = None) -> None:
        analysis = self._analyze_document(document)
        use = self.analysis.find_shared_meta_node(self.graph_path)
        self.history.push(label, self.graph_path, document, merge_key)
        self._set_analysis(analysis)
        if use and not analysis.find_shared_meta_node(self.graph_path):
            self.log_message(f"This workflow now has its own copy of {parse_tag(use)[0]}.")

    def undo(self) -> None:
        self._reveal_edit("Undid", self.history.undo())

    def redo(self) -> None:
        self._reveal_edit("Redid", self.history.redo())

    def _reveal_edit(self, verb: str, edit: Edit) -> None:
        """Open the graph of `edit`, and select the nodes that changed."""
        previous, self.graph_path = self.analysis, edit.graph_path
        self._set_analysis(self._analyze_document(self.document))
        path, new = self.graph_path, self.graph
        old = previous.get_graph(path) if previous.has_body(path) else {}
        self.select(
            key
            for key in self.scene.cards
            for section in ("nodes", "layout")
            if old.get(section, {}).get(key) != new.get(section, {}).get(key)
        )
        self.log_message(f"{verb}{' in ' if path else ''}{'/'.join(path)}: {edit.label}")

    def _analyze_document(self, document: Json) -> WorkflowAnalysis:
        return WorkflowAnalysis(document, self.location)

    def _set_analysis(self, analysis: WorkflowAnalysis, *, is_layout_change: bool = False) -> None:
        self.analysis = analysis
        self.is_modified = not is_same_json(self.document, self.file.document)
        if self.is_modified:
            file = replace(self.file, allowed_paths=tuple(self.location.allowed_paths))
            self._autosave.schedule_write(file, self.document)
        else:
            self._autosave.discard()
        if not is_layout_change:
            self._next_lookup_at, self.run_errors = time.monotonic() + _LOOKUP_DELAY_SECONDS, []
        self._rebuild_scene()

    def _rebuild_scene(self) -> None:
        while not self.analysis.has_body(self.graph_path):
            self.graph_path = self.graph_path[:-1]
        path, graph = self.graph_path, self.graph
        if self.analysis.find_shared_meta_node(path) and path in self._temporary_positions:
            graph = edits.move_nodes(graph, self._temporary_positions[path])
        self.scene = build_scene(self.analysis, path, graph)
        keys = self.selection & {*self.scene.cards, *self.scene.notes}
        link = self.selected_link if self.selected_link in self.scene.links else None
        self.select(keys, link, self.selected_port)

    def save(self, path: Path) -> None:
        history, location = self.history, self.location
        if path.parent != location.directory:
            history = history.map_documents(partial(location.relocate_document, target=path.parent))
        relocator = create_bundle_relocator(path.parent)
        history = history.map_documents(relocator.rewrite_paths)
        relocator.copy_files()
        self.file, self.history = self.file.save(history.document, path), history
        backup = self.file.backup_path
        suffix = f" and kept the original file as {backup.name}" if backup else ""
        self.log_message(f"Saved {path}{suffix}")
        self.allow_paths(self.analysis.find_paths_to_grant(path.parent))

    def allow_paths(self, paths: Iterable[Path]) -> None:
        """Allow the workflow to read `paths`, in the editor and on the command line."""
        self.file = replace(self.file, allowed_paths=(*self.file.allowed_paths, *paths))
        self._set_analysis(self._analyze_document(self.document))
        if self.file.path and self.file.allowed_paths:
            grant_paths(self.file.path, self.file.allowed_paths)

    def reload(self) -> None:
        """Replace the document with the file on disk, as one undo step."""
        assert self.file.path
        self.file = WorkflowFile.open(self.file.path)
        self.commit("Reload from disk", self.file.document)

    def run(self, targets: Collection[NodePath] = ()) -> None:
        """Compute `targets`. Without targets, run every node and write the output files."""
        analysis = self.analysis = self._analyze_document(self.document)
        self._rebuild_scene()
        if analysis.missing_parameters and not targets:
            self.select([])
            names = format_label(format_list(analysis.missing_parameters)).lower()
            raise InputError(f"required parameters have no value: {names}.")
        steps = [step for target in targets or [()] for step in analysis.steps_under[target]]
        if analysis.runnable_steps.isdisjoint(steps):
            raise InputError("no node is ready to run.", "See the status of each node.")
        if scripts := analysis.find_untrusted_scripts():
            raise UntrustedScriptsError(scripts, partial(self.run, targets))
        self._next_lookup_at, self.run_errors = None, []
        is_partial = targets or analysis.problems
        self.client.start_job("compute" if is_partial else "write", analysis, targets or [()])

    def reset_nodes(self, paths: Collection[NodePath]) -> None:
        """Delete the cached results of the nodes at `paths` and of all downstream nodes."""
        steps = {step for path in paths for step in self.analysis.steps_under[path]}
        fingerprints = self.analysis.fingerprints.items()
        evicted = [key for step, key in fingerprints if steps & find_upstream([step])[0]]
        self.client.start_job("cache_only", self.analysis, evicted_fingerprints=evicted)
        self.log_message("Reset. The next run recomputes these nodes.")

    def poll(self) -> None:
        self.client.poll()
        is_due = self._next_lookup_at is not None and time.monotonic() >= self._next_lookup_at
        if is_due and not self.client.is_running:
            self._next_lookup_at = None
            self.client.start_job("cache_only", self.analysis)

    def _handle_job_end(self, job: Job, result: JobEnded) -> None:
        if job.is_background:
            return
        if result.outcome != "done":
            # No file was published, so the writers that succeeded are not done.
            for step, fingerprint in self.analysis.fingerprints.items():
                summary = self.client.get_record(fingerprint).get_summary(())
                if step.node_class.is_writer() and not summary.failure:
                    self.client.records.pop(fingerprint, None)
            self._next_lookup_at = 0
        self.success_count += result.outcome == "done"
        self.run_errors = result.errors
        self.revision += 1
        tasks = format_count(sum(record.computed_count for record in job.records.values()), "task")
        done = f"Done in {format_duration(time.monotonic() - job.started_at)}, {tasks} computed."
        if result.outcome == "stopped":
            self.log_message("Stopped. Finished tasks are cached; run again to resume.")
        elif result.outcome == "crashed":
            text = "The worker crashed, possibly out of memory. Finished tasks are cached."
            self.log_message(text, "error")
        elif result.outcome == "failed":
            self.log_message(f"The run failed. {result.errors[0]}", "error")
        elif job.mode == "write":
            directory, names = get_output_directory(self.location), result.file_names
            self.report_path = next((directory / n for n in names if n.endswith(".html")), None)
            files = f" Wrote {format_list(names, 3)} to {directory}" if names else ""
            if result.archive_directory:
                self.log_message(f"Moved the previous results to {result.archive_directory}")
            self.log_message(done + files, "success")
        elif self.analysis.problems:
            self.log_message(f"{done} No files are written while a node has an error.")
        else:
            self.log_message(f'{done} "Run all" writes the output files.', "success")
