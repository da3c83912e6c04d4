"""Feedback loops, switches and parameter forwarding."""

from helpers.project import count_computed, make_loop, make_node


def make_doubling_loop(count, first=1):
    body = {"twice": make_node("Add", {"a": "$total", "b": "$total"})}
    out = {"total": "twice.value", "each": "twice.value"}
    return {
        "first": make_node("Add", a=first),
        "iterations": make_loop("FeedbackLoop", body, out, {"total": "first.value"}, count=count),
    }


def test_feedback_loop_passes_outputs_to_next_iteration(project):
    project.write_workflow(
        make_doubling_loop(4), {"last": "iterations.total", "each": "iterations.each"}
    )
    assert project.run().outputs == {"last": 16, "each": [2, 4, 8, 16]}
    assert count_computed(project.run(**{"iterations.count": 5}), "Add") == 1


def test_empty_feedback_loop_returns_initial_value(project):
    assert project.write_workflow(
        make_doubling_loop(0, 7), {"last": "iterations.total"}
    ).run().outputs == {"last": 7}


def test_feedback_loop_stops_after_failed_iteration(project):
    nodes = make_doubling_loop(50)
    nodes["iterations"]["body"]["nodes"]["refuse"] = make_node("Refuse", {"value": "$total"}, bad=4)
    assert project.write_workflow(nodes).get_run_errors() == [
        "iterations[3]/refuse: 4 is too much. Ask for less."
    ]


def test_feedback_output_must_match_initial_type(project):
    nodes = make_doubling_loop(2)
    nodes["iterations"]["body"]["nodes"]["block"] = make_node("MakeBlock", size=1)
    nodes["iterations"]["body"]["out"]["total"] = "block.block"
    assert (
        '"total" takes int, but is wired to Block'
        in project.write_workflow(nodes).get_check_errors()[0]
    )


def make_switch(wires=None, **settings):
    inner_loop = make_loop(
        "CountingLoop", {"draw": make_node("Draw")}, {"all": "draw.value"}, count=2
    )
    inner_nodes = {"l": inner_loop, "sum": make_node("Total", {"values": "l.all"})}
    branches = {
        "one": make_node("Add", a=1),
        "drawn": {"body": {"nodes": inner_nodes, "out": {"value": "sum.value", "draws": "l.all"}}},
        "broken": make_node("Refuse", value=1, bad=0),
    }
    return make_loop("Switch", branches, wires=wires, **settings)


def test_switch_runs_only_selected_branch(project):
    result = project.write_workflow({"s": make_switch(case="ONE")}, {"value": "s.value"}).run()
    assert result.outputs == {"value": 1}
    assert set(result.record.tasks) == {"Add", "Switch"}


def test_branch_seed_is_unchanged_inside_loop_over_cases(project):
    expected = (
        project.write_workflow({"s": make_switch(case="drawn")}, {"value": "s.value"})
        .run()
        .outputs["value"]
    )
    body = {"s": make_switch({"case": "$item"})}
    nodes = {
        "cases": make_node("SplitText", text=" drawn,one,,one"),
        "each": make_loop(
            "ForEach", body, {"all": "s.value"}, {"items": "cases.items"}, reseed=False
        ),
    }
    assert project.write_workflow(nodes, {"all": "each.all"}).run().outputs == {
        "all": [expected, 1]
    }


def test_switch_rejects_unknown_branch_and_non_common_output(project):
    assert project.write_workflow(
        {"s": make_switch(case="won")}, {"draws": "s.draws"}
    ).get_check_errors() == [
        's: has no branch "won". Did you mean "one"?',
        'flow: "draws" is wired to "s.draws", but s has no output "draws". Choose from: value.',
    ]


def test_computed_case_is_validated_at_run_time(project):
    body = {"s": make_switch({"case": "$item"})}
    errors = project.write_workflow(
        {"each": make_loop("ForEach", body, items=["one", "x"])}
    ).get_run_errors()
    assert errors == ['each[x]/s: has no branch "x". Choose from: one, drawn, broken.']


def write_nested_adder(project, use, **workflow_keys):
    params = {"a": {"type": "int"}, "b": {"type": "int", "default": 10}}
    adder = {"add": make_node("Add", {"a": "$a", "b": "$b"})}
    project.write_workflow(adder, {"value": "add.value"}, "parts/add.json", params=params)
    inner = {"use": "add.json", "forward": True}
    project.write_workflow({"inner": inner}, {"value": "inner.value"}, "parts/outer.json")
    use = {"use": "parts/outer.json", "forward": True} | use
    each = make_loop("CountingLoop", {"outer": use}, {"all": "outer.value"}, count=1)
    return project.write_workflow({"each": each}, {"all": "each.all"}, **workflow_keys)


def test_parameters_are_forwarded_through_files_and_loops(project):
    assert list(write_nested_adder(project, {}).make_plan().missing_parameters) == ["a"]
    assert project.run(a=1).outputs == {"all": [11]}
    assert project.run(a=1, b=2).outputs == {"all": [3]}


def test_set_or_wired_parameters_are_not_forwarded(project):
    write_nested_adder(project, {"settings": {"b": 5}, "in": {"a": "$counter"}})
    assert project.run().outputs == {"all": [6]}
    assert 'has no parameter "b"' in project.get_check_errors(b=1)[0]


def test_workflow_overrides_default_of_forwarded_parameter(project):
    write_nested_adder(project, {}, params={"a": {"type": "int", "default": 3}})
    assert project.run().outputs == {"all": [13]}


def test_forwarded_default_path_is_relative_to_declaring_file(project):
    project.write_file("parts/note.txt", "four")
    params = {"file": {"type": "path", "default": "note.txt"}}
    nodes = {"length": make_node("Length", {"path": "$file"})}
    project.write_workflow(nodes, {"n": "length.value"}, "parts/length.json", params=params)
    project.write_workflow({"part": {"use": "parts/length.json", "forward": True}}, {"n": "part.n"})
    assert project.run().outputs == {"n": 4}


def test_unset_parameter_uses_fallback(project):
    params = {"a": {"type": "int"}, "b": {"type": "int", "default": None, "fallback": "a"}}
    project.write_workflow(
        {"add": make_node("Add", {"a": "$a", "b": "$b"})}, {"n": "add.value"}, params=params
    )
    assert (project.run(a=2).outputs, project.run(a=2, b=5).outputs) == ({"n": 4}, {"n": 7})
