"""Detects data leakage: an evaluation on samples that an upstream step was fitted to.

For each wire, the analysis tracks which samples the value contains, which samples upstream steps
were fitted to, and whether the two have overlapped. Where the graph does not decide an overlap, a
step is added that compares the samples at run time.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from os.path import realpath
from pathlib import Path
from typing import Any

from cogloom.engine.errors import LeakageError, Problem
from cogloom.engine.node import Conditional, LeakageRemedy, Marker, Node, Role, SampleCheck, Stack
from cogloom.engine.planning.outline import find_upstream
from cogloom.engine.planning.plan import (
    Constant,
    Feedback,
    LoopItem,
    Output,
    Scope,
    Source,
    Step,
    Unknown,
)
from cogloom.engine.planning.sample_checks import PendingCheck, add_sample_checks, is_readable
from cogloom.engine.planning.sample_sets import Overlap, SampleSet, Selection
from cogloom.engine.port_types import PortType, get_item_type
from cogloom.engine.values import Value

_MAX_LISTED_STEPS = 20


@dataclass(frozen=True)
class _StepChain:
    """The steps from `fit` to a value. Only the last ones are kept, so extending takes O(1)."""

    fit: Step
    last_steps: tuple[Step, ...] = ()
    length: int = 0

    def extend(self, step: Step) -> _StepChain:
        if step is (self.last_steps[-1] if self.last_steps else self.fit):
            return self
        return _StepChain(self.fit, (*self.last_steps, step)[-_MAX_LISTED_STEPS:], self.length + 1)

    def format_ids(self) -> str:
        omitted = ["..."] if self.length > _MAX_LISTED_STEPS else []
        return " -> ".join([self.fit.path[-1], *omitted, *(s.path[-1] for s in self.last_steps)])


@dataclass(frozen=True)
class _Lineage:
    samples: frozenset[SampleSet] = frozenset()
    fits: Mapping[SampleSet, _StepChain] = field(default_factory=dict)
    """For each sample set used in an upstream fit, the steps from that fit to this value."""
    leak: _StepChain | None = None
    """The steps from a fit to this value, if the fit used samples that the value contains."""
    checks: frozenset[PendingCheck] = frozenset()
    """The comparisons that decide at run time whether there is such a fit."""

    def map_sample_sets(self, convert: Callable[[SampleSet], SampleSet]) -> _Lineage:
        fits = {convert(samples): chain for samples, chain in self.fits.items()}
        return replace(self, samples=frozenset(map(convert, self.samples)), fits=fits)


def _share_across_iterations(lineage: _Lineage, loops: Iterable[Step]) -> _Lineage:
    """Return the lineage of a constant that was derived in an unknown iteration of `loops`."""
    for loop in loops:
        for convert in (SampleSet.merge_iterations, SampleSet.forget_iteration):
            lineage = lineage.map_sample_sets(partial(convert, loop=loop))
    return lineage


def check_leakage(root: Scope, node_classes: Iterable[type[Node]]) -> Mapping[Step, Problem]:
    """Return a problem for each testing step that certainly leaks, and add the run-time checks."""
    check_class = next((c for c in node_classes if issubclass(c, SampleCheck)), None)
    tests = [step for step in root.iter_steps() if step.node_class.role is Role.TESTS]
    tracer = _LineageTracer(find_upstream(tests)[0], check_class)
    tracer.trace_scope(root)
    if check_class:
        add_sample_checks(root, tracer.checks, check_class)
    return tracer.problems


class _LineageTracer:
    def __init__(self, steps: set[Step], check_class: type[SampleCheck] | None) -> None:
        self.steps, self.check_class = steps, check_class
        self.outputs: dict[tuple[Step, str], _Lineage] = {}
        self.items: dict[Step, _Lineage] = {}
        self.feedback: dict[tuple[Step, str], _Lineage] = {}
        self.selections: dict[tuple[Selection, object], Selection] = {}
        self.problems: dict[Step, Problem] = {}
        self.checks: dict[Step, frozenset[PendingCheck]] = {}

    def get_lineage(self, source: Source) -> _Lineage:
        match source:
            case Output(step, port):
                return self.outputs.get((step, port), _Lineage())
            case LoopItem(loop):
                return self.items[loop]
            case Feedback(loop, name):
                return self.feedback[loop, name]
            case Constant(Path() as path):
                return _Lineage(frozenset([SampleSet(Path(realpath(path)).parts)]))
            case Unknown(port_type) if port_type is not Any and _may_hold_samples(port_type):
                return _Lineage(frozenset([SampleSet((id(source),))]))
        return _Lineage()

    def trace_scope(self, scope: Scope) -> None:
        for step in filter(self.steps.__contains__, scope.steps):
            if step.body:
                self.trace_loop(step, step.body)
            elif issubclass(step.node_class, Conditional):
                self.trace_switch(step)
            else:
                self.trace_leaf(step)

    def trace_switch(self, step: Step) -> None:
        case = _combine([], map(self.get_lineage, step.settings.values()), step.loops)
        for port in next(iter(step.branches.values()), {}):
            branches = (self.get_lineage(outputs[port]) for outputs in step.branches.values())
            self.outputs[step, port] = _combine([_merge_alternatives(branches)], [case], step.loops)

    def trace_loop(self, loop: Step, body: Scope) -> None:
        inputs = [self.get_lineage(source) for source in (loop.settings | loop.inputs).values()]
        self.items[loop] = item = _combine(inputs, [], loop.loops)
        item_fits, body_loops = _Lineage(fits=item.fits), (*loop.loops, loop)
        # Feedback reaches the next iteration's samples, so iterate to a fixed point.
        self.update_feedback(loop, loop.feedback)
        while True:
            self.trace_scope(body)
            for port, source in body.outputs.items():
                inner = _combine([self.get_lineage(source)], [item_fits], body_loops)
                self.outputs[loop, port] = inner.map_sample_sets(lambda s: s.merge_iterations(loop))
            if not self.update_feedback(loop, {n: Output(loop, n, Any) for n in loop.feedback}):
                break
        for name in loop.feedback:
            self.outputs[loop, name] = self.feedback[loop, name]

    def update_feedback(self, loop: Step, sources: Mapping[str, Source]) -> bool:
        """Merge `sources` into the loop's feedback lineages, and return whether any changed."""
        changed = False
        for name, source in sources.items():
            old = self.feedback.get((loop, name), _Lineage())
            fed_back = self.get_lineage(source).map_sample_sets(lambda s: s.forget_iteration(loop))
            self.feedback[loop, name] = new = _merge_alternatives([old, fed_back])
            changed |= old.samples != new.samples or old.fits.keys() != new.fits.keys()
            changed |= bool(old.leak) != bool(new.leak) or old.checks != new.checks
        return changed

    def trace_leaf(self, step: Step) -> None:
        node, loops = step.node_class, step.loops
        inputs = self.get_input_lineages(step)
        transformed = [inputs.pop(node.applies_to)] if node.applies_to in inputs else []
        fit_inputs = list(inputs.values())
        fits = dict.fromkeys(_iter_unfitted_samples(fit_inputs), _StepChain(step))
        fit = _Lineage(fits=fits if node.role is Role.LEARNS else {})
        fitted = _combine(fit_inputs, [fit], loops)
        applied = _combine(transformed, [*fit_inputs, fit], loops) if transformed else fitted
        if node.get_marked_settings(Marker.LEARNED):
            fitted = applied = _share_across_iterations(_Lineage(fits=fitted.fits), loops)

        if node.role is Role.TESTS:
            if applied.leak:
                self.problems.setdefault(step, _describe_leak(applied.leak.extend(step)))
            self.checks[step] = frozenset() if applied.leak else applied.checks
            # Any choice based on this score is a fit to the test samples.
            applied = replace(applied, fits={**fits, **applied.fits})
        ports = node.Outputs.get_ports()
        for name, port in ports.items():
            lineage = fitted if node.applies_to in ports and name != node.applies_to else applied
            chains = {key: chain.extend(step) for key, chain in lineage.fits.items()}
            self.outputs[step, name] = _Lineage(fits=chains)
            if node is Stack:
                self.outputs[step, name] = _drop_fitted_samples(lineage)
            elif _may_hold_samples(port.type):
                output = Output(step, name, port.type)
                samples = frozenset(self.derive_samples(s, output) for s in lineage.samples)
                leak = lineage.leak and lineage.leak.extend(step)
                self.outputs[step, name] = _Lineage(samples, chains, leak, lineage.checks)

    def get_input_lineages(self, step: Step) -> dict[str, _Lineage]:
        inputs = {name: self.get_lineage(s) for name, s in (step.settings | step.inputs).items()}
        for name in inputs.keys() & step.node_class.get_marked_settings(Marker.NO_SAMPLES):
            inputs[name] = replace(inputs[name], samples=frozenset())
        if not step.inputs and not any(lineage.samples for lineage in inputs.values()):
            # The step generates samples. Seeds derive from ids, so equal ids give equal samples.
            inputs[""] = _Lineage(frozenset([SampleSet((step.node_class, step.path[-1]))]))
        # A step in a branch depends on the switch's case.
        cases = {f"#{name}": _Lineage(fits=self.get_lineage(c).fits) for c, name in step.guards}
        return inputs | cases

    def derive_samples(self, samples: SampleSet, output: Output) -> SampleSet:
        """Return the part of the input set `samples` that `output` contains."""
        step, node = output.step, output.step.node_class
        is_narrowed = node.role is Role.PARTITIONS or node.selects_samples
        if node.role is Role.PARTITIONS:
            samples = replace(samples, partitions=samples.partitions | {(step, output.port)})
        elif node.role is Role.AGGREGATES:
            samples = replace(samples, aggregated_by=step)
        elif node.selects_samples and not step.inputs:
            samples = replace(samples, section=_describe_settings(step, include_paths=False))
        elif node.selects_samples:
            # With several inputs or a seed, equal settings can select different samples.
            is_unique = len(step.inputs) > 1 or node.stochastic
            key = output if is_unique else (node, _describe_settings(step), output.port)
            parent = samples.selection
            selection = self.selections.setdefault((parent, key), parent.create_subset())
            samples = replace(samples, selection=selection, selected_by=step)
        old_rank = self.rank_witness(samples.witness)
        new_rank = self.rank_witness(output)
        is_better = new_rank > old_rank or (is_narrowed and new_rank == old_rank > 0)
        return replace(samples, witness=output) if is_better else samples

    def rank_witness(self, output: Output | None) -> int:
        """Return 2 if `output` identifies its samples reliably, 1 if it may, and otherwise 0."""
        if not (output and self.check_class and (value_type := _get_value_type(output.type))):
            return 0
        return 1 + issubclass(value_type, self.check_class.identified_types)


def _describe_settings(step: Step, include_paths: bool = True) -> str:
    """Return a text that is equal for two steps only if their settings are."""
    types, values = step.node_class.get_setting_types(), {}
    for name, info in step.node_class.model_fields.items():
        if include_paths or types[name] is not Path:
            source = step.settings.get(name, Constant(info.default))
            values[name] = source.value if isinstance(source, Constant) else id(source)
    return repr(values)


def _combine(
    containers: list[_Lineage], dependencies: Iterable[_Lineage], loops: tuple[Step, ...]
) -> _Lineage:
    """Return the lineage of a value that has the samples of `containers` and depends on all."""
    leaks = [lineage.leak for lineage in containers if lineage.leak]
    checks = {check for lineage in containers for check in lineage.checks}
    fits: dict[SampleSet, _StepChain] = {}
    for lineage in [*containers, *dependencies]:
        for samples, chain in lineage.fits.items():
            if samples not in fits or chain.length > fits[samples].length:
                fits[samples] = chain
        # A lineage was checked against its own samples earlier, before loops merged partitions.
        others = [s for other in containers if other is not lineage for s in other.samples]
        for fitted, chain, tested in _iter_fitted_pairs(lineage, others):
            overlap, has_same_origin = fitted.compare(tested), fitted.has_origin_of(tested)
            left, right = (_get_witness(samples, loops) for samples in (fitted, tested))
            if overlap is Overlap.UNKNOWN and left and right and left != right:
                checks.add(PendingCheck(chain.fit, left, right, has_same_origin, loops))
            elif overlap is not Overlap.IMPOSSIBLE and has_same_origin:
                leaks.append(chain)
    all_samples = frozenset(samples for lineage in containers for samples in lineage.samples)
    leak = max(leaks, key=lambda chain: chain.length, default=None)
    return _Lineage(all_samples, fits, leak, frozenset(checks))


def _iter_unfitted_samples(lineages: list[_Lineage]) -> Iterable[SampleSet]:
    """Skip the sets that a leaking lineage's fits cover, so that a chain of fits stays small."""
    for lineage in lineages:
        for samples in lineage.samples:
            if not (lineage.leak and any(fitted.covers(samples) for fitted in lineage.fits)):
                yield samples


def _iter_fitted_pairs(
    lineage: _Lineage, others: list[SampleSet]
) -> Iterable[tuple[SampleSet, _StepChain, SampleSet]]:
    for other in others:
        yield from ((samples, chain, other) for samples, chain in lineage.fits.items())
        # Aggregates are samples among themselves, but are fitted values for any other sample.
        for samples in lineage.samples:
            if samples.aggregated_by and samples.aggregated_by is not other.aggregated_by:
                yield samples, _StepChain(samples.aggregated_by), other


def _drop_fitted_samples(lineage: _Lineage) -> _Lineage:
    """Pooled predictions were judged split by split, so they may meet other pooled results."""
    samples = frozenset(
        tested
        for tested in lineage.samples
        if all(fitted.compare(tested) is not Overlap.CERTAIN for fitted in lineage.fits)
    )
    return replace(lineage, samples=samples)


def _get_witness(samples: SampleSet, loops: tuple[Step, ...]) -> Output | None:
    return samples.witness if samples.witness and is_readable(samples.witness, loops) else None


def _merge_alternatives(lineages: Iterable[_Lineage]) -> _Lineage:
    """Return the lineage of a value that is exactly one of `lineages`, so they cannot interact."""
    options = list(lineages)
    return _Lineage(
        frozenset(samples for option in options for samples in option.samples),
        {samples: chain for option in options[::-1] for samples, chain in option.fits.items()},
        next((option.leak for option in options if option.leak), None),
        frozenset(check for option in options for check in option.checks),
    )


def _get_value_type(port_type: PortType) -> type[Value] | None:
    while (item_type := get_item_type(port_type)) is not port_type:
        port_type = item_type
    return port_type if isinstance(port_type, type) and issubclass(port_type, Value) else None


def _may_hold_samples(port_type: PortType) -> bool:
    value_type = _get_value_type(port_type)
    return value_type is None or value_type.holds_samples


def _describe_leak(chain: _StepChain) -> Problem:
    fit = chain.fit
    markers = (marker for info in fit.node_class.model_fields.values() for marker in info.metadata)
    remedies = [marker.text for marker in markers if isinstance(marker, LeakageRemedy)]
    return Problem(
        f"leakage: it tests samples that {fit.format_location()} has learned from, along "
        f"{chain.format_ids()}.",
        " ".join([f"Split first, and give {fit.path[-1]} only the training set.", *remedies]),
        (chain.last_steps or (fit,))[-1].format_location(),
        error_type=LeakageError.__name__,
        leak_paths=tuple(step.visible_path for step in (fit, *chain.last_steps)),
    )
