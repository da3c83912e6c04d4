import numpy as np
import pytest

from cogloom.engine.errors import InputError
from cogloom.nodes.classification.values import Learner
from cogloom.nodes.genes.top_genes import tabulate_top_genes
from cogloom.nodes.selection.ranking import rank_pathways

from helpers.data import RecordingReporter, make_dataset, make_gene_sets, make_rng

LABELS = np.arange(30) % 2 == 0
# G0 and G1 have a large effect, G2 a moderate one, and the other genes none.
DATA = make_dataset(
    LABELS, make_rng().normal(size=(30, 6)) + np.outer(LABELS, [20, 20, 2, 0, 0, 0])
)


def rank_sets(gene_sets, seed=0, data=DATA, **options):
    return rank_pathways(data, gene_sets, rng=make_rng(seed), **options).table


@pytest.mark.parametrize("rank_by", ["accuracy", "auc", "brier", "f_measure"])
@pytest.mark.parametrize("method", ["forest", "svm"])
def test_groups_are_ranked_by_effect_size(method, rank_by):
    gene_sets = make_gene_sets(noise="G3 G4", weak="G2", strong="g0")
    table = rank_sets(gene_sets, learner=Learner(method), rank_by=rank_by)
    assert table["pathway_id"].tolist() == ["strong", "weak", "noise"]


def test_ties_are_counted_and_broken_by_brier_score_then_enrichment_p():
    table = rank_sets(make_gene_sets([1e-9, 0.1, 0.01], noisy="G0 G1 G3 G4 G5", a="G0", b="G0"))
    assert table["pathway_id"].tolist() == ["b", "a", "noisy"]
    assert table["tied"].tolist() == [3, 3, 3]


def test_tie_breaking_is_independent_of_id_and_input_order():
    first, second = (
        [rank_sets(gene_sets, seed)["pathway_id"][0] for seed in range(12)]
        for gene_sets in (make_gene_sets(a="G0", b="G0"), make_gene_sets(b="G0", a="G0"))
    )
    assert first == second
    assert set(first) == {"a", "b"}


def test_inner_splits_are_grouped_by_patient():
    """Replicates of noise are classified correctly only if they leak between training and test."""
    labels, values = np.repeat(LABELS, 3), np.repeat(make_rng().normal(size=(30, 6)), 3, axis=0)
    noise, patients = make_gene_sets(noise="G0 G1 G2 G3 G4 G5"), np.arange(90) // 3
    assert rank_sets(noise, data=make_dataset(labels, values))["accuracy"][0] > 0.9
    assert rank_sets(noise, data=make_dataset(labels, values, patients))["accuracy"][0] < 0.7


def test_groups_without_measured_genes_are_dropped_with_a_warning():
    reporter = RecordingReporter()
    assert rank_sets(make_gene_sets(a="G0 TP53", b="TP53"), reporter=reporter)[
        "genes"
    ].tolist() == [1]
    assert "1 gene set with no gene in the data: b" in reporter.warnings
    with pytest.raises(InputError, match="0 of 1 gene of"):
        rank_sets(make_gene_sets(b="TP53"))


@pytest.mark.parametrize("method", ["forest", "svm"])
def test_empty_input_gives_an_empty_table_with_all_columns(method):
    table = rank_sets(make_gene_sets(), learner=Learner(method))
    assert (len(table), list(table)) == (0, list(rank_sets(make_gene_sets(a="G0"))))


def test_top_genes_uses_all_groups_if_top_exceeds_their_count():
    assert tabulate_top_genes(make_gene_sets(a="X Y", b="Y"), 1)["gene"].tolist() == ["X", "Y"]
    assert tabulate_top_genes(make_gene_sets(a="X Y", b="Y"), 5)["rank"].tolist() == [1, 1, 2]
