from cogloom.engine.execution.provenance import describe_step

from helpers.project import make_node


def test_settings_have_their_declared_types_and_computed_ones_are_omitted(project):
    nodes = {"first": make_node("Add"), "second": make_node("Refuse", {"value": "first.value"})}
    plan = project.write_workflow(nodes).make_plan(**{"first.a": "2", "second.bad": "7"})
    settings = [describe_step(step).settings for step in plan.root.steps]
    assert settings == [{"a": 2, "b": 0}, {"bad": 7}]
