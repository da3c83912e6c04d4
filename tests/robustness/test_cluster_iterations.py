"""A loop iteration that runs on a Dask worker as one task gives what threads give."""

from collections import Counter

import pytest
from distributed import LocalCluster

from cogloom.engine.errors import RunFailedError
from cogloom.engine.execution.cluster import executor, worker
from cogloom.engine.execution.cluster.loop_body import can_send_iterations
from cogloom.engine.execution.events import RunStarted, TaskFinished, TaskProgress
from cogloom.engine.execution.runner import run_plan
from cogloom.engine.planning.planner import make_plan
from cogloom.engine.storage.disk_cache import DiskCache
from cogloom.engine.storage.loader import open_workflow

from helpers.project import count_computed, make_loop, make_node


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", scheduler_kwargs={"dashboard": False}, **options) as local:
        yield local


@pytest.fixture
def requests(monkeypatch):
    """The number of requests that are sent to the cluster, by class."""
    counts, submit_request = Counter(), executor.ClusterExecutor._submit_request

    def count_request(self, request, *arguments):
        counts[type(request)] += 1
        return submit_request(self, request, *arguments)

    monkeypatch.setattr(executor.ClusterExecutor, "_submit_request", count_request)
    monkeypatch.setattr(executor, "_MIN_REMOTE_SECONDS", 0)
    return counts


def make_script(code, outputs="y: int", **wires):
    inputs = ", ".join(f"{name}: int" for name in wires)
    return make_node("Script", wires, code=code, inputs=inputs, outputs=outputs)


def write_nested_workflow(project, last_code="y = x + 1"):
    """Write a loop whose body has a switch, a feedback loop, and inputs from two outer scopes."""
    draw = make_script("y = int(rng.integers(1000)) + x + z", x="$counter", z="$offset")
    table = make_script(
        "import pandas\ntable = pandas.DataFrame({'x': [x]})", "table: Table", x="$counter"
    )
    doubling = {"twice": make_script("y = 2 * x", x="$total")}
    branches = {"a": make_script("y = -x", x="$x"), "b": make_script("y = x", x="$x")}
    body = {
        "constant": make_node("SplitText", text="equal,in,every,iteration"),
        "draw": draw,
        "tables": make_loop("CountingLoop", {"make": table}, {"table": "make.table"}, count=2),
        "rows": make_node(
            "Script",
            {"table": "tables.table"},
            code="y = len(table)",
            outputs="y: int",
        ),
        "double": make_loop(
            "FeedbackLoop", doubling, {"total": "twice.y"}, {"total": "draw.y"}, count=2
        ),
        "sign": make_loop("Switch", branches, wires={"case": "$case", "x": "double.total"}),
        "last": make_script(last_code, x="sign.y"),
    }
    wires = {"offset": "$offset", "case": "$item"}
    inner = {"repeat": make_loop("CountingLoop", body, {"y": "last.y"}, wires, count=3)}
    nodes = {
        "offset": make_script("y = 7"),
        "cases": make_node("SplitText", text="a,b"),
        "each": make_loop(
            "ForEach", inner, {"y": "repeat.y"}, {"items": "cases.items", "offset": "offset.y"}
        ),
    }
    return project.write_workflow(nodes, {"y": "each.y"})


def run_workflow(project, cluster=None, observer=None):
    """Run with one cache for threads and another for the cluster."""
    cache_directory = project.directory / ("cluster" if cluster else "threads")
    options = {"cluster": cluster, "observer": observer, "trust_scripts": True, "worker_count": 2}
    plan = project.make_plan()
    return run_plan(plan, project.output_directory, cache_directory=cache_directory, **options)


def describe_events(events):
    descriptions = []
    for event in events:
        if not isinstance(event, RunStarted | TaskProgress):
            names = set(event.__slots__) - {"step", "seconds"}
            values = {name: getattr(event, name) for name in sorted(names)}
            descriptions.append(f"{event.step} {type(event).__name__} {values}")
    return sorted(descriptions)


def test_events_outputs_and_task_counts_match_threads(project, cluster, requests):
    write_nested_workflow(project)
    expected_events, events = [], []
    expected = run_workflow(project, None, expected_events.append)
    result = run_workflow(project, cluster, events.append)
    assert requests == {worker.IterationRequest: 6, worker.TaskRequest: 2}
    assert result.outputs == expected.outputs
    assert result.record.tasks == expected.record.tasks
    assert describe_events(events) == describe_events(expected_events)


def test_study_matches_threads_in_every_result_note_and_sentence(study, cluster, requests):
    study.write_file("flow.json", study.workflow.read_text().replace('"count": 24', '"count": 2'))
    expected_events, events = [], []
    expected = run_workflow(study, None, expected_events.append)
    result = run_workflow(study, cluster, events.append)
    assert requests[worker.IterationRequest] == 2
    assert result.files == expected.files
    assert describe_events(events) == describe_events(expected_events)


def test_cached_tasks_are_not_computed_again(project, cluster, requests):
    first = run_workflow(write_nested_workflow(project), cluster)
    requests.clear()
    assert run_workflow(project, cluster).outputs == first.outputs
    assert not requests

    edited = run_workflow(write_nested_workflow(project, "y = x + 2"), cluster)
    assert edited.outputs["y"] == [[y + 1 for y in row] for row in first.outputs["y"]]
    assert count_computed(edited, "Script") == 6


def test_errors_match_threads(project, cluster, requests):
    write_nested_workflow(project, "assert x < 0\ny = x")
    messages = []
    for target in (None, cluster):
        with pytest.raises(RunFailedError, match=r"each\[b\]/repeat\[1\]/last") as error_info:
            run_workflow(project, target)
        messages.append(str(error_info.value))
    assert messages[0] == messages[1]
    assert requests[worker.IterationRequest] == 6


def test_evicted_value_of_a_cached_task_is_recomputed(study, cluster, requests):
    study.write_file("flow.json", study.workflow.read_text().replace('"count": 24', '"count": 2'))
    events = []
    expected = run_workflow(study, cluster, events.append)
    tasks = {e.step.path[-1]: e for e in events if isinstance(e, TaskFinished) and e.labels == (1,)}
    cache = DiskCache(study.directory / "cluster")
    cache.delete_results([tasks["fit"].key])
    with cache._begin_transaction():
        cache._delete_values({tasks["top"].result.outputs["genes"].digest})
    cache.close()
    assert run_workflow(study, cluster).files == expected.files


@pytest.mark.parametrize("name", ["cognet", "cognet-joint"])
def test_splits_of_bundled_study_are_sent_whole(name):
    steps = make_plan(open_workflow(name)).root.iter_steps()
    split = next(step for step in steps if step.node_class.__name__ == "StratifiedSplit")
    assert can_send_iterations(split.loops[-1])


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (make_node("SplitText", text="a"), True),
        (make_node("TableReader", path="table.csv"), False),
        (make_node("Add"), False),
    ],
    ids=["plain", "reads a file", "not installed"],
)
def test_body_that_needs_the_coordinator_is_not_sent(project, node, expected):
    project.write_file("table.csv", "a\n1\n")
    project.write_workflow({"repeat": make_loop("CountingLoop", {"node": node}, count=2)})
    assert can_send_iterations(project.make_plan().root.steps[0]) is expected
