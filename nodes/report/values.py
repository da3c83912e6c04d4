"""The `Report` port type: a list of parts. A loop makes one section per iteration."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field
from typing import Literal, Self

from cogloom.engine.values import Stackable, Value
from cogloom.engine.views import ReportSection, SummaryView, TableView, TextView, View
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.figures.values import Figure
from cogloom.nodes.tables.values import Table

Tone = Literal["positive", "inconclusive", "negative"]


class Summary(Value):
    """The conclusion of an analysis, with its key statistics and warnings."""

    verdict: str
    tone: Tone
    paragraphs: Sequence[str]
    statistics: Sequence[Sequence[str]] = ()
    """Pairs of a formatted value and its label."""
    warnings: Sequence[str] = ()


class TextBlock(Value):
    heading: str
    text: str


class TableBlock(Value):
    """A table. HTML shows `max_rows` rows of the columns in `headings`; a workbook has all."""

    title: str
    text: str
    table: Table
    headings: Mapping[str, str] = field(default_factory=dict)
    """Maps column names to display headings. If empty, all columns are shown."""
    max_rows: int = 200
    data: Dataset | None = None
    """The samples of the editor's heat map of a row's genes."""


class Section(Value):
    column: str
    label: str
    parts: Sequence[Part]


Part = Summary | TextBlock | TableBlock | Figure | Section


class Report(Stackable):
    """Text, figures and tables, in order."""

    parts: Sequence[Part]

    @classmethod
    def stack(cls, parts: Sequence[Self], labels: Sequence[int | str], column: str) -> Self:
        if list(labels) == [""]:
            return parts[0]
        pairs = zip(labels, parts, strict=True)
        return cls([Section(column, str(label), report.parts) for label, report in pairs])

    def views(self) -> Iterator[View]:
        for sections, part in iter_leaves(self.parts):
            yield _make_view(part, "".join(f"{section.label}: " for section in sections))

    def get_sections(self) -> list[ReportSection]:
        parts_by_labels: dict[tuple[str, ...], list[Part]] = {}
        for sections, part in iter_leaves(self.parts):
            labels = tuple(section.label for section in sections)
            parts_by_labels.setdefault(labels, []).append(part)
        return [_make_section(labels, parts) for labels, parts in parts_by_labels.items()]


def _make_view(part: Part, prefix: str = "") -> View:
    if isinstance(part, Summary):
        text = "\n\n".join([part.verdict, *part.paragraphs, *part.warnings])
        return TextView(f"{prefix}Summary", text)
    if isinstance(part, TextBlock):
        return TextView(prefix + (part.heading or "Text"), part.text)
    if isinstance(part, TableBlock):
        return TableView(prefix + part.title, part.table.frame)
    assert isinstance(part, Figure)
    return part.make_view(prefix + part.title)


def _make_section(labels: Sequence[str], parts: Sequence[Part]) -> ReportSection:
    from cogloom.nodes.report.ranking import make_ranking

    summary = next((part for part in parts if isinstance(part, Summary)), None)
    suffix = " (not findings)" if summary and summary.tone == "negative" else ""
    rankings = (
        make_ranking(part.title + suffix, part.table.frame, part.headings, part.data)
        for part in parts
        if isinstance(part, TableBlock)
    )
    return ReportSection(
        labels,
        SummaryView(**summary.pack()) if summary else None,
        next(filter(None, rankings), None),
        [_make_view(part) for part in parts if part is not summary],
    )


def iter_leaves(
    parts: Sequence[Part], outer_sections: tuple[Section, ...] = ()
) -> Iterator[tuple[tuple[Section, ...], Part]]:
    """Yield each non-section part with its enclosing sections."""
    for part in parts:
        if isinstance(part, Section):
            yield from iter_leaves(part.parts, (*outer_sections, part))
        else:
            yield outer_sections, part


def get_parts(report: Report | None) -> Sequence[Part]:
    return report.parts if report else ()
