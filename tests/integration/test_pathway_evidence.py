"""A study names as findings only the pathways and genes that pass a test."""

import re

import numpy as np
import pandas as pd
import pytest

from cogloom.nodes.evaluation.pathway_evidence import add_pathway_evidence, format_leading_pathways
from cogloom.nodes.report.pathway_evidence import describe_selected_pathways

from helpers.data import RecordingReporter, make_dataset, make_gene_sets, make_rng

GENES = ["FOS", *(f"G{index}" for index in range(1, 600))]
LABELS = np.arange(24) < 12


def run_study(project, effects):
    """Run CogNet on 30 sets of 20 genes. FOS is in three, and Set-30 overlaps Set-5."""
    rng = make_rng()
    sets = [GENES[start : start + 20] for start in range(0, 600, 20)] + [GENES[106:126]]
    sets[1:3] = [["FOS", *genes] for genes in sets[1:3]]
    lines = ("\t".join([f"s{index}", f"Set-{index}", *genes]) for index, genes in enumerate(sets))
    edges = (f"{a}\tpp\t{b}" for genes in sets for a in genes for b in genes if a < b)
    values = rng.normal(8, 0.5, (24, 600)) + np.outer(LABELS, effects)
    table = pd.DataFrame(values, columns=GENES).round(3)
    table.insert(0, "class", np.where(LABELS, "pos", "neg"))
    files = {"data": ("d.csv", table.to_csv(index=False))}
    files |= {"gene_sets": ("sets.gmt", "\n".join(lines)), "network": ("n.sif", "\n".join(edges))}
    settings = ["splits=6", "iterations=2", "chance_shuffles=19", "test_share=0.3", "top=3"]
    for name, (file_name, text) in files.items():
        project.write_file(file_name, text)
        settings.append(f"{name}={file_name}")
    options = [part for setting in settings for part in ("--set", setting)]
    result = project.run_subprocess("run", "cognet", *options, "--out", "out")
    assert result.returncode == 0, result.stderr
    report = (project.output_directory / "report.html").read_text()
    summary = re.search(r"<p>(No selected pathway|Selected pathways).*?</p>", report, re.S)
    return project.read_table("pathways.csv"), summary[0], result.stdout


def test_single_gene_is_named_and_no_pathway(project):
    pathways, summary, terminal = run_study(project, 4 * (np.arange(600) == 0))
    assert pathways["enrichment_fdr"].min() > 0.05
    assert pathways["driver_gene"][0] == "FOS"
    for text in (summary, terminal):
        assert "driven by FOS" in text
        assert "Set-" not in text


def test_planted_pathway_is_named_without_its_near_duplicate(project):
    effects = np.isin(np.arange(600), range(100, 120)) * make_rng(1).choice([-0.7, 0.7], 600)
    pathways, summary, terminal = run_study(project, effects)
    assert set(pathways["pathway_id"][pathways["enrichment_fdr"] <= 0.05]) == {"s5", "s30"}
    assert re.search(r"gene sets: Set-5 \([^)]*shares its genes with Set-30\)\.", summary)
    assert re.findall(r"Set-\d+", terminal) == ["Set-5"]


@pytest.mark.parametrize("collections", [[], [make_gene_sets(small="G0 G1")]])
def test_untestable_groups_are_reported_as_untested(collections):
    columns = {"pathway_id": ["c"], "pathway_name": "Cluster", "frequency": 1.0, "genes": "G0, G1"}
    data = make_dataset(LABELS, make_rng().normal(8, 1, (24, 50)))
    table = add_pathway_evidence(
        pd.DataFrame(columns), data, collections, rng=make_rng(), reporter=RecordingReporter()
    )
    assert "not tested for enrichment" in describe_selected_pathways(table, "cluster")
    assert format_leading_pathways(table) == "Cluster"
