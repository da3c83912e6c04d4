"""Finds the report and the warnings of an open workflow, for the results page."""

from collections.abc import Iterator, Sequence

from cogloom.engine.document.analysis import WorkflowAnalysis
from cogloom.engine.document.edits import iter_wires
from cogloom.engine.document.names import format_sentence
from cogloom.engine.planning.plan import Constant, Source, Step
from cogloom.engine.views import SectionedReport
from cogloom.gui.state.session import Session
from cogloom.gui.viewers.selection import ValueOrigin


def find_report(analysis: WorkflowAnalysis) -> tuple[Source, ValueOrigin] | None:
    """Return the source of the first report that the workflow writes."""
    for step in analysis.fingerprints:
        for name, port in step.node_class.Inputs.get_ports().items():
            is_report = isinstance(port.type, type) and issubclass(port.type, SectionedReport)
            if is_report and step.node_class.is_writer() and step in analysis.runnable_steps:
                return step.inputs[name], _find_origin(analysis, step)
    return None


def _find_origin(analysis: WorkflowAnalysis, writer: Step) -> ValueOrigin:
    """Return the wires into the outermost node around `writer` that reads no data by itself."""

    def is_data_source(step: Step) -> bool:
        return all(isinstance(source, Constant) for source in step.iter_direct_sources())

    paths = (writer.path[:depth] for depth in range(1, len(writer.path) + 1))
    path = next(p for p in paths if not any(map(is_data_source, analysis.steps_under[p])))
    wires = iter_wires(analysis.get_graph(path[:-1]))
    return ValueOrigin(path[:-1], [*dict.fromkeys(w for w, node, _ in wires if node == path[-1])])


def is_simulated(analysis: WorkflowAnalysis) -> bool:
    return any(step.node_class.__name__ == "Simulator" for step in analysis.fingerprints)


def iter_warnings(session: Session, labels: Sequence[str]) -> Iterator[str]:
    """Yield the nodes' warnings, limited to the iterations `labels` if their loops have those."""
    for step in session.analysis.fingerprints:
        record = session.progress.get_record(step)
        prefix = tuple(labels[: len(step.loops)])
        summary = record.get_summary(prefix if prefix in record.summaries else ())
        yield from (format_sentence(note.text) for note in summary.notes if note.level == "warning")
