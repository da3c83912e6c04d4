import pandas as pd
import pytest

from cogloom.engine.execution.runner import run_plan
from cogloom.engine.planning.planner import make_plan
from cogloom.engine.storage.loader import open_workflow
from cogloom.nodes.formats.delimited import serialize_table
from cogloom.nodes.genes.pathways import build_edge_table

from helpers.signalling import SIMULATED_PATHWAYS, format_csv, make_planted_dataset

IDEAP_PAPER_PATHWAYS = ["P00045", "P00052", "P04393", "P00038"]
FAST_PARAMETERS = {"draws": 99, "folds": 3, "repeats": 1, "fold_draws": 19}


def run_workflow(project, name, workers=2, cache="cache", **parameters):
    if "data" not in parameters:
        parameters["data"] = project.write_file(
            "data/planted.csv", format_csv(make_planted_dataset())
        )
    if "pathways" not in parameters:
        edges = serialize_table(build_edge_table(SIMULATED_PATHWAYS.pathways))
        parameters["pathways"] = project.write_file("graphs/edges.csv", edges).parent
    plan = make_plan(open_workflow(name), parameters)
    return run_plan(
        plan,
        project.output_directory,
        worker_count=workers,
        cache_directory=project.directory / cache,
    )


def test_ideap_finds_the_planted_path_and_does_not_classify_noise(project):
    project.write_file("data/noise.csv", format_csv(make_planted_dataset(shift=0)))
    directory = project.write_file("data/planted.csv", format_csv(make_planted_dataset())).parent
    run_workflow(project, "ideap", data=directory, draws=199, repeats=2, picture="quiet")

    table = project.read_table("pathways.csv")
    assert ", ".join(table) == (
        "dataset, pathway_id, pathway_name, score, p, fdr, p_specific, fdr_specific, path, genes, "
        "note"
    )
    table = table[table.dataset == "planted"].set_index("pathway_id")
    assert (table.index[0], table.p["changed"]) == ("changed", 0.005)
    assert table.note[table.p.isna()].tolist() == ["no edges", "no measured genes"]
    assert "G2 -> G3|G4 -> G5" in " ".join(project.read_table("subpathways.csv").path)
    performance = project.read_table("performance.csv").set_index("dataset")
    assert performance.loc["planted", ["folds", "repeats"]].tolist() == [10, 2]
    assert performance.accuracy["noise"] < 0.7 < 0.85 < performance.accuracy["planted"]
    assert len(list(project.output_directory.glob("pathway*.svg"))) == 6
    assert ">G25<" in (project.output_directory / "pathway_3_planted.svg").read_text()
    assert "Simulated changed" in (project.output_directory / "report.html").read_text()


def test_results_do_not_depend_on_worker_count(project):
    run_workflow(project, "ideap", workers=1, **FAST_PARAMETERS)
    expected = project.read_csv_files()
    run_workflow(project, "ideap", workers=4, cache="other", **FAST_PARAMETERS)
    assert project.read_csv_files() == expected


def test_cognet_ranks_subpathways(project):
    run_workflow(project, "cognet-subpathways", splits=3, top=2, chance_shuffles=0)
    assert project.read_table("pathways.csv").pathway_id[0].startswith(("changed/G", "against/G"))
    assert project.read_table("performance.csv").auc.iloc[-1] > 0.9


def test_comparison_runs_all_seven_methods(project):
    run_workflow(project, "compare-subpathways", draws=99)
    methods = ["ideap", "deap", "spia", "subspia", "hipathia", "minepath", "pssubpathway"]
    assert project.read_table("comparison.csv").method.tolist() == methods
    ranks = project.read_table("ranks.csv")
    assert list(ranks)[-7:] == methods
    assert ranks.pathway_id[0] == "changed"
    assert len(project.read_table("pathways.csv")) == 7 * len(SIMULATED_PATHWAYS.pathways)
    assert "pssubpathway" in (project.output_directory / "report.html").read_text()


def test_panther_edge_table_and_sbml_give_concordant_scores(project, shared):
    data = shared / "data/expression/GDS2520_head_neck.csv.gz"
    parameters = FAST_PARAMETERS | {"data": data, "gene_names": shared / "data/hgnc.tsv.gz"}
    scores = []
    for source in ("panther.tsv", "sbml/panther_sbml_all.zip"):
        run_workflow(project, "ideap", pathways=shared / "data/pathways" / source, **parameters)
        scores.append(project.read_table("pathways.csv").set_index("pathway_id").score)
        assert project.read_table("performance.csv").accuracy[0] > 0.8
        assert scores[-1][IDEAP_PAPER_PATHWAYS].notna().all()
    assert pd.concat(scores, axis=1).corr("spearman").iloc[0, 1] > 0.9


@pytest.mark.parametrize("name", ["kegg", "signor", "wikipathways"])
def test_no_shared_collection_exceeds_the_transition_limit(project, shared, name):
    data = shared / "data/expression/GSE55235_rheumatoid.csv.gz"
    pathways = shared / f"data/pathways/{name}.tsv"
    run_workflow(
        project, "compare-subpathways", data=data, pathways=pathways, methods="ideap", draws=19
    )
    table = project.read_table("pathways.csv")
    assert table.p.notna().mean() > 0.95
    assert table.note[table.p.notna()].isna().all()
