import sys

import pytest

from helpers.data import write_study
from helpers.project import Project, make_loop, make_node


def write_small_study(project):
    """Write CogNet without its summaries and figures, which dominate the time of a short run."""
    parameters = write_study(project)
    references = {"network": "$network", "gene_sets": "$sets"}
    body = {
        "split": make_node("StratifiedSplit", {"data": "$data"}),
        "groups": make_node("PathfindR", {"genes": "ttest.genes", **references}, p_column="p"),
        "ttest": make_node("TTest", {"data": "split.train"}),
        "rank": make_node("RankPathways", {"train": "split.train", "pathways": "groups.groups"}),
        "top": make_node("TopGenes", {"ranked": "rank.ranked"}, top=2),
        "fit": make_node(
            "FitPredict", {"train": "split.train", "test": "split.test", "genes": "top.genes"}
        ),
    }
    wires = {"data": "read.data", "network": "network.network", "sets": "sets.gene_sets"}
    outputs = {"ranking": "rank.ranking", "predictions": "fit.predictions"}
    nodes = {
        "read": {"use": "read-data", "settings": {"path": "data/first.csv"}},
        "network": make_node("NetworkReader", path=parameters["network"].name),
        "sets": make_node("GmtReader", path=parameters["gene_sets"].name),
        "splits": make_loop("CountingLoop", body, outputs, wires, count=24),
    }
    for name in outputs:
        nodes[name] = make_node("TableWriter", {"table": f"splits.{name}"}, file=f"{name}.csv")
    return project.write_workflow(nodes)


@pytest.fixture(scope="session")
def expected_files(tmp_path_factory):
    project = write_small_study(Project(tmp_path_factory.mktemp("reference")))
    project.run()
    return project.read_csv_files()


@pytest.fixture
def study(project):
    return write_small_study(project)


@pytest.fixture
def windows_semantics(monkeypatch, tmp_path_factory):
    if sys.platform == "linux":
        # Importing it installs an audit hook, which other tests do not need.
        from helpers.windows import impose_windows_semantics

        impose_windows_semantics(monkeypatch, tmp_path_factory.mktemp("startup"))
