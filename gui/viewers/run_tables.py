"""Two stored runs side by side, as a table."""

from collections.abc import Iterator, Mapping

import pandas as pd

from cogloom.engine.document.names import format_label
from cogloom.engine.storage.run_comparison import compare_runs
from cogloom.engine.storage.run_history import StoredRun
from cogloom.engine.values import Preview
from cogloom.engine.views import TableView
from cogloom.gui.viewers.table_model import format_cell


def compare_as_table(first: StoredRun, second: StoredRun, titles: tuple[str, str]) -> TableView:
    """List the key results of both runs, then every input and setting that differs."""
    previews = first.record.previews, second.record.previews
    rows: list[tuple[str, ...]] = []
    for name in previews[0] | previews[1]:
        left, right = (dict(_iter_entries(tables, name)) for tables in previews)
        rows += [(format_label(name), k, left.get(k, ""), right.get(k, "")) for k in left | right]
    differences = compare_runs(first.record, second.record)
    rows += [(item.section, item.name, item.first, item.second) for item in differences]
    return TableView(
        "Comparison of two runs", pd.DataFrame(rows, columns=["Section", "Item", *titles])
    )


def _iter_entries(previews: Mapping[str, Preview], name: str) -> Iterator[tuple[str, str]]:
    """Yield the cells of a one-row table by column, and the rows of a longer table by number."""
    preview = previews.get(name, Preview([], [], 0))
    if len(preview.rows) == 1:
        yield from zip(preview.columns, map(format_cell, preview.rows[0]), strict=True)
    else:
        for number, row in enumerate(preview.rows, 1):
            yield f"row {number}", ", ".join(filter(None, map(format_cell, row)))
