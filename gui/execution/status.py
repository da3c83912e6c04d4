"""The execution status that a node's card displays."""

from enum import Enum
from typing import NamedTuple


class NodeState(Enum):
    UNCONFIGURED = "Not configured"
    WAITING = "Waiting for input"
    READY = "Ready"
    QUEUED = "Queued"
    RUNNING = "Running"
    DONE = "Done"
    BYPASSED = "Bypassed"
    FAILED = "Failed"


class NodeStatus(NamedTuple):
    state: NodeState
    text: str = ""
    """Replaces the label of `state` if it is not empty."""
    fraction_done: float = 0
    error_message: str = ""
    warning_count: int = 0
