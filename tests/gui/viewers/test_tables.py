import numpy as np
import pandas as pd

from cogloom.gui.graphics.shapes import LEFT_BUTTON, Label, Pointer
from cogloom.gui.graphics.theme import THEMES
from cogloom.gui.viewers.grid import Grid
from cogloom.gui.viewers.table_model import TableModel

GENES = pd.DataFrame({"gene": ["TP53", "=1+1", None, "tp63"], "p": [0.5, np.nan, 1 / 3, 0.01]})


def get_labels(grid):
    return [shape.text for shape in grid.paint(THEMES["light"]) if isinstance(shape, Label)]


def test_filter_and_sort_reorders_rows_with_missing_values_last():
    model = TableModel.from_frame(GENES)
    assert model.filter_and_sort("", (1, True)).format_cells(0, slice(None)) == [
        "TP53",
        "",
        "tp63",
        "=1+1",
    ]
    assert model.filter_and_sort("tp", (1, False)).format_cells(1, slice(None)) == ["0.01", "0.5"]
    assert model.filter_and_sort("0.5", None).rows.tolist() == [0]
    assert model.filter_and_sort("(", None).rows.tolist() == []


def test_query_matches_column_names():
    wide = pd.DataFrame(np.zeros((2, 500))).add_prefix("G")
    filtered = TableModel.from_frame(wide).filter_and_sort("g499", None)
    assert [filtered.get_column_name(column) for column in range(len(filtered.columns))] == [
        "G0",
        "G499",
    ]


def test_statistics_describe_each_column():
    table = TableModel.from_frame(GENES).compute_statistics().frame.set_index("column")
    assert table.loc["p", ["missing", "min", "median"]].tolist() == [1, 0.01, 1 / 3]
    assert table.loc["gene", ["missing", "distinct"]].tolist() == [1, 3]


def test_export_keeps_full_precision_and_escapes_formulas(tmp_path):
    TableModel.from_frame(GENES).export(tmp_path / "genes.csv")
    lines = (tmp_path / "genes.csv").read_text().split()
    assert lines == ["gene,p", "TP53,0.5", "'=1+1,", f",{1 / 3!r}", "tp63,0.01"]


def test_scrollbars_reach_last_cell_and_only_visible_cells_are_drawn():
    grid = Grid(TableModel.from_frame(pd.DataFrame(np.arange(3000 * 400).reshape(3000, 400))))
    buttons = frozenset([LEFT_BUTTON])
    for start, end in (((595, 30), (595, 900)), ((20, 195), (900, 195))):
        grid.handle_pointer(Pointer(start, True, buttons, buttons))
        grid.handle_pointer(Pointer(end, False, buttons))
    assert {"3,000", "399", str(3000 * 400 - 1)} <= set(get_labels(grid))
    assert len(get_labels(grid)) < 100


def test_empty_tables_can_be_shown_searched_and_summarised():
    for frame in (pd.DataFrame(), GENES.iloc[:0]):
        model = TableModel.from_frame(frame).filter_and_sort("x", None)
        grid = Grid(model)
        grid.move_selection(1, 1)
        assert get_labels(grid) == list(frame.columns)
        assert len(model.compute_statistics().rows) == len(frame.columns)
