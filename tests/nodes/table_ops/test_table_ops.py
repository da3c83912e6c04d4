import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from cogloom.engine.errors import InputError
from cogloom.nodes.table_ops import nodes, shape_nodes
from cogloom.nodes.table_ops.formula import evaluate_formula
from cogloom.nodes.table_ops.joins import concatenate_frames, join_frames
from cogloom.nodes.table_ops.reshaping import pivot_frame, transpose_frame, unpivot_frame
from cogloom.nodes.table_ops.table_node import TablePort
from cogloom.nodes.tables.values import Table

from helpers.data import RecordingReporter
from helpers.project import make_loop, make_node


def parse_table(text):
    return pd.read_csv(io.StringIO(text.replace(" / ", "\n")))


def format_table(frame):
    return frame.to_csv(index=False, float_format="%g").strip().replace("\n", " / ")


SHEET = parse_table("id,Batch,age / a,B1,30 / b,b2, / c,B1,50 / d,,30")


def run_node(node_class, frame=SHEET, report=None, **settings):
    outputs = node_class(**settings).run(
        TablePort(table=Table(frame)), report or RecordingReporter()
    )
    return Table.unpack(outputs.table.pack()).frame


@pytest.mark.parametrize(
    ("column", "condition", "value", "expected_ids"),
    [
        ("batch", "is", "b1", "ac"),
        ("batch", "is not", "B1, B2", "d"),
        ("batch", "contains", "B", "abc"),
        ("age", "is", "30", "ad"),
        ("age", ">=", "40", "c"),
        ("age", "<", "40", "ad"),
        ("age", "is missing", "", "b"),
        ("age", "is not missing", "", "acd"),
    ],
)
def test_rows_are_filtered(column, condition, value, expected_ids):
    actual = run_node(nodes.FilterRows, column=column, condition=condition, value=value)
    assert "".join(actual["id"]) == expected_ids


def test_a_value_that_no_row_has_is_reported():
    reporter = RecordingReporter()
    run_node(nodes.FilterRows, report=reporter, column="batch", condition="is not", value="b11")
    assert 'no row has "b11" in column "Batch". Did you mean "B1"?' in reporter.warnings


def test_pickers_offer_columns_and_then_their_values():
    inputs = TablePort(table=Table(SHEET))
    assert nodes.FilterRows.model_construct().options("column", inputs) == ["id", "Batch", "age"]
    assert nodes.FilterRows(column="age").options("value", inputs) == ["30", "50"]


@pytest.mark.parametrize(
    ("node_class", "settings", "expected"),
    [
        (nodes.ChooseColumns, {"columns": "AGE, id"}, "age,id / 30,a / ,b / 50,c / 30,d"),
        (nodes.ChooseColumns, {"columns": "age,batch", "action": "drop"}, "id / a / b / c / d"),
        (nodes.SortRows, {"by": "age", "descending": True, "first": 1}, "id,Batch,age / c,B1,50"),
        (nodes.Duplicates, {"columns": "age", "keep": "none"}, "id,Batch,age / b,b2, / c,B1,50"),
        (nodes.MissingValues, {}, "id,Batch,age / a,B1,30 / c,B1,50"),
        (nodes.MissingValues, {"action": "drop columns"}, "id / a / b / c / d"),
        (
            nodes.MissingValues,
            {"action": "fill"},
            "id,Batch,age / a,B1,30 / b,b2,0 / c,B1,50 / d,0,30",
        ),
        (shape_nodes.GroupRows, {"by": "batch"}, "Batch,rows,age / B1,2,40 / b2,1, / ,1,30"),
        (
            shape_nodes.GroupRows,
            {"by": "batch", "statistic": "sum"},
            "Batch,rows,age / B1,2,80 / b2,1, / ,1,30",
        ),
        (shape_nodes.Transpose, {"names": "what"}, "what,a,b,c,d / age,30,,50,30"),
    ],
)
def test_each_node_gives_the_expected_table(node_class, settings, expected):
    assert format_table(run_node(node_class, **settings)) == expected


def test_renaming_never_makes_two_columns_of_one_name():
    swapped = run_node(nodes.RenameColumns, columns="id, age", to="age, id")
    assert list(swapped.columns) == ["age", "Batch", "id"]
    with pytest.raises(InputError, match='two columns would be named "id"'):
        run_node(nodes.RenameColumns, columns="age", to="id")


KEYS = st.lists(st.sampled_from(["a", "b", "c", None]), min_size=1, max_size=6)


@given(KEYS, KEYS, st.sampled_from(["matched", "left", "right", "all"]))
def test_a_join_pairs_the_rows_whose_ids_are_equal(left_keys, right_keys, keep):
    left_keys, right_keys = [*left_keys, "z"], ["z", *right_keys]
    left = pd.DataFrame({"id": left_keys, "l": range(len(left_keys))})
    right = pd.DataFrame({"id": right_keys, "r": range(len(right_keys))})
    pairs = {
        (a, i, j) for i, a in enumerate(left_keys) for j, b in enumerate(right_keys) if a and a == b
    }
    if keep in ("left", "all"):
        pairs |= {(a or "", i, -1) for i, a in enumerate(left_keys) if not (a and a in right_keys)}
    if keep in ("right", "all"):
        pairs |= {(b or "", -1, j) for j, b in enumerate(right_keys) if not (b and b in left_keys)}
    actual = join_frames(left, right, keep=keep, reporter=RecordingReporter()).fillna(
        {"id": "", "l": -1, "r": -1}
    )
    assert sorted(actual.itertuples(index=False, name=None)) == sorted(pairs)


def test_a_join_matches_numbers_with_text_and_reports_unmatched_rows():
    reporter = RecordingReporter()
    left = pd.DataFrame({"id": [1001.0, 1002.0], "x": [1, 2]})
    right = pd.DataFrame({"x": [3, 4], "name": ["1002", "A7"]})
    assert (
        format_table(join_frames(left, right, right_column="name", reporter=reporter))
        == "id,x,x (right) / 1002,2,3"
    )
    assert "no match for 1 row on the right: A7" in reporter.warnings
    with pytest.raises(InputError, match=r'no "id" \(1001.*equals any "x"'):
        join_frames(left, right)


def test_an_oversized_join_is_refused():
    same = pd.DataFrame({"id": np.zeros(100_000)})
    with pytest.raises(InputError, match="10,000,000,000 rows"):
        join_frames(same, same)


def test_tables_are_stacked_by_name():
    reporter = RecordingReporter()
    stacked = concatenate_frames(
        parse_table("id,x / 1,2"), parse_table("X,ID,y / 3,a,4"), reporter=reporter
    )
    assert format_table(Table.unpack(Table(stacked).pack()).frame) == "id,x,y / 1,2, / a,3,4"
    assert "only one table has 1 column: y" in reporter.warnings


@given(st.integers(1, 4), st.integers(1, 4), st.randoms())
def test_reshaping_round_trips(rows, columns, random):
    cells = [[random.choice([1.5, -2.0, np.nan]) for _ in range(columns)] for _ in range(rows)]
    wide = pd.DataFrame(cells, columns=[f"c{9 - n}" for n in range(columns)])
    wide.insert(0, "id", [f"r{9 - n}" for n in range(rows)])
    restored = pivot_frame(unpivot_frame(wide, ["id"], "name", "value"), ["id"], "name", "value")
    assert_frame_equal(restored, wide, check_names=False)
    assert_frame_equal(
        transpose_frame(transpose_frame(wide, "id", "n"), "n", "id"), wide, check_names=False
    )


def test_a_pivot_refuses_duplicate_keys():
    with pytest.raises(InputError, match="key a, x"):
        pivot_frame(parse_table("id,n,v / a,x,1 / a,x,2"), ["id"], "n", "v")


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("-age / 10 + 2 ** 2", [1, np.nan, -1, 1]),
        ('"old" if 40 < age < 60 else "young"', ["young", "young", "old", "young"]),
        ('lower(batch) == "b1" and not age > 40 or missing(age)', [True, True, False, False]),
        ('column("ID") + "_" + text(max(age, 40))', ["a_40", np.nan, "c_50", "d_40"]),
        ("1 / 0", [np.inf] * 4),
    ],
)
def test_a_formula_works_row_by_row(formula, expected):
    np.testing.assert_equal(run_node(nodes.Formula, formula=formula)["result"].tolist(), expected)


@pytest.mark.parametrize(
    "formula",
    [
        "__import__('os')",
        "age.to_csv('x')",
        "age.__class__",
        "age[0]",
        "(lambda: 1)()",
        "[x for x in age]",
        "f'{age}'",
        "id * 1000000",
        "(x := 1)",
        "import os",
        "age; age",
        "id == 1",
        "age in id",
        "None",
        "log(age, age)",
        "-" * 1500 + "age",
    ],
)
def test_a_formula_is_arithmetic_and_nothing_else(formula):
    with pytest.raises(InputError):
        evaluate_formula(SHEET, formula)


def test_a_sweep_gives_each_row_to_the_body_and_all_rows_the_same_random_numbers(project):
    body = {"add": make_node("Add", {"a": "$a", "b": "$b"}), "draw": make_node("Draw")}
    out = {"sums": "add.value", "draws": "draw.value"}
    sweep = make_loop("TableLoop", body, out, {"table": "typed.table"}, columns="a, b")
    nodes = {"typed": make_node("TableCreator", text="a,B,note\n1,2,x\n3,4,y"), "sweep": sweep}
    outputs = project.write_workflow(nodes, {name: f"sweep.{name}" for name in out}).run().outputs
    assert outputs["sums"] == [3, 7]
    assert len(set(outputs["draws"])) == 1
    (error,) = project.get_run_errors(**{"typed.text": "a,b\n1,2\nx,4"})
    assert error.startswith("sweep[x, 4]/add: \"a\" cannot be 'x'")


def test_no_column_of_a_sheet_or_a_formula_becomes_a_gene():
    genes = pd.DataFrame(np.ones((2, 200))).add_prefix("G").assign(id=["a", "b"])
    sheet = Table(parse_table("id,qq7 / a,7.5 / b,8"))
    both = shape_nodes.JoinTables.Inputs(left=sheet, right=Table(genes))
    outputs = shape_nodes.JoinTables().run(both, RecordingReporter())
    outputs = nodes.Formula(formula="G1 + 1", name="zz").run(outputs, RecordingReporter())
    outputs = nodes.RenameColumns(columns="G2, qq7", to="TP53, q").run(outputs, RecordingReporter())
    assert outputs.table.annotations == ["id", "q", "zz"]


def test_a_tall_table_is_stored_whole():
    tall = pd.DataFrame({"a": 0.5, "text": "x", "n": range(20_000), "b": np.nan})
    for frame in (tall, tall[["a", "b"]], tall[["text"]]):
        assert_frame_equal(Table.unpack(Table(frame).pack()).frame, frame)
