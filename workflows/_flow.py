"""Checks, runs and saves a workflow, with the same engine and cache as the command line."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from cogloom.engine.console.progress_display import ProgressDisplay
from cogloom.engine.document.analysis import DocumentLocation, WorkflowAnalysis
from cogloom.engine.document.file import WorkflowFile
from cogloom.engine.document.relocation import create_bundle_relocator
from cogloom.engine.errors import InputError, Problem
from cogloom.engine.execution.executor import get_default_worker_count
from cogloom.engine.execution.progress_estimator import ProgressEstimator
from cogloom.engine.execution.runner import run_plan
from cogloom.engine.model.file_access import grant_paths, read_grants
from cogloom.engine.model.workflow import WORKFLOW_FORMAT
from cogloom.engine.model.workflow_file import (
    BUNDLE_SUFFIX,
    WorkflowSource,
    to_absolute_path,
    validate_workflow,
)
from cogloom.engine.planning.forwarding import get_workflow_parameters
from cogloom.engine.planning.plan import Plan
from cogloom.engine.planning.planner import make_plan
from cogloom.engine.reporter import LOG_REPORTER
from cogloom.engine.storage.loader import open_workflow
from cogloom.workflows._graph import Draft, Graph
from cogloom.workflows._objects import write_objects
from cogloom.workflows._results import Results

PathLike = str | os.PathLike[str]


class Flow(Graph):
    """A workflow. Create an empty one with `Flow()`, or open one with `load`.

    It has the methods of `Graph`. A notebook displays it as a diagram.

    Parameters
    ----------
    title : str, optional
        The title shown in the editor and in reports.
    seed : int, default 0
        The seed from which every node's random numbers derive.
    """

    def __init__(self, title: str = "", seed: int = 0) -> None:
        document = {"format": WORKFLOW_FORMAT, **({"title": title} if title else {}), "seed": seed}
        super().__init__(Draft(document, DocumentLocation(Path.cwd()).make_source(document)))
        self._file = WorkflowFile.create_empty()
        self._reported_notices: set[Problem] = set()

    @property
    def parameters(self) -> pd.DataFrame:
        """One row per parameter, with the columns name, type, required, default and help."""
        parameters = get_workflow_parameters(self._make_source()).items()
        rows = ((name, p.type, p.required, p.default, p.help) for name, p in parameters)
        return pd.DataFrame(rows, columns=["name", "type", "required", "default", "help"])

    def check(self, settings: Mapping[str, Any] | None = None, /, **parameters: Any) -> None:
        """Validate the workflow, including its leakage check, without running any node.

        Parameters
        ----------
        settings : mapping, optional
            As for `run`.
        **parameters
            As for `run`. Required parameters may be omitted.

        Raises
        ------
        InvalidWorkflowError
            With every error that was found. Leakage raises its subclass `LeakageError`.
        AccessDeniedError
            If the workflow names a file that it may not read.
        """
        with write_objects({**(settings or {}), **parameters}) as overrides:
            self._make_plan(overrides)

    def run(
        self,
        settings: Mapping[str, Any] | None = None,
        /,
        *,
        out: PathLike | None = None,
        seed: int | None = None,
        workers: int | None = None,
        cache: PathLike | None = None,
        cluster: object = None,
        trust_scripts: bool = False,
        progress: bool = True,
        **parameters: Any,
    ) -> Results:
        """Run the workflow. Cached tasks are not computed again.

        Parameters
        ----------
        settings : mapping, optional
            Node settings by path, as `--set` accepts them: `{"each/read/read.decimal": "comma"}`.
        out : str or path-like, optional
            The output directory. If it is omitted, no result file is written.
        seed : int, optional
            Overrides the workflow's seed.
        workers : int, optional
            The number of tasks that run in parallel. The default is the number of usable CPUs.
        cache : str or path-like, optional
            The cache directory. The default is that of the command line.
        cluster : str or Dask cluster, optional
            "local", the address of a Dask scheduler, or a Dask cluster object.
        trust_scripts : bool, default False
            Run Script nodes whose code has not been trusted in the editor.
        progress : bool, default True
            Display progress on standard error.
        **parameters
            Workflow parameters by name. In place of a file, a path parameter accepts a data frame,
            a series, an `AnnData`, a dict of gene sets or a networkx graph; in place of a
            directory, a dict of data frames by name.

        Returns
        -------
        Results

        Raises
        ------
        InvalidWorkflowError
            If the workflow has errors or a required parameter has no value.
        AccessDeniedError
            If the workflow names a file that it may not read.
        UntrustedScriptError
            If a Script node is not trusted.
        OutputConflictError
            If a result would replace a file in `out` that no earlier run wrote.
        RunFailedError
            If a task failed. The tasks that finished are cached.
        """
        worker_count = workers or get_default_worker_count()
        with (
            write_objects({**(settings or {}), **parameters}) as overrides,
            tempfile.TemporaryDirectory() as unused_directory,
        ):
            plan = self._make_plan(overrides)
            plan.require_parameters(remedy="Pass {name}=...")
            estimator = ProgressEstimator(plan.root, worker_count)
            with ProgressDisplay(estimator, silent=not progress) as display:
                result = run_plan(
                    plan,
                    Path(unused_directory if out is None else out),
                    seed=seed,
                    worker_count=worker_count,
                    cache_directory=None if cache is None else Path(cache),
                    observer=display,
                    cluster=cluster,
                    mode="compute" if out is None else "write",
                    trust_scripts=trust_scripts,
                )
        if result.archive_directory:
            LOG_REPORTER.warn(f"Moved the previous results to {result.archive_directory}")
        return Results(result.record, result.files, result.outputs)

    def save(self, path: PathLike) -> None:
        """Write the workflow as a JSON file that `cogloom run` and the editor open.

        Relative paths are rewritten so that they refer to the same files. If upgrading the loaded
        file discarded part of it, that file is kept beside `path` as `NAME.original.json`.
        Settings that were given as objects are written to the directory `NAME.inputs`.

        Parameters
        ----------
        path : str or path-like
            The file to create or replace.

        Raises
        ------
        InputError
            If `path` cannot be written, or if the workflow was loaded from a `run.json` or from
            a bundle that contains meta-nodes.
        """
        draft, source = self._draft, self._make_source()
        path = to_absolute_path(Path(path), Path.cwd())
        if source.file and not self._file.path and (source.meta_nodes or _is_recorded(source)):
            cause = f"{source.file.name} cannot be saved as a single workflow file."
            raise InputError(cause, "Use `cogloom pack`, or open a bundle in the editor.")
        draft.store_objects(path.with_suffix(".inputs"))
        location = DocumentLocation(source.directory, source.name, source.file, draft.allowed_paths)
        input_paths = WorkflowAnalysis(draft.document, location).find_paths_to_grant(path.parent)
        document = location.relocate_document(draft.document, path.parent)
        relocator = create_bundle_relocator(path.parent)
        document = relocator.rewrite_paths(document)
        relocator.copy_files()
        self._file = self._file.save(document, path)
        if self._file.backup_path:
            LOG_REPORTER.warn(f"Kept the original workflow file as {self._file.backup_path}")
        draft.allowed_paths += [*input_paths, *(read_grants(source.file) if source.file else ())]
        if external_paths := [p for p in draft.allowed_paths if not p.is_relative_to(path.parent)]:
            grant_paths(path, external_paths)
        draft.document, draft.origin = document, open_workflow(path)

    def _make_source(self) -> WorkflowSource:
        source = self._draft.copy_origin()
        return replace(source, workflow=validate_workflow(self._draft.document, source.name))

    def _make_plan(self, overrides: Mapping[str, Any]) -> Plan:
        plan = make_plan(self._make_source(), overrides)
        self._report_notices(plan.source)
        return plan

    def _report_notices(self, source: WorkflowSource) -> None:
        for notice in source.notices:
            if notice not in self._reported_notices:
                self._reported_notices.add(notice)
                LOG_REPORTER.warn(str(notice))

    def _repr_svg_(self) -> str:
        from cogloom.gui.export.svg import render_workflow_svg

        return render_workflow_svg(self._make_source())


def load(name: PathLike) -> Flow:
    """Open a workflow. Nothing is run.

    A workflow from an earlier release is upgraded in memory. Changes that can affect its results
    are logged as warnings by the "cogloom" logger.

    Parameters
    ----------
    name : str or path-like
        The name of a bundled workflow, or the path of a workflow file, a `.cogloom` bundle or a
        `run.json`.

    Returns
    -------
    Flow

    Raises
    ------
    NewerReleaseError
        If the file was written by a newer release.
    CogloomError
        If the file is missing or is not a workflow.
    """
    source, flow = open_workflow(name if isinstance(name, str) else Path(name)), Flow()
    flow._draft = Draft(source.workflow.to_json(), source)
    if source.file and source.file.suffix.lower() != BUNDLE_SUFFIX and not _is_recorded(source):
        flow._file = WorkflowFile.open(source.file)
        flow._draft.document = flow._file.document
    flow._report_notices(source)
    return flow


def _is_recorded(source: WorkflowSource) -> bool:
    return source.recorded_parameters is not None
