import pandas as pd

from helpers.data import write_study
from helpers.project import make_node

GENE_COLUMNS = "dataset contrast gene mean_expression log_fc standard_error t p fdr"
PATHWAY_COLUMNS = (
    "dataset contrast rank pathway_id pathway_name gene_count score direction p fdr leading_genes"
)


def run_bundled(project, name, **parameters):
    options = [part for key, value in parameters.items() for part in ("--set", f"{key}={value}")]
    status, errors = project.run_cli("run", name, "--out", project.output_directory, *options)
    assert status == 0, errors
    return (project.output_directory / "report.html").read_text("utf-8")


def test_paired_counts_give_genes_and_pathways_that_gsea_reads(project, shared):
    formats = shared / "data/formats"
    hallmarks = formats / "h.all.v7.0.symbols.gmt"
    report = run_bundled(
        project,
        "differential-expression",
        data=formats / "airway_rawcounts.csv",
        samples=formats / "airway_metadata.csv",
        class_column="dex",
        positive="treated",
        group_column="celltype",
        gene_names=shared / "data/hgnc.tsv.gz",
        gene_sets=hallmarks,
    )
    genes, pathways = project.read_table("genes.csv"), project.read_table("pathways.csv")
    assert list(genes.columns) == GENE_COLUMNS.split()
    assert list(pathways.columns) == PATHWAY_COLUMNS.split()
    assert genes.set_index("gene").loc[["FKBP5", "DUSP1"]].eval("log_fc > 2 and fdr < 0.001").all()
    assert pathways.fdr[0] <= 0.05
    assert "paired design" in report
    assert "voom" in report
    assert "log2(CPM + 1)." not in report.partition("Methods</h2>")[2].partition("</p>")[0]

    ranks = genes[["gene", "t"]].to_csv(sep="\t", header=False, index=False)
    run_bundled(project, "gsea", genes=project.write_file("genes.rnk", ranks), gene_sets=hallmarks)
    assert len(project.read_table("ranking.csv")) == len(genes)
    adipogenesis = (
        project.read_table("pathways.csv").set_index("pathway_id").loc["HALLMARK_ADIPOGENESIS"]
    )
    assert (adipogenesis.direction, adipogenesis.fdr <= 0.05) == ("up", True)


def test_each_contrast_has_its_rows_and_its_section(project):
    study = write_study(project)
    table = pd.read_csv(study["data"] / "first.csv").copy()
    table.insert(1, "stage", [["I", "II", "III"][row % 3] for row in range(len(table))])
    path = project.write_file("stages.csv", table.to_csv(index=False))
    options = {"gene_sets": study["gene_sets"], "factors": "stage", "covariates": "class"}
    report = run_bundled(project, "differential-expression", data=path, **options)
    genes, pathways = project.read_table("genes.csv"), project.read_table("pathways.csv")
    assert genes.contrast.nunique() == pathways.contrast.nunique() == 3
    assert report.count("No gene or gene set differs") >= 3


def test_set_scores_are_features_of_a_classifier(project):
    study = write_study(project)
    table = pd.read_csv(study["data"] / "first.csv")
    members = study["gene_sets"].read_text().splitlines()[-1].split("\t")[2:]
    table.loc[table["class"] == "pos", members] += 4
    data = make_node(
        "TableReader", path=str(project.write_file("a.csv", table.to_csv(index=False)))
    )
    nodes = {
        "read": data,
        "classes": make_node("ChooseClasses", {"table": "read.table"}),
        "scale": make_node("LogScale", {"data": "classes.data"}),
        "sets": make_node("GmtReader", path=str(study["gene_sets"])),
        "split": make_node("StratifiedSplit", {"data": "scale.data"}),
        "scores": make_node(
            "ScoreGeneSets",
            {"train": "split.train", "test": "split.test", "gene_sets": "sets.gene_sets"},
        ),
        "predict": make_node("FitPredict", {"train": "scores.train", "test": "scores.test"}),
        "save": make_node("TableWriter", {"table": "predict.predictions"}, file="predictions.csv"),
    }
    project.write_workflow(nodes).run()
    means = project.read_table("predictions.csv").groupby("positive").probability.mean()
    assert means.iloc[1] > means.iloc[0] + 0.2
