"""Derives node statuses and wire values from step records, for the selected loop iterations."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod

from cogloom.engine.document.analysis import WorkflowAnalysis
from cogloom.engine.document.leaks import describe_problem, iter_leaks
from cogloom.engine.document.names import capitalize_first, format_label
from cogloom.engine.errors import Problem
from cogloom.engine.execution.events import (
    FeedbackIterationStarted,
    Labels,
    LoopFinished,
    LoopStarted,
)
from cogloom.engine.execution.trace import RunTrace
from cogloom.engine.node import matches_case
from cogloom.engine.planning.outline import NodePath
from cogloom.engine.planning.plan import Constant, Feedback, LoopItem, Output, Source, Step
from cogloom.engine.reporter import Note
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.gui.execution.client import WorkerClient
from cogloom.gui.execution.protocol import LoopIterations
from cogloom.gui.execution.records import StepRecord, TaskSummary
from cogloom.gui.execution.status import NodeState, NodeStatus

ALL_SAMPLES = "all samples"
"""The pseudo iteration label of a Study's refit on all samples."""


@dataclass(frozen=True)
class ProgressView:
    analysis: WorkflowAnalysis
    client: WorkerClient
    selected_iterations: Mapping[NodePath, int | str]
    """The iteration label to display, by loop path."""

    def get_record(self, step: Step) -> StepRecord:
        return self.client.get_record(self.analysis.fingerprints[step])

    def get_iterations(self, loop: Step) -> LoopIterations | None:
        """Return the iterations to choose from. A Study's start with `ALL_SAMPLES`."""
        loop = self.select_step(loop)
        iterations = self.get_record(loop).loops.get(self.get_labels(loop.loops))
        if loop.path not in self.analysis.refit_index.study_paths:
            return iterations
        splits = iterations or LoopIterations(0, [], [])
        return LoopIterations(
            splits.count + 1, [ALL_SAMPLES, *splits.labels], [None, *splits.items]
        )

    def get_labels(self, loops: Sequence[Step]) -> Labels:
        """Return the selected label of each loop, or "" for a loop that has not started."""
        labels: Labels = ()
        task_labels: Labels = ()
        for loop in loops:
            if self._is_refit_selected(loop.path):
                labels += (ALL_SAMPLES,)
                continue
            iterations = self.get_record(self.select_step(loop)).loops.get(task_labels)
            available = iterations.labels if iterations else []
            label = self.selected_iterations.get(loop.path, "")
            label = label if label in available else next(iter(available), "")
            labels, task_labels = (*labels, label), (*task_labels, label)
        return labels

    def select_step(self, step: Step) -> Step:
        """Return the refit counterpart of `step` if its Study shows all samples, else `step`."""
        study_path, refit = self.analysis.refit_index.steps.get(step, ((), step))
        return refit if self._is_refit_selected(study_path) else step

    def select_source(self, source: Source) -> Source:
        """Like `select_step`, for the source of a wire."""
        if isinstance(source, Constant):
            return source
        study_path, refit = self.analysis.refit_index.sources.get(source, ((), source))
        return refit if self._is_refit_selected(study_path) else source

    def _is_refit_selected(self, path: NodePath) -> bool:
        is_study = path in self.analysis.refit_index.study_paths
        return is_study and self.selected_iterations.get(path, ALL_SAMPLES) == ALL_SAMPLES

    def get_source_labels(self, source: Source) -> Labels:
        source = self.select_source(source)
        if isinstance(source, LoopItem | Feedback):
            return self.get_labels((*source.loop.loops, source.loop))
        return self.get_labels(source.step.loops) if isinstance(source, Output) else ()

    def build_trace(self, sources: Sequence[Source]) -> RunTrace:
        """Return a trace that contains the available values of `sources`."""
        trace = RunTrace()
        for source in sources:
            labels = self.get_source_labels(source)
            match source:
                case Output(step):
                    outputs = self.get_record(step).get_summary(labels).outputs
                    trace(LoopFinished(step, labels, outputs))
                case LoopItem(loop) if iterations := self.get_record(loop).loops.get(labels[:-1]):
                    trace(LoopStarted(loop, labels[:-1], iterations.labels, iterations.items))
                case Feedback(loop) if feedback := self.get_record(loop).feedback.get(labels):
                    trace(FeedbackIterationStarted(loop, labels, feedback))
        return trace

    def get_value(self, source: Source) -> object:
        """Return an argument for `ValueStore.load_item`, or None if it has not been computed."""
        source = self.select_source(source)
        try:
            return self.build_trace([source]).get_value(source, self.get_source_labels(source))
        except LookupError:
            return None

    def iter_failures(self, path: NodePath) -> Iterator[tuple[Step, Labels, Problem]]:
        summaries = self._get_summaries(path).items()
        return ((step, *summary.failure) for step, summary in summaries if summary.failure)

    def get_notes(self, path: NodePath) -> list[Note]:
        summaries = self._get_summaries(path).values()
        return list(dict.fromkeys(note for summary in summaries for note in summary.notes))

    def get_status(self, path: NodePath) -> NodeStatus:
        return self._get_configuration_status(path) or self._get_execution_status(path)

    def _get_summaries(self, path: NodePath) -> dict[Step, TaskSummary]:
        loops, steps = self._select_loops(path), self.analysis.steps_under[path]
        labels = self.get_labels(loops)
        if self.analysis.get_node_info(path[:-1]).refit:
            steps = [s for s in map(self.select_step, steps) if s.loops[: len(loops)] == loops]
        return {step: self.get_record(step).get_summary(labels) for step in steps}

    def _select_loops(self, path: NodePath) -> tuple[Step, ...]:
        """Return the loops around the displayed tasks of the node at `path`."""
        loops = self.analysis.get_enclosing_loops(path[:-1])
        return tuple(self.select_step(s) for s in loops if not self._is_refit_selected(s.path))

    def _get_configuration_status(self, path: NodePath) -> NodeStatus | None:
        analysis, problems = self.analysis, self.analysis.problems_under[path]
        for leak in iter_leaks(analysis):
            if leak.leak_paths[0][: len(path)] == path:
                message = describe_problem(analysis, leak).cause
                return NodeStatus(NodeState.FAILED, "Causes leakage", error_message=message)
        for problem_path, problem in problems:
            if problem.leak_paths:
                return NodeStatus(NodeState.FAILED, "Affected by leakage")
            if problem.setting not in analysis.get_missing_inputs(problem_path):
                message = capitalize_first(problem.cause)
                return NodeStatus(NodeState.FAILED, "Invalid", error_message=message)
        specs = (analysis.get_spec(path[: depth + 1]) for depth in range(len(path)))
        if not analysis.steps_under[path] and any(spec.get("bypass") for spec in specs):
            return NodeStatus(NodeState.BYPASSED)
        if missing := analysis.get_missing_inputs(path) or analysis.get_missing_parameters(path):
            names = format_label(format_list(missing)).lower()
            return NodeStatus(NodeState.UNCONFIGURED, f"Needs {names}")
        if problems or not analysis.steps_under[path]:
            return NodeStatus(NodeState.UNCONFIGURED, "Incomplete body" if problems else "Empty")
        return None

    def _get_execution_status(self, path: NodePath) -> NodeStatus:
        summaries, job = self._get_summaries(path), self.client.job
        labels = self.get_labels(self._select_loops(path))
        warning_count = sum(note.level == "warning" for note in self.get_notes(path))
        for _, _, problem in self.iter_failures(path):
            message = capitalize_first(problem.cause)
            return NodeStatus(NodeState.FAILED, error_message=message, warning_count=warning_count)
        if not self.analysis.runnable_steps.issuperset(summaries):
            return NodeStatus(NodeState.WAITING)
        # Only one branch of an inner switch runs, so guarded inner steps need not finish.
        direct_steps = [step for step in summaries if len(step.loops) == len(labels)]
        guard_count = min(len(step.guards) for step in direct_steps)
        required_steps = [step for step in direct_steps if len(step.guards) == guard_count]
        if all(summaries[step].outputs is not None for step in required_steps):
            text = self._format_done_text(path)
            return NodeStatus(NodeState.DONE, text, warning_count=warning_count)
        if guard_count and self._is_in_inactive_branch(path):
            return NodeStatus(NodeState.WAITING, "Branch not taken")
        fingerprint = self.analysis.fingerprints[required_steps[0]]
        if not (job and self.client.is_running and fingerprint in job.records):
            return NodeStatus(NodeState.READY)
        records = {step: self.get_record(step) for step in summaries if not step.body}
        fraction = round(self._estimate_fraction_done(records, labels), 2)
        running = [record for record in records.values() if record.get_running_fractions(labels)]
        if not (running or fraction):
            return NodeStatus(NodeState.QUEUED)
        text = "Downloading" if any(record.is_downloading for record in running) else "Running"
        text += f" {fraction:.0%}" if fraction else ""
        return NodeStatus(NodeState.RUNNING, text, fraction)

    def _format_done_text(self, path: NodePath) -> str:
        step = self.analysis.get_step(path)
        is_loop = step and step.body and not self.analysis.get_template_class(path)
        iterations = self.get_iterations(step) if step and is_loop else None
        return f"Done, {format_count(iterations.count, 'iteration')}" if iterations else ""

    def _is_in_inactive_branch(self, path: NodePath) -> bool:
        for depth in range(1, len(path)):
            step = self.analysis.get_step(path[:depth])
            if step and self.analysis.is_switch(path[:depth]) and "case" in step.settings:
                case = self.get_value(step.settings["case"])
                if case is not None and not matches_case(case, path[depth]):
                    return True
        return False

    def _estimate_fraction_done(self, records: Mapping[Step, StepRecord], labels: Labels) -> float:
        done_count, step_counts = 0.0, Counter[tuple[Step, ...]]()
        for step, record in records.items():
            done_count += record.get_summary(labels).finished_count
            done_count += sum(record.get_running_fractions(labels))
            if record.summaries or not step.guards or len(records) == 1:
                step_counts[step.loops[len(labels) :]] += 1
        expected_count = sum(
            step_count * prod(map(self._estimate_iteration_count, inner_loops))
            for inner_loops, step_count in step_counts.items()
        )
        return min(done_count / expected_count, 0.99) if expected_count else 0

    def _estimate_iteration_count(self, loop: Step) -> float:
        if iterations := next(iter(self.get_record(loop).loops.values()), None):
            return iterations.count
        count = loop.settings.get("count")
        return float(count.value) if isinstance(count, Constant) else 1
