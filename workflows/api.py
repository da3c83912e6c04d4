"""Load, build and run workflows, and read their results as data frames."""

from cogloom.engine.errors import (
    AccessDeniedError,
    CogloomError,
    DownloadError,
    InputError,
    InvalidWorkflowError,
    LeakageError,
    NewerReleaseError,
    OutputConflictError,
    RunFailedError,
    UntrustedScriptError,
)
from cogloom.workflows._flow import Flow, load
from cogloom.workflows._graph import Graph, Step, Wire
from cogloom.workflows._results import Results, read_results

__all__ = [
    "AccessDeniedError",
    "CogloomError",
    "DownloadError",
    "Flow",
    "Graph",
    "InputError",
    "InvalidWorkflowError",
    "LeakageError",
    "NewerReleaseError",
    "OutputConflictError",
    "Results",
    "RunFailedError",
    "Step",
    "UntrustedScriptError",
    "Wire",
    "load",
    "read_results",
]
