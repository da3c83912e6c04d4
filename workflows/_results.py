"""The outputs and result files of a run, as data frames."""

import html
import os
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from cogloom.engine.errors import CogloomError
from cogloom.engine.planning.output_names import RUN_RECORD_NAME
from cogloom.engine.sharing.verification import find_changed_files
from cogloom.engine.storage.run_record import RunRecord, read_run_record
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.formats.delimited import read_table
from cogloom.nodes.tables.values import Table

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_MAX_DISPLAY_ROWS = 10


class Results(Mapping[str, Any]):
    """The results of a run, as returned by `Flow.run` and `read_results`.

    It is a read-only mapping. Its keys are the workflow's outputs and the names, without suffix,
    of the tables that it writes: `results["performance"]`. A table is returned as a new data frame.

    Attributes
    ----------
    files : mapping of str to bytes
        The content of each result file, such as "report.html", whether or not it was written.
    record : RunRecord
        The content of `run.json`: seed, parameters, versions and digests.
    """

    def __init__(
        self, record: RunRecord, files: Mapping[str, bytes], outputs: Mapping[str, Any]
    ) -> None:
        self.record = record
        self.files = files

        self._outputs = outputs
        self._table_files = {
            PurePath(name).stem: name for name in files if name.lower().endswith(_TABLE_SUFFIXES)
        }

    @property
    def notes(self) -> list[str]:
        """The notes and warnings of the run, each prefixed with its level."""
        return self.record.notes

    def __getitem__(self, name: str) -> Any:
        if name in self._outputs:
            return _convert_output(self._outputs[name])
        if name not in self._table_files:
            raise KeyError(f"no result {name!r}. Available results: {format_list(self, 30)}")
        return read_table(self.files[self._table_files[name]], self._table_files[name])

    def __iter__(self) -> Iterator[str]:
        return iter({**self._outputs, **self._table_files})

    def __len__(self) -> int:
        return len({*self._outputs, *self._table_files})

    def __repr__(self) -> str:
        return f"<Results of {self.record.name}: {format_list(self, 30)}>"

    def _repr_html_(self) -> str:
        warnings = (note for note in self.notes if note.startswith("warning"))
        lines = [f"<p>{html.escape(line)}</p>" for line in [repr(self)[1:-1], *warnings]]
        frames = (value.frame for value in self._outputs.values() if isinstance(value, Table))
        tables = (f.to_html(max_rows=_MAX_DISPLAY_ROWS, max_cols=20, index=False) for f in frames)
        return "".join([*lines, *tables])


def _convert_output(value: Any) -> Any:
    if isinstance(value, list):
        return [_convert_output(item) for item in value]
    frame: pd.DataFrame | None = value.frame if isinstance(value, Table) else None
    return value if frame is None else frame.copy()


def read_results(folder: str | os.PathLike[str]) -> Results:
    """Read the results of an earlier run.

    Parameters
    ----------
    folder : str or path-like
        The run's output directory, which contains `run.json`.

    Returns
    -------
    Results
        The tables and files that the run wrote. Workflow outputs are not stored.

    Raises
    ------
    CogloomError
        If `folder` has no `run.json`, or if a result file was changed or removed after the run.
    """
    record = read_run_record(Path(folder, RUN_RECORD_NAME))
    digests = {Path(folder, name): digest for name, digest in record.outputs.items()}
    if problems := list(find_changed_files(digests, "result")):
        raise CogloomError(problems)
    return Results(record, {path.name: path.read_bytes() for path in digests}, {})
