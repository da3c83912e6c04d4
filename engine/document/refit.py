"""Pairs the two expansions of a Study's body: the one in the split loop, and the refit."""

from collections.abc import Iterable, Mapping

from cogloom.engine.planning.outline import NodePath, OutlineEntry
from cogloom.engine.planning.plan import Constant, Source, Step


class RefitIndex:
    """Maps steps and sources of the split loop to the Study's path and their counterparts."""

    def __init__(self, entries: Mapping[NodePath, OutlineEntry], steps: Iterable[Step]) -> None:
        self.study_paths = {p for p, e in entries.items() if e.refit and not entries[p[:-1]].refit}
        self.steps: dict[Step, tuple[NodePath, Step]] = {}
        self.sources: dict[Source, tuple[NodePath, Source]] = {}
        steps = [step for step in steps if step.path == step.visible_path]
        for study_path in self.study_paths:
            body_steps = [s for s in steps if s.path[:-1][: len(study_path)] == study_path]
            in_splits = {s: any(loop.path == study_path for loop in s.loops) for s in body_steps}
            split_steps = (step for step in body_steps if in_splits[step])
            refit_steps = ((study_path, step) for step in body_steps if not in_splits[step])
            self.steps.update(zip(split_steps, refit_steps, strict=False))
            for path, entry in entries.items():
                if entry.refit and path[: len(study_path)] == study_path:
                    self._pair_sources(study_path, entry.variables, entry.refit.variables)
                    self._pair_sources(study_path, entry.outputs or {}, entry.refit.outputs or {})

    def _pair_sources(
        self, study_path: NodePath, split: Mapping[str, Source], refit: Mapping[str, Source]
    ) -> None:
        for name in split.keys() & refit.keys():
            if not isinstance(split[name], Constant):
                self.sources[split[name]] = study_path, refit[name]
