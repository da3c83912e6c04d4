"""The `validate` and `predict` workflows."""

import pandas as pd

from helpers.data import simulate_small_study, write_study


def test_model_generalises_and_predicts_identically_in_a_new_process(project, shared):
    data, project.workflow = shared / "data", "validate"
    cohort, platform = data / "formats/GSE55457_series_matrix.txt.gz", data / "formats/GPL96.txt.gz"
    project.run(
        data=data / "formats/GSE55235_series_matrix.txt.gz",
        validation=cohort,
        platform=platform,
        network=data / "networks/biogrid.sif.gz",
        gene_sets=data / "gene-sets/kegg.gmt",
        class_column="disease state",
        positive="rheumatoid arthritis",
        negative="healthy control",
        validation_class_column="clinical status",
        validation_negative="normal control",
    )
    metrics = project.read_table("metrics.csv").set_index("metric")
    assert metrics.loc[["specificity", "sensitivity"], "value"].min() >= 0.7
    assert metrics["value"].between(metrics["low"], metrics["high"]).all()

    options = ["--set", "model=out/model.json", "--set", f"data={cohort}"]
    options += ["--set", f"platform={platform}", "--out", "new"]
    assert project.run_subprocess("run", "predict", *options).returncode == 0
    expected = project.read_table("predictions.csv").set_index("sample")["probability"]
    actual = pd.read_csv(project.directory / "new/predictions.csv", index_col="sample")[
        "probability"
    ]
    assert (len(expected), len(actual)) == (23, 33)
    assert actual[expected.index].tolist() == expected.tolist()


def test_validation_on_training_samples_is_detected(project):
    project.workflow, study = "validate", write_study(project)
    options = {name: study[name] for name in ("network", "gene_sets")} | {"method": "cognet-joint"}
    training = study["data"] / "first.csv"
    assert "leakage" in project.get_check_errors(data=training, validation=training, **options)[0]
    subset = simulate_small_study().table.iloc[6:18]
    copy = project.write_file("copy.csv", subset.to_csv(index=False))
    (error,) = project.get_run_errors(data=training, validation=copy, **options)
    assert "the same 12 samples" in error
