"""Loads the values that a node suggests for a setting, such as the columns of its input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from cogloom.engine.document.parameters import SettingRef, find_option_providers
from cogloom.engine.planning.outline import NodePath
from cogloom.engine.planning.plan import Output, Step
from cogloom.gui.execution.progress import ProgressView


@dataclass(frozen=True)
class OptionProvider:
    progress: ProgressView
    step: Step
    setting: str

    @classmethod
    def find(cls, progress: ProgressView, setting: SettingRef) -> Self | None:
        providers = find_option_providers(progress.analysis, setting)
        return next(
            (cls(progress, progress.select_step(step), name) for step, name in providers), None
        )

    def get_pending_nodes(self) -> list[NodePath]:
        """Return the runnable upstream nodes that must run before options are available."""
        progress, sources = self.progress, self.step.inputs.values()
        missing = (s for s in sources if isinstance(s, Output) and progress.get_value(s) is None)
        return [s.step.path for s in missing if s.step in progress.analysis.runnable_steps]

    def make_loader(self) -> Callable[[], Sequence[str]]:
        """Return a function that loads the step's inputs. Call it on a background thread."""
        sources = list(self.step.inputs.values())
        if any(self.progress.get_value(source) is None for source in sources):
            return tuple
        trace, labels = (
            self.progress.build_trace(sources),
            self.progress.get_labels(self.step.loops),
        )

        def load_options() -> Sequence[str]:
            from cogloom.gui.viewers.store import get_value_store

            options = trace.get_setting_options(self.step, self.setting, labels, get_value_store())
            return [str(option) for option in options]

        return load_options
