import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cogloom.workflows.api import (
    CogloomError,
    Flow,
    InputError,
    InvalidWorkflowError,
    LeakageError,
    RunFailedError,
    load,
    read_results,
)

from helpers.data import write_study

TABLE = "x\n1\n2\n"


@pytest.fixture
def parameters(project):
    return write_study(project)


def test_a_data_frame_gives_the_same_results_as_its_file(parameters):
    frame = pd.read_csv(parameters["data"] / "first.csv")
    study = load("cognet")
    from_file = study.run(**parameters)
    from_frame = study.run(**parameters | {"data": {"first": frame.set_index("sample")}})
    assert from_frame.files["performance.csv"] == from_file.files["performance.csv"]
    assert all(isinstance(table, pd.DataFrame) for table in from_frame.values())
    assert "planted" in from_frame._repr_html_()
    assert study._repr_svg_().startswith("<svg")
    assert "splits" in study.parameters["name"].tolist()


def test_a_built_workflow_gives_the_same_results_from_its_saved_file(project):
    flow = Flow(seed=3)
    read = flow.add("TableReader", path=project.write_file("elsewhere/a.csv", TABLE))
    outer = flow.add("ForEach", items=["x + 1", "x * 3"], column="formula")
    inner = outer.body.add("CountingLoop", count=np.int64(2))
    added = inner.body.add("Formula", table=read["table"], formula=outer.body.name("item"))
    inner.body.output(table=added["table"])
    outer.body.output(table=inner["table"])
    flow.add("TableWriter", table=outer["table"], file="all.csv")
    results = flow.run()
    assert results["all"]["result"].tolist() == [2, 3, 2, 3, 3, 6, 3, 6]

    flow.save(project.write_file("flows/built.json", ""))
    assert project.run_cli("run", "flows/built.json", "--out", "out")[0] == 0
    assert project.read_csv_files() == results.files
    with pytest.raises(InputError, match=r"formula\.table"):
        flow.output(table=added["table"])


def test_documented_parameter_names_work_as_keywords(project):
    flow = Flow(title="Keywords", seed=1)
    default = project.write_file("a.csv", TABLE)
    path = flow.parameter(name="data", type="path", default=default)
    read = flow.add(kind="TableReader", id="read", path=path)
    flow.add("Formula", id="double", table=flow["read"]["table"]).set(formula="x")
    flow.add("TableWriter", "save", table=flow["double"]["table"], file="doubled.csv")
    flow.output(table=read["table"])
    flow.save(project.workflow)
    assert list(json.loads(project.workflow.read_bytes())["nodes"]) == ["read", "double", "save"]

    results = load(name=project.workflow).run(
        {"double.formula": "x * 2"},
        out=project.output_directory,
        seed=5,
        workers=1,
        cache=project.cache_directory,
        cluster=None,
        trust_scripts=False,
        progress=False,
    )
    assert (results.record.seed, results["table"]["x"].tolist()) == (5, [1, 2])
    stored = read_results(folder=project.output_directory)
    assert stored["doubled"]["result"].tolist() == [2, 4]
    assert (stored.files, stored.notes) == (results.files, results.notes)
    with pytest.raises(InputError, match='"read"'):
        flow.add("TableReader", id="read")


def test_saving_to_another_directory_preserves_relative_paths(project):
    project.write_file("a.csv", TABLE)
    node = {"type": "TableReader@1", "settings": {"path": "a.csv"}}
    flow = load(project.write_workflow({"read": node}, {"table": "read.table"}).workflow)
    flow.save(path := project.write_file("other/flow.json", ""))
    assert load(path).run()["table"]["x"].tolist() == [1, 2]


def test_a_study_is_built_and_edited_through_its_body(project, parameters):
    flow = Flow()
    read = flow.add("read-data", path=parameters["data"] / "first.csv")
    study = flow.add("Study", data=read["data"], splits=2)
    with pytest.raises(InvalidWorkflowError, match='"selection"'):
        flow.check()
    method = study.body.add("svm-rce-selection", train=study.body.name("train"))
    study.body.output(selection=method["selection"])
    flow.check()
    assert "permutations" in flow.parameters["name"].tolist()

    flow = load("cognet")
    flow["each"].body["study"].body["pathfindr"].set(min_set_size=25)
    flow.check()
    flow.save(project.workflow)
    study = json.loads(project.workflow.read_bytes())["nodes"]["each"]["body"]["nodes"]["study"]
    assert (study["type"], "use" in study) == ("Study@2", False)
    assert study["body"]["nodes"]["pathfindr"]["settings"]["min_set_size"] == 25


def test_errors_have_specific_classes_and_python_remedies(project):
    with pytest.raises(InvalidWorkflowError, match="Pass data="):
        load("cognet").run()
    with pytest.raises(InvalidWorkflowError, match='"splits"'):
        load("cognet").check(split=3)
    with pytest.raises(CogloomError, match="missing"):
        load(Path("missing.json"))

    flow = Flow()
    table = flow.add("TableReader", path=project.write_file("a.csv", TABLE))["table"]
    flow.add("Formula", table=table, formula="unknown_column + 1")
    with pytest.raises(RunFailedError, match="unknown_column"):
        flow.run()
    data = flow.add("ChooseClasses", table=table)["data"]
    flow.add("Score", predictions=flow.add("FitPredict", train=data, test=data)["predictions"])
    with pytest.raises(LeakageError):
        flow.check()


def test_the_api_imports_no_editor_code(tmp_path):
    code = """import sys
from cogloom.workflows.api import load
flow = load("cognet")
flow.check()
flow.save("flow.json")
assert not [name for name in sys.modules if name.startswith("cogloom.gui")]"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
