"""Files stored by a release open and run in every later one. The fixtures are never rewritten."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from cogloom.engine.model.migration import iter_graphs
from cogloom.engine.storage.loader import open_workflow

RELEASE = Path(__file__).parent / "release_0_1_0"
PARAMETERS = json.loads((RELEASE / "parameters.json").read_text(encoding="utf-8"))


def get_parameters(name, keys=None):
    return {
        key: RELEASE / value if "/" in str(value) else value
        for key, value in PARAMETERS[name].items()
        if keys is None or key in keys
    }


def count_studies(path):
    graphs = iter_graphs(open_workflow(path).workflow.to_json())
    specs = [spec for graph in graphs for spec in graph["nodes"].values()]
    return sum(spec.get("type", "").startswith("Study@") for spec in specs)


def run_workflow(project, path, **parameters):
    project.workflow = path
    shutil.rmtree(project.output_directory, ignore_errors=True)
    project.run(**parameters)
    return {file.name: file.read_bytes() for file in project.output_directory.glob("*.*")}


@pytest.mark.parametrize("name", PARAMETERS)
def test_saved_workflow_gives_the_tables_of_the_bundled_one(project, name):
    outputs = []
    for workflow in (RELEASE / "workflows" / f"{name}.json", name):
        run_workflow(project, workflow, **get_parameters(name))
        outputs.append(project.read_csv_files())
    assert outputs[0]
    assert outputs[0] == outputs[1]


def test_workflow_with_every_node_type_runs(project):
    status, errors = project.run_cli(
        "run", RELEASE / "every-node.json", "--trust-scripts", "--out", "out"
    )
    assert status == 0, errors


def test_edit_of_the_cross_validated_method_reaches_the_model(project):
    path = RELEASE / "edited/method.json"
    source = open_workflow(path)
    assert source.keep_original
    kept = "Kept: max_set_size = 300, pathfindr.max_subnetworks = 50, pathfindr.min_set_size = 25."
    assert kept in str(source.notices)
    assert count_studies(path) == 1
    edited = run_workflow(project, path, **get_parameters("cognet"))
    unedited = run_workflow(project, "cognet", **get_parameters("cognet"))
    assert edited["model.json"] != unedited["model.json"]


def test_study_with_edited_bookkeeping_keeps_its_loop(project):
    path = RELEASE / "edited/bookkeeping.json"
    assert count_studies(path) == 0
    assert not open_workflow(path).keep_original
    result = run_workflow(project, path, **get_parameters("cognet"))
    assert json.loads(result["run.json"])["tasks"]["KeepVariableGenes"]["computed"] > 4


def test_bundle_runs_with_the_current_meta_nodes(project):
    assert open_workflow(RELEASE / "cognet.cogloom").meta_nodes == {}
    assert "model.json" in run_workflow(project, RELEASE / "cognet.cogloom")


def test_run_record_with_overrides_gives_the_recorded_results(project):
    path = RELEASE / "results/run.json"
    outputs = run_workflow(
        project, path, **get_parameters("cognet", ["data", "network", "gene_sets"])
    )
    assert json.loads(outputs["run.json"])["workflow"]["format"] > 1
    assert count_studies(path) == 1
    assert '"max_subnetworks": "20"' in outputs["run.json"].decode()
    for name in ("performance.csv", "pathways.csv", "predictions.csv"):
        # Intervals and the null distribution have changed since the release.
        expected = pd.read_csv(path.with_name(name))
        expected = expected.drop(columns=expected.filter(regex="_(low|high)$|^chance_p$").columns)
        pd.testing.assert_frame_equal(project.read_table(name)[expected.columns], expected)


@pytest.mark.parametrize("form", ["linear", "neighbours", "trees"])
def test_model_gives_the_recorded_predictions(project, form):
    directory, data = RELEASE / "models" / form, RELEASE / "data/simulated_validation.csv"
    run_workflow(project, "predict", model=directory / "model.json", data=data)
    expected = pd.read_csv(directory / "predictions.csv")
    pd.testing.assert_frame_equal(project.read_table("predictions.csv")[expected.columns], expected)


@pytest.fixture
def minimal(project):
    return shutil.copytree(RELEASE / "minimal", project.directory / "minimal")


@pytest.mark.parametrize("name", ["workflow.json", "bundle.cogloom", "run.json"])
def test_minimal_workflow_gives_the_recorded_bytes(project, minimal, name):
    assert project.run_cli("run", minimal / name, "--out", "out")[0] == 0
    assert project.read_csv_files() == {"small.csv": (minimal / "small.csv").read_bytes()}


def test_minimal_output_directory_verifies(project, minimal):
    assert project.run_cli("verify", minimal)[0] == 0


def test_minimal_model_gives_the_recorded_predictions(project, minimal):
    run_workflow(project, "predict", model=minimal / "model.json", data=minimal / "simulated.csv")
    expected = pd.read_csv(minimal / "predictions.csv")
    pd.testing.assert_frame_equal(project.read_table("predictions.csv")[expected.columns], expected)
