"""Describes how a table is interpreted and what a study lacks, for `inspect` and the editor."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import pandas as pd

from cogloom.engine.errors import CogloomError, InputError
from cogloom.engine.reporter import Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.expression.annotations import find_gene_columns, get_other_columns
from cogloom.nodes.expression.class_labels import (
    count_classes,
    find_class_candidates,
    format_class_counts,
    has_column,
)
from cogloom.nodes.formats.gene_annotations import parse_gene_names, parse_probe_genes
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.genes.gene_table import list_contrasts, parse_gene_table
from cogloom.nodes.genes.names import (
    detect_majority_id_type,
    format_mapping_remedy,
    warn_about_dates,
)
from cogloom.nodes.io.gene_mapping import get_platform_remedy
from cogloom.nodes.io.sample_layout import find_sample_columns
from cogloom.nodes.tables.columns import (
    find_column,
    get_column_names,
    get_text_column,
)
from cogloom.nodes.tables.roles import (
    GENE_ROLES,
    P_ROLES,
    ColumnRole,
    find_role_columns,
    find_role_names,
)

EXPRESSION, RESULTS, PLATFORM = "expression data", "test results", "platform"
NAMES, CLASSES, OTHER = "gene names", "classes", "table"
RESULT_COLUMN_SETTINGS = ("gene_column", "change_column", "p_column", "contrast")
_USAGE_HINTS = {
    RESULTS: "Use it as the `genes` parameter of pathfindr.",
    PLATFORM: "Use it as a study's `platform` parameter.",
    NAMES: "Use it as a study's `gene_names` parameter.",
    CLASSES: "Use it as a study's `samples` parameter.",
    OTHER: "If it has a column of sample ids, use it as a study's `samples` parameter.",
}
_MAX_RESULT_COLUMNS, _MAX_RESULT_WIDTH = 4, 1000


@dataclass
class Inspection(Reporter):
    """The fields are the keys of `inspect --json`. Those that do not apply are None."""

    file: str
    format: str
    kind: str = OTHER
    rows: int = 0
    columns: int = 0
    samples: int | None = None
    genes: int | None = None
    gene_ids: str | None = None
    scale: str | None = None
    annotations: list[str] | None = None
    class_column: str | None = None
    classes: dict[str, int] | None = None
    candidates: dict[str, dict[str, int]] | None = None
    p_column: str | None = None
    change_column: str | None = None
    contrasts: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        self.notes.append(text)

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def add_notes(self, notes: Iterable[Sequence[str]]) -> None:
        for level, text in notes:
            (self.warn if level == "warning" else self.note)(text)

    @contextmanager
    def collect_errors(self) -> Iterator[None]:
        """Record in `needs` any error that would stop a study."""
        try:
            yield
        except CogloomError as error:
            self.needs += [text for text in map(str, error.problems) if text not in self.needs]

    def format_text(self) -> str:
        shape = f"{format_count(self.rows, 'row')} x {format_count(self.columns, 'column')}"
        classes = self.classes and f'{format_class_counts(self.classes)} in "{self.class_column}"'
        properties = {
            "samples": self.samples and f"{self.samples:,}",
            "genes": self.genes and f"{self.genes:,}, named by {self.gene_ids}",
            "scale": self.scale,
            "annotations": format_list(self.annotations or (), 20),
            "classes": classes,
            "p-values": self.p_column,
            "changes": self.change_column,
            "contrasts": format_list(self.contrasts or (), 20),
        }
        lines = [f"{self.file}: {self.kind} ({self.format}, {shape})"]
        lines += [f"  {name:<12} {value}" for name, value in properties.items() if value]
        candidates = (self.candidates or {}).items()
        for title, items in (
            ("Candidate class columns", [f"{k}: {format_class_counts(v)}" for k, v in candidates]),
            ("Notes", self.notes),
            ("Warnings", self.warnings),
            ("A study still needs", self.needs),
        ):
            lines += ["", f"{title}:", *(f"  - {item}" for item in items)] if items else []
        if self.kind == EXPRESSION and not self.needs:
            lines += ["", "It is ready for a study."]
        elif self.kind in _USAGE_HINTS:
            lines += ["", _USAGE_HINTS[self.kind]]
        return "\n".join(lines)


def create_inspection(table: FileTable, class_column: str = "class") -> Inspection:
    """Return the format, content type, shape and notes of `table`."""
    result = Inspection(table.file_name, table.file_format, _detect_content(table, class_column))
    result.rows, result.columns = table.file_shape
    result.add_notes(table.notes)
    return result


def _detect_content(table: FileTable, class_column: str) -> str:
    frame, width = table.frame, table.frame.shape[1]
    if table.annotations is not None:
        return EXPRESSION
    if table.file_format in ("GEO platform", "CLS"):
        return CLASSES if table.file_format == "CLS" else PLATFORM
    sample_count = len(find_sample_columns(frame, 0))
    names = get_column_names(frame) if width <= _MAX_RESULT_WIDTH else []
    has_p_values = bool(find_role_names(names, *P_ROLES))
    roles = (ColumnRole.LOG_FOLD_CHANGE, *[ColumnRole.STATISTIC] * (width == 2))
    has_changes = bool(names and find_role_columns(frame, *roles))
    # With both, further numeric columns do not make it a matrix.
    if has_p_values + has_changes > (sample_count > _MAX_RESULT_COLUMNS):
        return RESULTS
    gene_count = len(find_gene_columns(frame))
    if gene_count and (has_column(frame, class_column) or 2 * gene_count >= width > 1):
        return EXPRESSION
    id_type = detect_majority_id_type(get_text_column(frame, 0)) if width else None
    has_gene_rows = id_type not in (None, "Entrez") or 0 in find_role_columns(frame, *GENE_ROLES)
    if sample_count and (has_gene_rows or 2 * sample_count >= width):
        return EXPRESSION
    if id_type == "probe":
        return PLATFORM
    with suppress(InputError):
        if (has_gene_rows or width > 2) and parse_gene_names(frame.head(200), ""):
            return NAMES
    return OTHER


def describe_table(table: FileTable, result: Inspection, settings: Mapping[str, str]) -> None:
    """Add to `result` the genes, samples and classes of the arranged and mapped `table`."""
    frame, class_column = table.frame, settings.get("class_column", "class")
    with result.collect_errors():
        if result.kind == RESULTS:
            _describe_results(frame, result, settings)
        elif result.kind == PLATFORM:
            genes = parse_probe_genes(frame, table.file_name).values()
            total = format_count(len(genes), "probe")
            result.note(f"{total}, {sum(map(bool, genes)):,} with a gene.")
        elif result.kind != EXPRESSION:
            _describe_classes(table, range(frame.shape[1]), class_column, result)
            result.note(f"columns: {format_list(get_column_names(frame), 40)}")
        elif table.annotations is not None:
            _describe_samples(table, result, class_column)


def _describe_results(frame: pd.DataFrame, result: Inspection, settings: Mapping[str, str]) -> None:
    """Describe the first contrast, since a run treats each in the same way."""
    columns = {name: settings.get(name) for name in RESULT_COLUMN_SETTINGS}
    names = [contrast.name for contrast in list_contrasts(frame, **columns)]
    result.contrasts = names if any(names) else None
    table = parse_gene_table(frame, reporter=result, **columns | {"contrast": names[0]})
    result.p_column, result.change_column = table.p_column, table.change_column
    describe_genes(result, table.genes)


def _describe_samples(table: FileTable, result: Inspection, class_column: str) -> None:
    frame, gene_indices = table.frame, find_gene_columns(table.frame, table.annotations)
    result.samples, result.annotations = len(frame), list(table.annotations or ())
    _describe_classes(table, get_other_columns(frame, gene_indices), class_column, result)
    if not gene_indices:
        result.warnings = [text for text in result.warnings if text not in result.needs]
        return
    describe_genes(result, frame.columns[gene_indices].tolist(), get_platform_remedy(table))
    if len(frame) == 1:
        raise InputError("more samples.", "Set `data` to the directory with one file per sample.")
    if result.classes is None:
        option = "`class_column` to one of the columns above, or " if result.candidates else ""
        raise InputError("classes.", f"Set {option}`samples` to a sample sheet or a CLS file.")


def describe_genes(result: Inspection, names: Sequence[str], remedy: str | None = None) -> None:
    """Add the count and id type of `names` to `result`. A `remedy` implies that they are probes."""
    warn_about_dates(names, result)
    id_type = "probe" if remedy else detect_majority_id_type(names)
    result.genes, result.gene_ids = len(names), f"{id_type} ids" if id_type else "symbols"
    if id_type:
        condition = "" if id_type == "probe" else ", unless all files use these ids"
        result.needs.append(f"gene symbols{condition}. {remedy or format_mapping_remedy(id_type)}")


def _describe_classes(
    table: FileTable, column_indices: Sequence[int], class_column: str, result: Inspection
) -> None:
    if has_column(table.frame, class_column):
        with result.collect_errors():
            index = find_column(table.frame, class_column)
            result.class_column = get_column_names(table.frame)[index]
            result.classes = count_classes(get_text_column(table.frame, index))
    else:
        result.candidates = find_class_candidates(table.frame, column_indices)
