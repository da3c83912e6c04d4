import numpy as np
import pandas as pd
import pytest

from helpers.data import make_rng, write_study


@pytest.mark.parametrize("scale", ["counts", "log"])
def test_study_normalises_and_reports_the_steps_that_ran(project, scale):
    study, rng, project.workflow = write_study(project), make_rng(), "cognet-joint"
    genes = pd.read_csv(study["data"] / "first.csv").select_dtypes("number").columns.tolist()
    genes += [f"other{index}" for index in range(600)]
    is_positive = np.arange(24) < 12
    values = rng.normal(rng.normal(8, 1.5, len(genes)), 0.5, (24, len(genes)))
    values += 1.5 * is_positive[:, None]
    frame = pd.DataFrame(rng.poisson(2**values) if scale == "counts" else values, columns=genes)
    frame.insert(0, "class", np.where(is_positive, "pos", "neg"))
    project.write_file("data/first.csv", frame.to_csv(index=False))
    del study["iterations"]
    project.run(**study | {"splits": 12}, chance_shuffles=0)

    assert project.read_table("genes.csv")["fdr"].min() > 0.05
    assert project.read_table("performance.csv")["auc"].iloc[-1] < 0.8
    report = (project.output_directory / "report.html").read_text(encoding="utf-8")
    for phrase in ("CPM", "Robinson and Oshlack 2010. A scaling", "at least 10 reads"):
        assert (phrase in report) == (scale == "counts")
    assert ("running median" in report) == (scale == "log")
    assert "undersampled" not in report
