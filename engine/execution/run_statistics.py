"""An observer that counts the tasks of a run and collects their notes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import itemgetter

from cogloom.engine.execution.events import Event, Labels, TaskFinished
from cogloom.engine.execution.message_groups import MessageGroups, get_item_labels
from cogloom.engine.execution.provenance import NodeMessage
from cogloom.engine.node import MethodsSentence
from cogloom.engine.planning.plan import Step
from cogloom.engine.reporter import Note
from cogloom.engine.utils.formatting import format_count


class RunStatistics:
    def __init__(self) -> None:
        self.executed_steps: set[Step] = set()
        self._task_counts = defaultdict[str, dict[str, int]](lambda: {"computed": 0, "cached": 0})
        self._notes: MessageGroups[Note] = MessageGroups()
        self._sentences = defaultdict[Step, dict[tuple[int, str], MethodsSentence]](dict)

    def __call__(self, event: Event) -> None:
        if not isinstance(event, TaskFinished) or event.result is None:
            return
        self.executed_steps.add(event.step)
        outcome = "cached" if event.seconds is None else "computed"
        self._task_counts[event.step.node_class.__name__][outcome] += 1
        for index, note in enumerate(event.result.notes):
            # Inside counting loops, only warnings are reported.
            if note.level == "warning" or None not in get_item_labels(event.step, event.labels):
                self._notes.add_message(event.step, event.labels, note, index)
        for index, sentence in enumerate(event.result.sentences):
            self._sentences[event.step][index, sentence.text] = sentence

    def get_sentences(self, step: Step) -> list[MethodsSentence]:
        """Return the sentences of all of a step's tasks, independent of completion order."""
        return [sentence for _, sentence in sorted(self._sentences[step].items())]

    def get_task_counts(self) -> dict[str, dict[str, int]]:
        return dict(sorted(self._task_counts.items()))

    def iter_notes(self) -> Iterator[Note]:
        for step, labels, note, n in self._notes:
            suffix = f" (Similar in {format_count(n - 1, 'more iteration')}.)" if n > 1 else ""
            yield Note(note.level, f"{step.format_location(labels)}: {note.text}{suffix}")

    def get_messages(
        self, steps: Sequence[Step], caller: Step, labels: Labels
    ) -> list[NodeMessage]:
        """Return the notes of `steps`, in that order, for the caller's iteration `labels`."""
        step_indices = {step: index for index, step in enumerate(steps)}
        caller_items = dict(zip(caller.loops, get_item_labels(caller, labels), strict=True))
        entries = []
        for step, step_labels, note, count in self._notes:
            items = dict(zip(step.loops, get_item_labels(step, step_labels), strict=True))
            is_in_scope = all(caller_items.get(loop, item) == item for loop, item in items.items())
            if is_in_scope and step in step_indices:
                names = [str(item) for item in items.values() if item not in (None, "")]
                location = step.format_location(step_labels)
                message = NodeMessage(location, step.node_class.__name__, names, note, count)
                entries.append((names, step_indices[step], message))
        return [message for *_, message in sorted(entries, key=itemgetter(0, 1))]
