from pathlib import Path

import pytest

from cogloom.engine.document.analysis import DocumentLocation
from cogloom.engine.errors import Problem
from cogloom.engine.execution.progress_estimator import ProgressEstimate
from cogloom.engine.reporter import Note
from cogloom.engine.values import ValueReference
from cogloom.gui.execution import protocol

UNDECODABLE_NAME = "caf\udce9"


def test_requests_round_trip():
    directory = Path(UNDECODABLE_NAME)
    location = DocumentLocation(directory, UNDECODABLE_NAME, None, [directory / "a.csv"])
    document = {"format": 2, "remark": {"$path": "x", "$value": 1.0}}
    start = protocol.StartJob(1, "write", document, location, [(), ("a", "b")], directory, "", [])
    for request in (start, protocol.StopJob()):
        assert protocol.decode_request(protocol.encode_request(request)) == request


def test_messages_round_trip():
    outputs = {"table": ValueReference("digest"), "paths": [Path(UNDECODABLE_NAME)], "count": 3}
    problems, notes = [Problem(UNDECODABLE_NAME, "Remedy.", "each/read")], [Note("warning", "x")]
    updates = [
        protocol.TaskRunning(0.5, True),
        protocol.TaskEnded(outputs, problems, notes, "key", True),
        protocol.LoopIterations(3, [1, "1", UNDECODABLE_NAME], [{"type": "ended"}, 1.5, None]),
        protocol.FeedbackValues(outputs),
    ]
    messages = [
        protocol.JobStarted(1, ["fingerprint"]),
        protocol.JobEstimated(1, ProgressEstimate(1, 2, None)),
        *(protocol.StepUpdated(1, "fingerprint", (1, "1", UNDECODABLE_NAME), u) for u in updates),
        protocol.JobEnded(1, "failed", [], ["error"]),
    ]
    assert protocol.decode_messages(protocol.encode_messages(messages)) == messages


@pytest.mark.parametrize("line", [b'[{"type": "started"', b'[{"type": "started"}]', b"[[1, 2]]"])
def test_a_truncated_or_mistyped_message_is_rejected(line):
    with pytest.raises(ValueError, match=r"delimiter|validation error"):
        protocol.decode_messages(line)
