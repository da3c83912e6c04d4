"""Hashes each step by everything that determines its results, except file contents.

The editor keys run results by fingerprint, so an edit invalidates exactly the dependent steps,
and undoing it restores their results.
"""

from cogloom.engine.planning.plan import Constant, Feedback, LoopItem, Output, Plan, Source, Step
from cogloom.engine.utils.hashing import compute_sha256


def compute_fingerprints(plan: Plan) -> dict[Step, str]:
    fingerprints: dict[Step, str] = {}

    def identify_step(step: Step) -> object:
        # A feedback loop refers to body steps that have no fingerprint yet.
        return fingerprints.get(step, step.path)

    def describe_source(source: Source) -> object:
        match source:
            case Constant(value):
                return value
            case Output(step, port):
                body_output = step.body.outputs.get(port) if step.body else None
                return identify_step(step), port, body_output and describe_source(body_output)
            case LoopItem(loop, _, field_name):
                return "item", identify_step(loop), field_name
            case Feedback(loop, name):
                return "feedback", identify_step(loop), name
        return ()

    def describe_step(step: Step) -> object:
        names = [*step.settings, *step.inputs, *step.feedback]
        sources = [describe_source(source) for source in step.iter_direct_sources()]
        innermost_loop = [identify_step(loop) for loop in step.loops[-1:]]
        return step.path, step.node_class.get_type_tag(), names, sources, innermost_loop

    for step in plan.root.iter_steps():
        parts = [plan.source.workflow.seed, describe_step(step)]
        if step.body and step.feedback:
            parts += map(describe_step, step.body.iter_steps())
            parts += map(describe_source, step.body.outputs.values())
        fingerprints[step] = compute_sha256(ascii(parts).encode())[:16]
    return fingerprints
