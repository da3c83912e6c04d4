"""`cogloom runs list`, `diff` and `remove`."""

from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path, PureWindowsPath

from cogloom.engine.console.terminal import print_result
from cogloom.engine.console.value_preview import print_table
from cogloom.engine.errors import InputError
from cogloom.engine.storage.output_directory import OutputDirectory
from cogloom.engine.storage.run_comparison import compare_runs
from cogloom.engine.storage.run_history import (
    HISTORY_NAME,
    StoredRun,
    list_runs,
    read_run,
    remove_run,
)
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.engine.values import Preview

_MAX_DIFFERENCES = 30
_MAX_VALUE_LENGTH = 200


def manage_runs(arguments: Namespace) -> None:
    actions = {"list": _print_runs, "diff": _print_differences, "remove": _remove_runs}
    actions[arguments.action](arguments.directories)


def _find_runs(output_directory: Path) -> list[StoredRun]:
    OutputDirectory(output_directory).complete_publication()
    return list_runs(output_directory)


def _format_size(runs: Iterable[StoredRun]) -> str:
    return f"{sum(run.byte_count for run in runs) / 1e6:,.1f} MB"


def _print_runs(directories: Sequence[Path]) -> None:
    directories = directories or [Path("results")]
    runs = []
    for directory in directories:
        children = sorted(directory.glob("[!.]*/"))
        runs += _find_runs(directory) or [run for child in children for run in _find_runs(child)]
    if not runs:
        raise InputError(f"{format_list(directories)} holds no run.", "Name an output directory.")
    rows = [
        (
            str(run.directory),
            f"{run.finished_at:%Y-%m-%d %H:%M}",
            format_list((PureWindowsPath(path).name for path in run.record.inputs), 3),
            run.record.seed,
            _format_size([run]),
        )
        for run in runs
    ]
    print_table(Preview(["run", "finished", "inputs", "seed", "size"], rows, len(rows)))


def _print_differences(directories: Sequence[Path]) -> None:
    runs = _find_runs(*directories)[1::-1] if len(directories) == 1 else map(read_run, directories)
    if len(runs := list(runs)) != 2:
        remedy = "Name two runs, or one output directory that has an earlier run."
        raise InputError(f"diff compares 2 runs, but found {len(runs)}.", remedy)
    first, second = runs
    print_result(f"A: {first.directory}\nB: {second.directory}")
    differences = compare_runs(first.record, second.record)
    for section, group in groupby(differences, attrgetter("section")):
        rows = [[text[:_MAX_VALUE_LENGTH] for text in (d.name, d.first, d.second)] for d in group]
        print_table(Preview([section, "A", "B"], rows[:_MAX_DIFFERENCES], len(rows)))
    if not differences:
        print_result("\nThe runs have the same parameters, inputs, versions and results.")
    for name in first.record.previews | second.record.previews:
        previews = {"A": first.record.previews.get(name), "B": second.record.previews.get(name)}
        if previews["A"] != previews["B"]:
            print_table(_stack_previews(name, {k: p for k, p in previews.items() if p}))


def _stack_previews(name: str, previews: Mapping[str, Preview]) -> Preview:
    """Return the rows of all `previews`, with a first column `name` that holds their keys."""
    columns = list(dict.fromkeys(c for preview in previews.values() for c in preview.columns))
    rows = []
    for label, preview in previews.items():
        for row in preview.rows:
            cells = dict(zip(preview.columns, row, strict=False))
            rows.append([label, *map(cells.get, columns)])
    return Preview([name, *columns], rows, sum(p.total_row_count for p in previews.values()))


def _remove_runs(directories: Sequence[Path]) -> None:
    if not directories:
        remedy = f"Name earlier runs, or an output directory's {HISTORY_NAME} for all of them."
        raise InputError("no run is named.", remedy)
    runs: dict[Path, StoredRun] = {}
    for directory in directories:
        if directory.name == HISTORY_NAME and directory.is_dir():
            selected = [r for r in _find_runs(directory.parent) if r.directory != directory.parent]
        else:
            selected = [read_run(directory)]
        runs |= {run.directory.resolve(): run for run in selected}
    # A latest run is refused, so it goes first: an error then leaves every run in place.
    for run in sorted(runs.values(), key=attrgetter("is_archived")):
        for file in remove_run(run):
            print_result(f"Kept {file}, which was added or edited after the run.")
    print_result(f"Removed {format_count(len(runs), 'run')} of {_format_size(runs.values())}.")
