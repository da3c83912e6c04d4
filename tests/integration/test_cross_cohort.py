"""The workflow `cross-cohort`, on simulated cohorts from platforms with different gene offsets."""

import numpy as np
import pandas as pd
import pytest

from cogloom.engine.errors import CogloomError
from cogloom.engine.plugins.registry import find_bundled_workflows
from cogloom.nodes.evaluation.cohort_pooling import hold_out_cohort
from cogloom.nodes.evaluation.replication import estimate_effects
from cogloom.nodes.expression.matrices import get_values

from helpers.cohorts import GENE_COUNT, IS_POSITIVE, draw_logs, prepare_dataset
from helpers.data import make_dataset, make_rng

GENES = [f"G{index}" for index in range(GENE_COUNT)]
NAMES = ["first", "second", "third"]


def write_cohorts(project, effects):
    """Plant each cohort's effect in the first of 30 gene sets. Return the workflow's parameters."""
    rng = make_rng()
    for name, effect in zip(NAMES, effects, strict=True):
        values = draw_logs(rng) + rng.normal(0, 0.5, GENE_COUNT)
        values[IS_POSITIVE, :20] += effect
        table = pd.DataFrame(values.round(3), columns=GENES)
        table.insert(0, f"{name} status", np.where(IS_POSITIVE, "ill", "well"))
        project.write_file(f"{name}.csv", table.to_csv(index_label="sample"))
    rows = "".join(f"{name}.csv;{name} status;ill;well\n" for name in NAMES)
    sets = (GENES[start : start + 20] for start in range(0, 600, 20))
    gmt = "\n".join("\t".join([f"set{i}", f"Set {i}", *genes]) for i, genes in enumerate(sets))
    sif = "\n".join(f"G{index}\tpp\tG{index + 1}" for index in range(600))
    project.workflow = find_bundled_workflows()["cross-cohort"]
    return {
        "cohorts": project.write_file(
            "cohorts.csv", f"File;Class column;Positive;Negative\n{rows}"
        ),
        "gene_sets": project.write_file("sets.gmt", gmt),
        "network": project.write_file("network.sif", sif),
    }


def test_a_shared_effect_replicates(project):
    project.run(**write_cohorts(project, [0.6, 0.6, 0.6]))
    performance = project.read_table("performance.csv")
    assert performance["cohort"].tolist() == NAMES
    assert set(performance["conclusion"]) == {"separable"}
    assert project.read_table("pathways.csv").query("fdr <= 0.05")["pathway_id"].tolist() == [
        "set0"
    ]
    assert len(set(project.read_table("genes.csv")["gene"][:20]) & set(GENES[:20])) >= 18


def test_nothing_replicates_in_null_cohorts(project):
    project.run(**write_cohorts(project, [0, 0, 0]))
    report = (project.output_directory / "report.html").read_text(encoding="utf-8")
    assert "Nothing replicates across the 3 cohorts." in report


def test_a_cohort_that_is_listed_twice_is_refused(project):
    parameters = write_cohorts(project, [0, 0, 0])
    copy = (project.directory / "first.csv").read_text().replace("first status", "second status")
    project.write_file("second.csv", copy)
    assert "first" in " ".join(project.get_run_errors(**parameters))


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("file,positiv\nfirst.csv,a\nsecond.csv,a\n", '"positive"'),
        ("file\nfirst.csv\nabsent.csv\n", "names no existing file"),
        ("file\nfirst.csv\n", "fewer than two cohorts"),
        ("file\nfirst.csv\nfirst.csv\n", '2 cohorts named "first"'),
    ],
)
def test_an_invalid_table_of_cohorts_is_explained(project, table, expected):
    parameters = write_cohorts(project, [0, 0, 0])
    project.write_file("cohorts.csv", table)
    assert expected in " ".join(project.get_run_errors(**parameters))


def test_a_table_that_came_with_the_workflow_cannot_name_outside_files(project, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    for name in ("a", "b"):
        (outside / f"{name}.csv").write_text("sample,class,G1\ns1,pos,1\n")
    parameters = write_cohorts(project, [0, 0, 0])
    project.write_file("cohorts.csv", f"file\n{outside / 'a.csv'}\n{outside / 'b.csv'}\n")
    settings = {name: path.name for name, path in parameters.items()}
    project.write_file("study.json", project.workflow.read_text())
    project.workflow = project.directory / "flow.json"
    project.write_workflow({"study": {"use": "study.json", "settings": settings}})
    with pytest.raises(CogloomError, match="outside"):
        project.run()


def test_the_held_out_cohort_does_not_change_the_training_set():
    rng = make_rng()
    cohorts = {name: prepare_dataset(draw_logs(rng)) for name in NAMES}
    changed = cohorts | {"third": prepare_dataset(draw_logs(rng) + 3, ~IS_POSITIVE)}
    expected, actual = (hold_out_cohort(item, "third")[0] for item in (cohorts, changed))
    np.testing.assert_array_equal(get_values(actual), get_values(expected))


def test_effects_are_hedges_g():
    values = np.array([[3.0], [5.0], [7.0], [1.0], [3.0], [5.0]])
    (row,) = estimate_effects(make_dataset([1, 1, 1, 0, 0, 0], values)).itertuples()
    assert row.effect == pytest.approx(0.8)
    assert row.standard_error == pytest.approx((2 / 3 + 0.8**2 / 8) ** 0.5)
