from dataclasses import replace

import numpy as np
import pytest

from cogloom.nodes.differential.linear_model import build_linear_model
from cogloom.nodes.enrichment.gene_set_test import run_gene_set_test
from cogloom.nodes.enrichment.options import GeneSetTestOptions
from cogloom.nodes.enrichment.rotation import build_contrast_space
from cogloom.nodes.enrichment.set_scores import (
    build_membership,
    compute_padog_scores,
    weigh_set_members,
)
from cogloom.nodes.report.pathway_evidence import describe_significant_pathways
from cogloom.nodes.statistics.moderated import moderate_fit

from helpers.data import make_dataset, make_gene_sets, make_rng

GENE_COUNT = 600
MEMBERS = {f"set{n}": np.arange(20 * n, 20 * n + 20) for n in range(30)} | {
    "copy": np.arange(3, 24)
}
GENE_SETS = make_gene_sets(
    **{name: " ".join(f"G{i}" for i in row) for name, row in MEMBERS.items()}
)
PLANTED = np.r_[np.ones(20), np.zeros(GENE_COUNT - 20)]


def simulate_data(effects=0, size=8, seed=0, is_paired=False, correlation=0.0, **annotations):
    rng, labels = make_rng(seed), np.arange(2 * size) < size
    values = rng.normal(8, rng.uniform(0.7, 1.4, GENE_COUNT), (2 * size, GENE_COUNT))
    values += correlation * rng.normal(size=(2 * size, 30)).repeat(20, axis=1)
    patients = np.arange(2 * size) % size if is_paired else None
    if is_paired:
        values += rng.normal(0, 3, (size, GENE_COUNT))[patients]
    return make_dataset(labels, values + labels[:, None] * effects, patients, **annotations)


def run_test(data, covariates=(), **options):
    model, options = build_linear_model(data, covariates), GeneSetTestOptions(**options)
    return run_gene_set_test(model, GENE_SETS, options, rng=make_rng())


def get_significant(table):
    return set(table["pathway_id"][table["fdr"] <= 0.05])


@pytest.mark.parametrize(
    ("size", "is_paired", "effect", "method"),
    [
        (8, False, 1.5, "padog"),
        (8, False, 1.5, "cogloom"),
        (4, True, 2.5, "cogloom"),
        (3, False, 3, "cogloom"),
    ],
)
def test_planted_set_and_its_near_duplicate_are_found(size, is_paired, effect, method):
    table = run_test(simulate_data(-effect * PLANTED, size, is_paired=is_paired), method=method)
    assert get_significant(table) == {"set0", "copy"}
    assert table["rank"].tolist() == list(range(1, 32))
    assert table.loc[0, ["pathway_id", "gene_count", "direction"]].tolist() == ["set0", 20, "down"]
    assert describe_significant_pathways(table).count("FDR =") == 1


@pytest.mark.parametrize(
    "scenario",
    [
        {"correlation": 1.0},
        {"correlation": 1.0, "size": 2},
        {"correlation": 1.0, "size": 4, "is_paired": True},
        {"effects": "random"},
    ],
)
def test_fdr_holds_for_correlated_genes_and_for_effects_in_random_genes(scenario):
    def simulate_null(seed):
        effects = make_rng(seed + 99).standard_t(3, GENE_COUNT) if "effects" in scenario else 0
        return simulate_data(**scenario | {"effects": effects}, seed=seed)

    tables = [run_test(simulate_null(seed), resamples=199) for seed in range(100)]
    assert sum(bool(get_significant(table)) for table in tables) <= 10


def test_planted_set_ranks_first_with_two_replicates():
    table = run_test(simulate_data(4 * PLANTED, size=2))
    assert (table["pathway_id"][0], table["p"][0] < 0.02) == ("set0", True)


def test_one_gene_does_not_make_a_set_significant():
    table = run_test(simulate_data(30 * (np.arange(GENE_COUNT) == 50)))
    assert describe_significant_pathways(table).startswith("No pathway")
    assert table.set_index("pathway_id")["leading_genes"]["set2"].startswith("G50")


def test_covariate_removes_a_confounded_effect():
    batch = np.r_[np.arange(12) < 10, np.arange(12) < 2]
    data = simulate_data(size=12, batch=np.where(batch, "a", "b"))
    values = data.expression.values + 4 * np.outer(batch, PLANTED)
    data = replace(data, expression=replace(data.expression, values=values))
    assert "set0" in get_significant(run_test(data))
    assert not get_significant(run_test(data, ["batch"]))


def test_observed_t_is_the_models_with_weights_and_missing_values():
    data = simulate_data(PLANTED, is_paired=True)
    data.expression.values[0, ::7] = np.nan
    model = replace(build_linear_model(data), weights=make_rng().uniform(0.2, 2, (16, GENE_COUNT)))
    fit = model.fit_contrasts()
    space = build_contrast_space(model, fit, 0, np.arange(GENE_COUNT), has_trend=False)
    assert space.compute_observed_t() == pytest.approx(moderate_fit(fit).t[0])


def test_permuted_direction_gives_the_t_of_a_refit():
    model = build_linear_model(simulate_data(PLANTED))
    space = build_contrast_space(model, model.fit_contrasts(), 0, np.arange(9), has_trend=False)
    direction = space.draw_permutations(make_rng(), 1)
    refit = replace(model, design=(space.basis @ direction > 0) * 1.0).fit_contrasts()
    expected = (refit.estimates / refit.unscaled_errors)[0] / np.sqrt(refit.variances)
    unmoderated = replace(space, prior_weights=np.zeros(9))
    assert unmoderated.compute_t(direction)[:, 0] == pytest.approx(expected[:9])


def test_scores_are_standard_under_permuted_gene_names():
    sets, rng = weigh_set_members(list(MEMBERS.values()), GENE_COUNT), make_rng()
    t = rng.standard_t(2, GENE_COUNT)
    scores = np.array([sets.compute_scores(rng.permutation(t)) for _ in range(1000)])
    assert (scores.mean(), scores.std()) == pytest.approx((0, 1), abs=0.02)


def test_padog_scores_match_the_definition():
    members, t = [*list(MEMBERS.values())[10:], np.arange(210)], make_rng().normal(size=700)
    counts = np.bincount(np.concatenate(members), minlength=700)
    scores = np.abs(t) * np.where(counts == 1, 2, 1)
    scores = (scores - scores.mean()) / scores.std()
    expected = np.array([scores[row].mean() * np.sqrt(len(row)) for row in members])
    actual = compute_padog_scores(build_membership(members, 700), t[:, None])[:, 0]
    assert actual == pytest.approx((expected - expected.mean()) / expected.std())
