import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from cogloom.engine.errors import InputError
from cogloom.nodes.report.values import Report, TableBlock
from cogloom.nodes.report.workbook import collect_sheets, write_workbook
from cogloom.nodes.tables.values import Table

from helpers import results


def write_and_read(*blocks):
    content = write_workbook(collect_sheets(Report(blocks)))
    return content, results.read_sheets(content)


def test_text_stays_text_in_a_workbook():
    cells = ["=1+1", "{=SUM(A1)}", "SEPT1", "007", "http://x.invalid", "<r><t>a</t></r>", "'<b>'"]
    frame = pd.DataFrame({"=A1": cells, "n": [1.5, np.nan, np.inf, 1e-300, 0, 1, 2]})
    content, sheets = write_and_read(TableBlock("T", "", Table(frame)))
    assert sheets["T"]["=A1"].tolist() == cells
    assert sheets["T"]["n"].tolist() == [1.5, "", "inf", 1e-300, 0, 1, 2]
    xml = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
    assert b"<f" not in xml
    assert b"hyperlink" not in xml


def test_any_title_makes_a_sheet_of_its_own():
    titles = ["a/b: [c]?", "x" * 40, "X" * 40, "x" * 40, "'", "History"]
    _, sheets = write_and_read(
        *(TableBlock(title, "", Table(pd.DataFrame({"n": [1]}))) for title in titles)
    )
    assert list(sheets) == [
        "a b   c",
        "x" * 31,
        "X" * 29 + " 2",
        "x" * 29 + " 3",
        "Table",
        "History 2",
    ]


def test_a_table_too_large_for_excel_is_refused_and_never_truncated():
    with pytest.raises(InputError, match=r"20,000 columns.*TableWriter"):
        write_workbook([("wide", pd.DataFrame(np.zeros((1, 20_000))))])
