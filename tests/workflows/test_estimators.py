from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from cogloom.workflows.estimators import CogNet, CogNetJoint

from helpers.data import make_rng, write_study


@pytest.mark.parametrize("estimator_class", [CogNet, CogNetJoint])
def test_estimator_is_accurate_only_with_the_true_labels(project, estimator_class):
    study = write_study(project)
    frame = pd.read_csv(study["data"] / "first.csv")
    X, y = frame.select_dtypes("number"), frame["class"]
    model = estimator_class(study["network"], study["gene_sets"], top=2)
    pipeline = make_pipeline(StandardScaler(), model).set_output(transform="pandas")
    assert cross_val_score(pipeline, X, y, cv=3, scoring="roc_auc").mean() > 0.9
    permutations = (make_rng(seed).permutation(y) for seed in range(4))
    assert np.mean([cross_val_score(model, X, labels, cv=3) for labels in permutations]) < 0.65

    X = X.mask(make_rng().random(X.shape) < 0.02)
    fitted = clone(model).fit(X, y)
    assert "planted" in fitted.ranking_["pathway_name"].iloc[0]
    assert_equal(fitted.predict_proba(X), clone(model).fit(X, y).predict_proba(X))
    assert set(fitted.get_feature_names_out()) == set(fitted.genes_["gene"])
    X = X.fillna(0)
    assert make_pipeline(model, LogisticRegression()).fit(X, y).score(X, y) > 0.8
    with pytest.raises(ValueError, match="genes as its column names"):
        model.fit(X.to_numpy(), y)


@pytest.mark.parametrize("estimator_class", [CogNet, CogNetJoint])
def test_estimator_normalises_counts_and_corrects_for_undersampling(project, estimator_class):
    study, rng = write_study(project), make_rng()
    frame = pd.read_csv(study["data"] / "first.csv")
    rows = [*frame.index[frame["class"] == "neg"], *frame.index[frame["class"] == "pos"][:4]]
    logs, y = frame.select_dtypes("number").loc[rows], frame["class"].loc[rows]
    others = pd.DataFrame(rng.normal(8, 2, (1, 600)).repeat(len(y), 0), rows).add_prefix("other")
    counts = (2 ** logs.join(others) * rng.uniform(1, 9, (len(y), 1))).round()
    model = estimator_class(study["network"], study["gene_sets"], top=2, classifier="logistic")
    probabilities = model.fit(counts, y).predict_proba(counts)
    assert model.scale_ == "counts"
    assert "planted" in model.ranking_["pathway_name"].iloc[0]
    assert_allclose(model.predict_proba(5 * counts), probabilities, atol=0.01)
    assert probabilities[:, 1].mean() == pytest.approx(0.25, abs=0.05)


# Three checks use random labels, for which CogNet correctly finds no enriched pathway.
@pytest.mark.filterwarnings("ignore:No features were selected")
@pytest.mark.parametrize(
    "estimator", [CogNet(iterations=1, threshold=1.0, classifier="svm"), CogNetJoint()], ids=repr
)
def test_estimator_passes_the_scikit_learn_checks(project, estimator):
    # The checks pass arrays, whose columns are named x0, x1, ...; these form one pathway.
    genes = [f"x{index}" for index in range(12)]
    # Each has a leaf neighbour, so that the search finds several subnetworks even for two columns.
    edges = [*combinations(genes, 2), *((gene, f"leaf_{gene}") for gene in genes)]
    edges += [(f"background{index}", f"background{index + 1}") for index in range(100)]
    estimator.set_params(
        network=project.write_file("network.sif", "\n".join(f"{a}\tpp\t{b}" for a, b in edges)),
        gene_sets=project.write_file("sets.gmt", "\t".join(["set", "Set", *genes])),
    )
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    # The array API check runs only if SCIPY_ARRAY_API is set; the kernels require NumPy arrays.
    assert {r["check_name"] for r in results if r["status"] != "passed"} == {
        "check_array_api_input"
    }
