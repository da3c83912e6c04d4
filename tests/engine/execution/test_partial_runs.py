"""Engine features that the editor uses: partial runs, cache-only runs and cancellation."""

import signal
import threading

import pytest

from cogloom.engine.execution.events import TaskFinished
from cogloom.engine.execution.executor import RunCancelledError
from cogloom.engine.execution.trace import RunTrace
from cogloom.engine.planning.planner import build_outline
from cogloom.engine.storage.loader import open_workflow

from helpers.project import REGISTRY, make_loop, make_node

LONG_LOOP = {"each": make_loop("CountingLoop", {"draw": make_node("Draw")}, count=100_000)}


@pytest.fixture
def invalid_project(project):
    body = {
        "add": make_node("Add", {"a": "$x", "b": "$counter"}),
        "unset": make_node("Refuse", {"value": "add.value"}),
    }
    outputs = {"valid": "add.value", "invalid": "unset.value"}
    nodes = {
        "first": make_node("Add", a=10),
        "each": make_loop("CountingLoop", body, outputs, {"x": "first.value"}, count=3),
        "valid": make_node("Total", {"values": "each.valid"}),
        "invalid": make_node("Total", {"values": "each.invalid"}),
        "other": make_node("Draw"),
    }
    return project.write_workflow(nodes)


def run_targets(project, *targets, mode="compute"):
    outline = build_outline(open_workflow(project.workflow), {}, REGISTRY)
    trace, finished_ids = RunTrace(), set()

    def observe_event(event):
        trace(event)
        if isinstance(event, TaskFinished) and event.result:
            finished_ids.add(event.step.path[-1])

    project.run_plan(outline.prune_plan(targets or [()]), observer=observe_event, mode=mode)
    return outline, trace, finished_ids


def test_nodes_that_do_not_depend_on_an_invalid_node_run(invalid_project):
    outline, trace, finished_ids = run_targets(invalid_project)
    assert finished_ids == {"first", "add", "valid", "other"}
    assert [problem.setting for problem in outline.entries["each", "unset"].problems] == ["bad"]
    assert trace.get_value(outline.entries["each", "add"].outputs["value"], (2,)) == 12
    assert trace.get_value(outline.entries["each", "add"].wires["b"], (2,)) == 2
    assert not invalid_project.output_directory.exists()


def test_running_a_target_runs_only_its_dependencies(invalid_project):
    assert run_targets(invalid_project, ("each", "add"))[2] == {"first", "add"}


def test_cache_only_run_computes_nothing(invalid_project):
    assert run_targets(invalid_project, mode="cache_only")[2] == set()
    run_targets(invalid_project, ("valid",))
    assert run_targets(invalid_project, mode="cache_only")[2] == {"first", "add", "valid"}


def test_cancelled_run_writes_nothing_and_caches_finished_tasks(project):
    plan, stop_event = project.write_workflow(LONG_LOOP).make_plan(), threading.Event()

    def cancel_run(event):
        if isinstance(event, TaskFinished):
            stop_event.set()

    with pytest.raises(RunCancelledError):
        project.run_plan(plan, observer=cancel_run, stop_event=stop_event)
    assert not project.output_directory.exists()
    assert project.run(**{"each.count": 20}).record.tasks["Draw"]["cached"] > 0


@pytest.mark.parametrize(("signal_count", "is_deferred"), [(1, True), (2, False)])
def test_only_the_first_sigint_is_deferred(project, request, signal_count, is_deferred):
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous_handler))
    handled_events = []

    def send_signals(event):
        if isinstance(event, TaskFinished) and not handled_events:
            for _ in range(signal_count):
                signal.raise_signal(signal.SIGINT)
            handled_events.append(event)

    with pytest.raises(KeyboardInterrupt):
        project.write_workflow(LONG_LOOP).run(observer=send_signals)
    assert bool(handled_events) == is_deferred
    assert not project.output_directory.exists()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
