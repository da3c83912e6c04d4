import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal

from cogloom.engine.errors import InputError
from cogloom.nodes.expression.annotations import is_annotation_name
from cogloom.nodes.expression.conversion import choose_classes
from cogloom.nodes.expression.scaling import log_transform_dataset
from cogloom.nodes.formats.delimited import read_table
from cogloom.nodes.preprocessing.nodes import ChooseClasses
from cogloom.nodes.tables.values import Table

from helpers.data import RecordingReporter


def parse_dataset(text, **options):
    return choose_classes(read_table(text.encode(), "t.csv"), **options)


def make_csv(*labels):
    return "class,G1\n" + "".join(f"{label},1\n" for label in labels)


def test_conventional_labels_need_no_settings():
    data = parse_dataset("Class,G1,G2\npos,1,2\nPOS,1,2\npos,1,2\nneg,3,4\nNeg,3,4\nneg,3,4\n")
    assert data.is_positive.tolist() == [True] * 3 + [False] * 3
    assert data.expression.genes == ["G1", "G2"]


def test_third_label_raises_with_the_class_counts():
    text, reporter = make_csv(*["neg"] * 290, *["pos"] * 32, "5.0"), RecordingReporter()
    with pytest.raises(InputError, match=r'"neg" 290, "pos" 32, "5.0" 1.*set positive'):
        parse_dataset(text)
    assert len(parse_dataset(text, positive="pos", negative="neg", reporter=reporter).rows) == 322
    assert "1 sample of neither class: 5.0 1" in reporter.warnings


def test_positive_class_is_never_guessed():
    text = make_csv("tumour", "normal")
    with pytest.raises(InputError, match="set positive"):
        parse_dataset(text)
    with pytest.raises(InputError, match='but no "tumor"'):
        parse_dataset(text, positive="tumor")
    assert parse_dataset(text, negative="Normal").positive == "tumour"
    assert parse_dataset(make_csv("1.0", "0.0"), positive="1").is_positive.tolist() == [True, False]


def test_missing_class_column_raises_with_candidates():
    with pytest.raises(InputError, match=r'one of: "status" \("ill" 2, "well" 2\)'):
        parse_dataset("id,status,G1\na,ill,1\nb,ill,2\nc,well,3\nd,well,4\n")


def test_annotation_columns_are_not_genes():
    text = ",class,Patient ID,Age (years),batch2,lineage,label,crp,BMI1\n"
    text += "1,pos,7,61,1,B,1,3,5\n2,neg,7,40,2,T,0,4,6\n3,neg,8,40,2,T,0,4,6\n"
    data = parse_dataset(text, annotations=["CRP"])
    assert (data.expression.genes, data.patients.tolist()) == (["BMI1"], [0, 0, 1])
    assert parse_dataset(text, group_column="none").patients.tolist() == [0, 1, 2]


def test_annotations_are_preserved_by_subsetting_and_scaling():
    data = parse_dataset("id,class,lineage,age,G\nc,pos,B,61,100\na,neg,T,,200\nb,neg,B,40,300\n")
    subset = log_transform_dataset(data.take(np.array([2, 0])))
    assert (subset.annotation("Lineage"), subset.annotation("age")) == (["B", "T"], ["61", ""])
    with pytest.raises(InputError, match='Did you mean "lineage"'):
        subset.annotation("linage")


def test_no_hgnc_symbol_is_an_annotation_name(shared):
    symbols = pd.read_csv(shared / "data/hgnc.tsv.gz", sep="\t", usecols=["symbol"])["symbol"]
    assert [symbol for symbol in symbols if is_annotation_name(symbol)] == []


def test_result_is_independent_of_row_and_column_order():
    first = parse_dataset("sample,class,A,B\ns1,pos,1,2\ns2,neg,3,4\n")
    second = parse_dataset("B,sample,A,class\n4,s2,3,neg\n2,s1,1,pos\n")
    assert_equal(first.expression.pack(), second.expression.pack())


def test_duplicate_genes_are_averaged_and_date_names_are_reported():
    reporter = RecordingReporter()
    data = parse_dataset("class,A,a,01-Mar\npos,1,3,0\nneg,2,,0\n", reporter=reporter)
    assert data.expression.values[:, data.column_of("a")].tolist() == [2, 2]
    assert re.search("dates.*01-Mar", reporter.warnings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id;class;G\na;pos;1,5\nb;neg;<0,1\nc;neg;2,5\n", r'row 2 \(b\), column "G".*"<0,1"'),
        ("id,class,G\na,pos,1\nb,neg,-Inf\n", r'row 2 \(b\), column "G" is infinite'),
        ("sample,class,G\na,pos,1\na,neg,2\n", "repeats a"),
        ("class,G\npos,1\nneg,\n", "row 2 .* has no values"),
    ],
)
def test_invalid_cell_raises_with_its_location(text, message):
    with pytest.raises(InputError, match=message):
        parse_dataset(text)


@pytest.mark.parametrize(
    "positive", ["mild, late,severe", '"mild, late", SEVERE', "severe|mild*e", "*e"]
)
def test_positive_accepts_several_labels(positive):
    text = make_csv('"mild, late"', "severe", "well", "mild")
    data = parse_dataset(text, positive=positive, negative="well")
    assert data.is_positive.tolist() == [True, True, False]


def test_label_in_both_classes_raises():
    with pytest.raises(InputError, match='both "ill"'):
        parse_dataset(make_csv("ill", "well"), positive="ill", negative="*ll")


def test_options_list_candidate_columns_first_and_then_their_labels():
    table = Table(read_table(b"id,status,G\na,ill,1\nb,ill,2\nc,well,3\nd,well,4\n", "t.csv"))
    node, inputs = ChooseClasses(class_column="Status"), ChooseClasses.Inputs(table=table)
    assert node.options("class_column", inputs) == ["status", "id"]
    assert node.options("positive", inputs) == ["ill", "well"]
