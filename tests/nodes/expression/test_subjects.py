"""Detection of subjects, duplicates and clinical columns."""

import numpy as np
import pandas as pd
import pytest

from cogloom.engine.errors import InputError
from cogloom.nodes.expression.conversion import choose_classes

from helpers.data import make_rng

ROWS = np.arange(24)
CLASSES = np.where(ROWS < 12, "pos", "neg")


def make_table(subjects=ROWS, noise=0.3, ids=None, **columns):
    rng = make_rng()
    values = rng.normal(8, 1.5, 300) + rng.normal(0, 0.5, (24, 300))[subjects]
    genes = pd.DataFrame(values + rng.normal(0, noise, values.shape)).add_prefix("G").round(3)
    samples = {"sample": ids or [f"S{row:02}" for row in ROWS], "class": CLASSES}
    return pd.concat([pd.DataFrame(samples | columns), genes], axis=1)


def get_subjects(table, **options):
    return choose_classes(table, **options).patients.tolist()


@pytest.mark.parametrize("name", ["participant_id", "Mouse No.", "code", "Spender", "celltype"])
@pytest.mark.parametrize("subjects", [ROWS // 2, ROWS // 3, ROWS % 12])
@pytest.mark.parametrize("format_id", ["P{}".format, lambda subject: 101 + subject])
def test_subject_column_is_found_under_any_name(name, subjects, format_id):
    table = make_table(subjects, **{name: list(map(format_id, subjects))})
    data = choose_classes(table)
    assert (data.patients.tolist(), data.subject_column) == (subjects.tolist(), name)
    assert len(data.expression.genes) == 300
    assert get_subjects(table, group_column="none") == ROWS.tolist()


def test_subjects_are_found_in_sample_ids():
    ids = [f"TCGA-A{row // 2:02}-0{row % 2}" for row in ROWS]
    assert get_subjects(make_table(ROWS // 2, ids=ids)) == (ROWS // 2).tolist()
    assert get_subjects(make_table(ids=ids)) == ROWS.tolist()


def test_attributes_and_batches_are_not_subjects():
    columns = {"age of donor": 50 + ROWS % 9, "is_patient": ROWS < 12, "cell line": "MCF7"}
    assert get_subjects(make_table(ROWS // 6, batch=ROWS // 6, **columns)) == ROWS.tolist()


def test_unclear_column_raises_with_advice_that_works():
    table = make_table(ROWS // 6, origin=np.repeat(list("abcd"), 6))
    with pytest.raises(InputError, match=r"group_column=origin.*group_column=none"):
        choose_classes(table)
    assert get_subjects(table, group_column="origin") == (ROWS // 6).tolist()
    assert get_subjects(table, group_column="none") == ROWS.tolist()


@pytest.mark.parametrize("group_column", [None, "none"])
@pytest.mark.parametrize("subjects", [ROWS // 2, ROWS // 4, np.r_[ROWS[:-1], 0]])
def test_duplicates_form_one_group(subjects, group_column):
    table = make_table(subjects, noise=0.02)
    assert get_subjects(table, group_column=group_column) == subjects.tolist()


@pytest.mark.parametrize("subjects", [ROWS // 2, ROWS // 4, ROWS % 12])
def test_replicates_without_a_column_form_one_group(subjects):
    assert get_subjects(make_table(subjects)) == subjects.tolist()


def test_identical_rows_of_a_small_panel_form_one_group():
    assert get_subjects(make_table(ROWS // 2, noise=0).iloc[:, :14]) == (ROWS // 2).tolist()


def test_replicates_of_a_strong_treatment_are_not_duplicates():
    assert get_subjects(make_table(ROWS // 12, noise=0.05).iloc[9:15]) == list(range(6))


@pytest.mark.parametrize(
    ("name", "values", "index"),
    [
        ("IL6", make_rng().lognormal(np.where(ROWS < 12, 3.6, 0.5), 0.5).round(3), 150),
        ("CRP", make_rng().uniform(1, 12, 24).round(1), 2),
        ("MMSE", ROWS % 7 + 5, 302),
        ("AD", 1.0 * (ROWS < 12), 2),
        ("is_cancer", 1 * (ROWS < 12), 302),
        ("glucose", make_rng().uniform(4, 9, 24).round(3), 2),
    ],
)
def test_clinical_column_is_an_annotation(name, values, index):
    table = make_table()
    table.insert(index, name, values)
    expression = choose_classes(table).expression
    assert (len(expression.genes), name in expression.annotations) == (300, True)
    assert name in choose_classes(table, annotations=["none"]).expression.genes


def test_fractional_column_among_counts_is_an_annotation():
    table = make_table()
    table.iloc[:, 2:] = (2 ** table.iloc[:, 2:]).round()
    table.insert(2, "IL6", make_rng().uniform(1, 90, 24).round(1))
    assert "IL6" in choose_classes(table).expression.annotations


def test_unclear_clinical_column_raises_with_advice_that_works():
    table = make_table(BMD=make_rng().uniform(-9, 3, 24).round(3))
    with pytest.raises(InputError, match=r'"BMD" to annotations.*"none"'):
        choose_classes(table)
    assert "BMD" in choose_classes(table, annotations=["BMD"]).expression.annotations
    assert "BMD" in choose_classes(table, annotations=["none"]).expression.genes


def test_a_strongly_changed_gene_remains_a_gene():
    table = make_table()
    table["G0"] = (table["G0"] + 6 * (ROWS < 12)).round(3)
    assert len(choose_classes(table).expression.genes) == 300
