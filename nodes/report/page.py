"""Renders a report as one self-contained HTML page."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from cogloom.engine.execution.provenance import NodeMessage, Provenance
from cogloom.nodes.figures.style import WIDTH
from cogloom.nodes.figures.values import Figure
from cogloom.nodes.report.methods import describe_methods, format_settings
from cogloom.nodes.report.table_cells import format_columns
from cogloom.nodes.report.values import Part, Report, Section, Summary

_DIRECTORY = Path(__file__).parent
_TOPICS = {
    "AllSamples": "Scale",
    "ChooseClasses": "Classes",
    "GmtReader": "Gene sets",
    "LogScale": "Scale",
    "NetworkReader": "Network",
    "PathwayReader": "Pathways",
    "PathfindR": "Enrichment",
    "Simulator": "Data",
    "TableReader": "File",
} | {name: name for name in ("HiPathia", "MinePath", "PsSubpathway", "SPIA", "SubSPIA")}


@dataclass
class Chapter:
    """The page or one of its sections, with the notes and warnings that concern it."""

    label: str = ""
    anchor: str = ""
    summary: Summary | None = None
    parts: list[Part | Chapter] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def sections(self) -> list[Chapter]:
        return [part for part in self.parts if isinstance(part, Chapter)]


def write_page(report: Report, provenance: Provenance, title: str = "") -> bytes:
    style, script = ((_DIRECTORY / name).read_text("utf-8") for name in ("page.css", "page.js"))
    templates = Environment(
        loader=FileSystemLoader(_DIRECTORY),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "columns": format_columns,
        "data_uri": _make_data_uri,
        "digest": _compute_csp_hash,
    }
    templates.filters["kind"] = lambda part: type(part).__name__
    templates.tests["narrow"] = lambda figure: figure.width < 0.6 * WIDTH
    page = templates.get_template("page.html").render(
        title=title or provenance.title or provenance.name,
        page=_build_chapter(report.parts, provenance.messages, count(1)),
        provenance=provenance,
        methods=describe_methods(provenance),
        settings=format_settings(provenance),
        is_simulated=any(node.type == "Simulator" for node in provenance.nodes),
        next_figure=count(1).__next__,
        style=style,
        script=script,
    )
    return page.encode(errors="replace")


def _build_chapter(
    parts: Sequence[Part],
    messages: Sequence[NodeMessage],
    anchors: Iterator[int],
    outer_labels: Sequence[str] = (),
) -> Chapter:
    """Build the chapter of `parts`, assigning each of `messages` to its innermost section."""
    if len(parts) == 1 and isinstance(single := parts[0], Section):
        chapter = _build_chapter(single.parts, messages, anchors, [*outer_labels, single.label])
        chapter.label = " · ".join(filter(None, (single.label, chapter.label)))
        return chapter
    chapter, unassigned = Chapter(), list(messages)
    for part in parts:
        if isinstance(part, Section):
            labels = [*outer_labels, part.label]
            section_messages = [
                note for note in unassigned if list(note.item_labels[: len(labels)]) == labels
            ]
            unassigned = [note for note in unassigned if note not in section_messages]
            anchor, section = (
                f"section-{next(anchors)}",
                _build_chapter(part.parts, section_messages, anchors, labels),
            )
            name = part.label if not part.label.isdigit() else f"{part.column} {part.label}"
            section.label, section.anchor = " · ".join(filter(None, (name, section.label))), anchor
            chapter.parts.append(section)
        elif isinstance(part, Summary) and not chapter.summary:
            chapter.summary, chapter.warnings = part, list(part.warnings)
        else:
            chapter.parts.append(part)
    for note in unassigned:
        _add_message(chapter, note, outer_labels)
    return chapter


def _add_message(chapter: Chapter, message: NodeMessage, outer_labels: Sequence[str]) -> None:
    prefix = "".join(f"{item}: " for item in message.item_labels if item not in outer_labels)
    repeat_note = (
        f" (Similar in {message.repeat_count - 1:,} more iterations.)"
        if message.repeat_count > 1
        else ""
    )
    text = prefix + message.note.text + repeat_note
    if message.note.level == "warning":
        # Capitalise only a lowercase word: the text may start with an identifier.
        text = re.sub(r"^[a-z]{2,}(?=[ ,])", lambda word: word[0].capitalize(), text)
        chapter.warnings += [text] * (text not in chapter.warnings)
    else:
        topic = (
            _TOPICS.get(message.type)
            or re.sub("(?<=[a-z])(?=[A-Z])", " ", message.type).capitalize()
        )
        chapter.notes += [(topic, text)] * ((topic, text) not in chapter.notes)


def _make_data_uri(figure: Figure) -> Markup:
    """Embed the SVG as an image, which cannot run scripts. Percent-encoding beats base64 here."""
    svg = figure.get_bytes("svg").decode()
    compact = re.sub(r"\s+", " ", svg[svg.index("<svg") :])
    # Inside single quotes, and with & escaped, the URI needs no escaping for HTML.
    return Markup("data:image/svg+xml," + quote(compact, safe=' /=:;,()<>+"'))


def _compute_csp_hash(code: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
