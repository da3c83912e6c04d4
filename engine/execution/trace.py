"""An observer that records a run's outputs, to look up the value on any wire in any iteration."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from cogloom.engine.errors import CogloomError
from cogloom.engine.execution import events
from cogloom.engine.execution.events import Labels
from cogloom.engine.planning.plan import Constant, Feedback, LoopItem, Output, Source, Step
from cogloom.engine.storage.value_store import ValueStore


class RunTrace:
    def __init__(self) -> None:
        self.loops: dict[tuple[Step, Labels], events.LoopStarted] = {}
        self._outputs: dict[tuple[Step, Labels], Mapping[str, Any]] = {}
        self._feedback: dict[tuple[Step, Labels], Mapping[str, Any]] = {}

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                self.loops, self._outputs, self._feedback = {}, {}, {}
            case events.LoopStarted(step, labels):
                self.loops[step, labels] = event
            case events.FeedbackIterationStarted(step, labels, feedback):
                self._feedback[step, labels] = feedback
            case events.LoopFinished(step, labels, outputs) if outputs is not None:
                self._outputs[step, labels] = outputs
            case events.TaskFinished(step, labels, result) if result is not None:
                self._outputs[step, labels] = result.outputs

    def get_value(self, source: Source, labels: Labels) -> Any:
        """Return the item for `ValueStore.load_item`, or raise `LookupError` if there is none."""
        match source:
            case Constant(value):
                return value
            case Output(step, port):
                return self._outputs[step, labels[: len(step.loops)]][port]
            case Feedback(loop, name):
                return self._feedback[loop, labels[: len(loop.loops) + 1]][name]
            case LoopItem(loop, _, field_name):
                event = self.loops[loop, labels[: len(loop.loops)]]
                if (label := labels[len(loop.loops)]) in event.item_labels:
                    item = event.items[event.item_labels.index(label)]
                    return item if field_name is None else item[field_name]
        raise LookupError(source)

    def get_setting_options(
        self, step: Step, setting: str, labels: Labels, store: ValueStore
    ) -> Sequence[str]:
        """Return the node's options for `setting`, or none if an input is not available."""
        ports = step.node_class.Inputs.get_ports()
        if any(port.required and name not in step.inputs for name, port in ports.items()):
            return []
        constants = {name: s.value for name, s in step.settings.items() if isinstance(s, Constant)}
        try:
            inputs = {n: store.load_item(self.get_value(s, labels)) for n, s in step.inputs.items()}
            # Validation is skipped, since required settings may not have a value yet.
            node = step.node_class.model_construct(**constants)
            return node.options(setting, node.Inputs(**inputs))
        except LookupError, CogloomError, ValidationError:
            return []
