import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogloom.engine.execution.events import LoopStarted, TaskFinished
from cogloom.engine.execution.progress_estimator import ProgressEstimator

from helpers.project import Project, count_computed, make_loop, make_node


def make_counting_loop(nodes, output, count, **settings):
    return make_loop("CountingLoop", nodes, {"all": output}, count=count, **settings)


def test_loops_nest_and_collect_in_order_on_one_worker(project):
    inner = make_loop(
        "CountingLoop",
        {"add": make_node("Add", {"a": "$item", "b": "$counter"})},
        {"all": "add.value"},
        {"count": "$item"},
    )
    outer = make_loop("ForEach", {"inner": inner}, {"all": "inner.all"}, items=[3, 0, 2])
    result = project.write_workflow({"outer": outer}, {"sums": "outer.all"}).run(workers=1)
    assert result.outputs == {"sums": [[4, 5, 6], [], [3, 4]]}


def test_two_workers_run_concurrently(project):
    project.write_workflow(
        {"l": make_loop("CountingLoop", {"m": make_node("Meet", {"value": "$counter"})}, count=4)}
    )
    assert count_computed(project.run(workers=2), "Meet") == 4


def test_loop_invariant_task_is_computed_once(project):
    project.write_workflow(
        {"l": make_counting_loop({"same": make_node("Add", a=1)}, "same.value", 50)}
    )
    assert project.run().record.tasks["Add"] == {"computed": 1, "cached": 49}


def test_active_iteration_count_is_bounded(project):
    inner = make_counting_loop({"draw": make_node("Draw")}, "draw.value", 3)
    project.write_workflow({"outer": make_counting_loop({"inner": inner}, "inner.all", 200)})
    events, pending_count, max_pending_count = [], 0, 0
    project.run(observer=events.append)
    for event in events[2:]:
        pending_count += len(event.items) if isinstance(event, LoopStarted) else 0
        pending_count -= isinstance(event, TaskFinished)
        max_pending_count = max(max_pending_count, pending_count)
    assert 0 < max_pending_count <= 8 * 3


def test_estimator_predicts_the_task_count_from_the_first_event(project):
    inner = make_counting_loop({"draw": make_node("Draw")}, "draw.value", 5)
    project.write_workflow({"outer": make_counting_loop({"inner": inner}, "inner.all", 20)})
    plan, estimates = project.make_plan(), []
    estimator = ProgressEstimator(plan.root, worker_count=1)
    project.make_plan = lambda: plan

    def record_estimate(event):
        estimator(event)
        if isinstance(event, TaskFinished):
            estimates.append(estimator.estimate_progress())

    project.run(workers=1, observer=record_estimate)
    assert [(e.finished_task_count, e.expected_task_count) for e in estimates] == [
        (n, 100) for n in range(1, 101)
    ]
    assert estimates[0].remaining_seconds > estimates[-1].remaining_seconds == 0


def test_failed_iteration_does_not_cancel_other_iterations(project):
    body = {"refuse": make_node("Refuse", {"value": "$counter"}, bad=4), "draw": make_node("Draw")}
    project.write_workflow(
        {
            "l": make_counting_loop(body, "refuse.value", 6),
            "sum": make_node("Total", {"values": "l.all"}),
        }
    )
    (error,) = project.get_run_errors()
    assert error.startswith("l[4]/refuse (and 2 more iterations): ")
    assert count_computed(project.run(**{"l/refuse.bad": 9}), "Draw") == 0


def test_unexpected_exception_has_a_location_and_no_traceback(project):
    (error,) = project.write_workflow({"crash": make_node("Crash")}).get_run_errors()
    assert error.startswith("crash: failed unexpectedly (KeyError: ")
    assert "Traceback" not in error


def test_wired_setting_is_validated_at_run_time(project):
    project.write_workflow(
        {
            "n": make_node("Add", a=-1),
            "l": make_loop("CountingLoop", {}, wires={"count": "n.value"}),
        }
    )
    assert project.get_run_errors()[0].startswith('l: "count" cannot be -1.')


def run_draws(project, items, seed=None, **settings):
    each = make_loop(
        "ForEach", {"draw": make_node("Draw")}, {"all": "draw.value"}, items=items, **settings
    )
    return project.write_workflow({"each": each}, {"all": "each.all"}).run(seed=seed).outputs["all"]


def test_seed_depends_on_the_item_and_not_its_index(project):
    b, c = run_draws(project, ["b", "c"])
    shutil.rmtree(project.cache_directory)
    assert b != c
    assert run_draws(project, ["a", "c", "b"])[1:] == [c, b]
    assert run_draws(project, ["b", "c"], seed=1) != [b, c]


def test_a_loop_that_does_not_reseed_repeats_its_random_numbers(project):
    assert len(set(run_draws(project, ["forest", "svm"], reseed=False))) == 1


def test_wrapping_a_node_or_giving_it_a_title_changes_no_result(project):
    flat_project = project.write_workflow(
        {"draw": make_node("Draw"), "other": make_node("Draw")},
        {"a": "draw.value", "b": "other.value"},
    )
    a, b = flat_project.run().outputs.values()
    wrapped = {
        "body": {
            "nodes": {"draw": make_node("Draw") | {"title": "New"}},
            "out": {"a": "draw.value"},
        }
    }
    assert a != b
    assert project.write_workflow({"meta": wrapped}, {"a": "meta.a"}).run().outputs == {"a": a}


@st.composite
def generate_program(draw, names=(), depth=0):
    """Generate a graph of sums, loops and meta-nodes, and an equivalent Python function."""
    nodes, evaluators = {}, {f"${name}": lambda env, name=name: env[name] for name in names}
    for index in range(draw(st.integers(1, 3))):
        wire = draw(st.sampled_from(sorted(evaluators))) if evaluators else None
        get_input = evaluators.get(wire, lambda env: 0)
        node_kind = draw(st.sampled_from(["add", "loop", "meta"] if depth < 2 else ["add"]))
        size, name = draw(st.integers(0, 3)), f"n{index}"
        inputs = {f"x{depth}": wire} if wire else {}

        def extend_environment(env, get_input=get_input):
            return env | {f"x{depth}": get_input(env)}

        if node_kind == "add":
            nodes[name] = make_node("Add", {"a": wire} if wire else {}, b=size)
            evaluators[f"{name}.value"] = lambda env, f=get_input, b=size: f(env) + b
            continue
        loop_variables = ["counter"] if node_kind == "loop" else []
        body, evaluate = draw(
            generate_program(sorted({*names, *inputs, *loop_variables}), depth + 1)
        )
        if node_kind == "meta":
            nodes[name] = {"in": inputs, "body": body}
            evaluators[f"{name}.value"] = lambda env, f=evaluate, g=extend_environment: f(g(env))
        else:
            nodes[f"l{index}"] = make_node("CountingLoop", inputs, count=size) | {"body": body}
            nodes[name] = make_node("Total", {"values": f"l{index}.value"})
            evaluators[f"{name}.value"] = lambda env, f=evaluate, g=extend_environment, n=size: sum(
                f(g(env) | {"counter": counter}) for counter in range(1, n + 1)
            )
    result = draw(st.sampled_from(sorted(evaluators)))
    shuffled = dict(draw(st.permutations(list(nodes.items()))))
    return {"nodes": shuffled, "out": {"value": result}}, evaluators[result]


@pytest.mark.parametrize("workers", [1, 3])
@given(generate_program())
def test_random_graph_matches_the_reference_and_is_fully_cached(workers, program):
    graph, evaluate = program
    with tempfile.TemporaryDirectory() as directory:
        project = Project(Path(directory)).write_workflow(**graph)
        first, second = project.run(workers=workers), project.run(workers=workers)
    assert first.outputs == second.outputs == {"value": evaluate({})}
    assert not any(tasks["computed"] for tasks in second.record.tasks.values())
