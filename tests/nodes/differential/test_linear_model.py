from dataclasses import replace

import numpy as np
import pytest

from cogloom.engine.errors import InputError
from cogloom.nodes.differential.contrasts import build_contrasts
from cogloom.nodes.differential.linear_model import build_linear_model, tabulate_contrasts
from cogloom.nodes.statistics.moderated import fit_contrasts

from helpers.data import RecordingReporter, make_dataset, make_rng

LABELS, PAIRS, AGES = [1, 0] * 4, np.arange(8) // 2, [31, 45, 52, 38, 60, 47, 55, 29]


def make_counts(sample_count=8, gene_count=300, seed=0, fold_changes=1):
    rng = np.random.RandomState(seed)  # Its stream is frozen, as the reference values require.
    means = (30 + rng.lognormal(4, 1.5, gene_count)) * rng.uniform(0.5, 2, (sample_count, 1))
    shapes = rng.uniform(5, 40, gene_count)
    return rng.poisson(means * fold_changes * rng.gamma(shapes, 1 / shapes, means.shape))


def make_log_values():
    values = np.log2(make_counts())
    values[3, 1] = np.nan
    return values


def make_count_dataset(labels, counts, patients=None, **annotations):
    sizes = counts.sum(axis=1).astype(float)
    data = make_dataset(labels, np.log2(counts / sizes[:, None] * 1e6 + 1), patients, **annotations)
    return replace(data, expression=replace(data.expression, library_sizes=sizes))


def fit_genes(data, covariates=(), **options):
    return tabulate_contrasts(build_linear_model(data, covariates, **options)).set_index("gene")


# log_fc, t and p of the first two genes, from limma 3.54 and edgeR's calcNormFactors.
LIMMA_RESULTS = {
    ("unpaired", "counts"): [
        0.3797648, 0.3269384, 1.9415512, 1.2560849, 0.0684454, 0.2255731,
    ],
    ("unpaired", "log"): [
        -0.4888283, -0.6791558, -1.0288990, -1.3234647, 0.3036655, 0.1858490,
    ],
    ("paired", "counts"): [
        0.3860960, 0.3247822, 2.2763099, 1.1215740, 0.0515339, 0.2937486,
    ],
    ("paired", "log"): [
        -0.4888283, -0.7358831, -0.9006012, -1.1741285, 0.3680416, 0.2406545,
    ],
    ("adjusted", "counts"): [
        0.4399298, 0.4300883, 2.0294370, 1.4481941, 0.0615268, 0.1692141,
    ],
    ("adjusted", "log"): [
        -0.1121349, -0.2612162, -0.2289237, -0.5069439, 0.8189595, 0.6122688,
    ],
}  # fmt: skip


@pytest.mark.parametrize(("design", "scale"), LIMMA_RESULTS)
def test_statistics_match_limma(design, scale):
    patients = PAIRS if design == "paired" else None
    if scale == "counts":
        data = make_count_dataset(LABELS, make_counts(), patients, age=AGES)
    else:
        data = make_dataset(LABELS, make_log_values(), patients, age=AGES)
    table = fit_genes(data, ["age"] * (design == "adjusted")).loc[["G0", "G1"]]
    actual = table[["log_fc", "t", "p"]].to_numpy().T.ravel()
    assert actual == pytest.approx(LIMMA_RESULTS[design, scale], abs=1e-7)


def test_weighted_fit_matches_least_squares_with_explicit_blocks():
    rng = make_rng()
    values, weights, design = rng.normal(size=(8, 5)), rng.random((8, 5)), rng.normal(size=(8, 2))
    fit = fit_contrasts(values, design, PAIRS, np.array([[1.0, -1]]), weights)
    for gene, roots in enumerate(np.sqrt(weights).T):
        x, contrast = np.hstack([design, np.eye(4)[PAIRS]]) * roots[:, None], [1, -1, 0, 0, 0, 0]
        coefficients, [squares], *_ = np.linalg.lstsq(x, values[:, gene] * roots)
        assert fit.estimates[0, gene] == pytest.approx(contrast @ coefficients)
        assert fit.variances[gene] == pytest.approx(squares / 2)
        expected_variance = contrast @ np.linalg.inv(x.T @ x) @ contrast
        assert fit.unscaled_errors[0, gene] ** 2 == pytest.approx(expected_variance)


def test_two_replicates_find_planted_genes_and_none_in_noise():
    labels = [1, 1, 0, 0]
    null_p = fit_genes(make_count_dataset(labels, make_counts(4, 3000)))["p"]
    assert 0.035 < (null_p < 0.05).mean() < 0.065
    fold_changes = 1 + 7 * np.outer(labels, np.arange(3000) < 100)
    table = fit_genes(make_count_dataset(labels, make_counts(4, 3000, fold_changes=fold_changes)))
    findings, planted = set(table.index[table.fdr <= 0.05]), {f"G{i}" for i in range(100)}
    assert len(findings & planted) >= 95
    assert len(findings - planted) <= 12


def test_replicates_of_a_subject_add_no_evidence():
    values = make_log_values()
    repeated = make_dataset(LABELS * 2, np.vstack([values] * 2), [*range(8)] * 2)
    assert fit_genes(repeated).p.tolist() == pytest.approx(
        fit_genes(make_dataset(LABELS, values)).p
    )


def test_gene_without_values_in_one_class_has_no_statistics():
    values = make_log_values()
    values[::2, 0] = np.nan
    table = fit_genes(make_dataset(LABELS, values))
    assert table.index[table.p.isna()].tolist() == ["G0"]


def test_covariate_that_is_constant_within_pairs_changes_nothing():
    data = make_dataset(LABELS, make_log_values(), PAIRS, sex="mmffmmff")
    assert fit_genes(data, ["sex"]).t.tolist() == pytest.approx(fit_genes(data).t)


def test_samples_without_a_covariate_are_excluded_with_a_warning():
    data, reporter = (
        make_dataset(LABELS, make_log_values(), age=["", *AGES[1:]]),
        RecordingReporter(),
    )
    assert len(build_linear_model(data, ["age"], reporter=reporter).design) == 7
    assert '1 sample without "age"' in reporter.warnings


def test_inestimable_designs_are_refused():
    with pytest.raises(InputError, match=r'confounded.*"batch"'):
        fit_genes(make_dataset(LABELS, make_log_values(), batch=LABELS), ["batch"])
    with pytest.raises(InputError, match="degrees of freedom"):
        fit_genes(make_dataset([1, 0], make_log_values()[:2]))


def test_contrasts_of_several_groups():
    values = np.log2(make_counts())
    data = make_dataset(LABELS, values, line=["KO"] * 4 + ["wild-type"] * 4)
    assert len(build_linear_model(data, factors=["class", "line"]).contrast_names) == 6
    formula = "(pos.KO - neg.KO) - (pos.wild-type - neg.wild-type)"
    table = fit_genes(data, factors=["class", "line"], contrasts=[formula])
    assert table.log_fc["G0"] == pytest.approx(values[:, 0] @ [1, -1, 1, -1, -1, 1, -1, 1] / 2)


@pytest.mark.parametrize("formula", ["a - x", "a + b", "a * b - a", "a - a", "a -", "a / 0", "3"])
def test_invalid_contrast_is_refused(formula):
    with pytest.raises(InputError, match="contrast"):
        build_contrasts([formula], ["a", "b"])
