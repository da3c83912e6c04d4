"""The grouped form, palette search, bypassing, meta-node ports and the location of leakage."""

import pytest

from cogloom.engine.document.leaks import find_leaking_edges
from cogloom.engine.model.workflow import Parameter
from cogloom.engine.plugins.registry import (
    find_bundled_meta_nodes,
    find_bundled_workflows,
    load_registry,
)
from cogloom.gui.state import operations, rewiring, search_terms
from cogloom.gui.state.catalog import list_palette_entries, search_entries
from cogloom.gui.state.data_preview import is_input_preparation
from cogloom.gui.state.forms import Forms
from cogloom.gui.state.parameter_groups import MAIN_GROUP, assign_groups
from cogloom.gui.state.templates import group_templates

from helpers.editing import GENES_CSV, get_states, make_chain, wait_until
from helpers.project import make_node


def test_form_starts_with_six_fields_that_stay_in_position(edit):
    forms = Forms(edit(find_bundled_workflows()["cognet"]))
    fields = forms.get_workflow_fields()
    main = [field.setting.name for field in fields if field.group == MAIN_GROUP]
    assert main == ["data", "class_column", "positive", "negative", "gene_sets", "network"]
    forms.set_value(fields[0], "data.csv")
    forms.set_value(next(field for field in fields if field.label == "Splits"), 3)
    assert [f.widget_key for f in forms.get_workflow_fields()] == [f.widget_key for f in fields]


def test_declared_group_is_kept_and_unknown_parameters_get_a_default():
    parameters = {f"p{index}": Parameter(type="int", default=1) for index in range(8)}
    groups = assign_groups(parameters | {"p0": Parameter(type="int", default=1, group="Mine")})
    assert (groups["p0"], groups["p6"], groups["p7"]) == ("Mine", MAIN_GROUP, "Other")


def test_every_bundled_workflow_is_one_template():
    paths = [entry.path for entries in group_templates().values() for entry in entries]
    assert sorted(paths) == sorted(find_bundled_workflows().values())


@pytest.mark.parametrize(
    ("query", "name"),
    [("forest", "Classifier"), ("partitioning", "StratifiedSplit"), ("joiner", "JoinTables")],
)
def test_palette_finds_synonyms(query, name):
    assert search_entries(list_palette_entries(), query)[0].name == name


def test_search_terms_name_existing_entries():
    names = {*search_terms.SYNONYMS, *search_terms.CONVERTERS, *search_terms.INTERNAL_META_NODES}
    assert names <= {*load_registry().nodes, *find_bundled_meta_nodes()}


def test_only_input_steps_run_without_confirmation(edit):
    steps_under = edit(find_bundled_workflows()["cognet"]).analysis.steps_under
    assert is_input_preparation(steps_under["each", "read"])
    assert not is_input_preparation(steps_under["save",])


def test_edited_meta_node_keeps_its_inputs(edit):
    session = edit(find_bundled_workflows()["cognet"])
    session.open_graph(("each", "study"), ["ttest"])
    ports = session.scene.cards["$in"].outputs
    operations.delete_selection(session)
    assert session.scene.cards["$in"].outputs == ports
    assert [port.name for port in ports] == ["train", "network", "gene_sets"]


def test_bypassed_node_and_saved_selection_give_the_same_bytes_headless(edit, project):
    picked = make_node("SavedSelection", {"shown": "small.table"}, names=["MYC"])
    write = make_node("TableWriter", {"table": "picked.selection"}, file="picked.csv")
    session = edit(make_chain() | {"picked": picked, "write": write})
    session.select(["small"])
    rewiring.toggle_bypass(session)
    session.save(session.file.path)
    session.run()
    wait_until(session)
    assert project.run_subprocess("run", session.file.path, "--out", "out").returncode == 0
    for name, text in {"small.csv": GENES_CSV, "picked.csv": "gene\nMYC\n"}.items():
        content = (session.file.directory / "results/flow" / name).read_bytes()
        assert content == (project.output_directory / name).read_bytes()
        assert content.decode("utf-8-sig").splitlines() == text.splitlines()


def test_bypassed_study_has_no_steps_and_its_output_is_an_error(edit):
    session = edit(find_bundled_workflows()["demo"])
    session.open_graph(("each",), ["study"])
    rewiring.toggle_bypass(session)
    assert not session.analysis.steps_under["each", "study"]
    assert 'no output "findings"' in session.analysis.problems[0].cause
    session.open_graph(("each", "study"))
    assert set(get_states(session).values()) == {"BYPASSED"}


def test_leakage_marks_its_cause_its_wires_and_the_enclosing_meta_node(edit):
    body = {"nodes": {"keep": make_node("KeepVariableGenes", {"data": "$data"})}}
    session = edit(
        {
            "simulate": make_node("Simulator"),
            "classes": make_node("ChooseClasses", {"table": "simulate.table"}),
            "meta": {"in": {"data": "classes.data"}, "body": body | {"out": {"data": "keep.data"}}},
            "split": make_node("StratifiedSplit", {"data": "meta.data"}),
            "fit": make_node("FitPredict", {"train": "split.train", "test": "split.test"}),
            "score": make_node("Score", {"predictions": "fit.predictions"}),
        }
    )
    for path in [("meta",), ("meta", "keep")]:
        assert '"Keep Variable Genes" learns' in session.progress.get_status(path).error_message
    assert find_leaking_edges(session.analysis, ("meta",)) == {("keep", "$out")}
    assert ("meta", "split") in find_leaking_edges(session.analysis, ())
    session.select(["meta"])
    rewiring.toggle_bypass(session)
    assert not session.analysis.problems
