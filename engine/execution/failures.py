"""Collects the errors of a run, merging those that repeat across loop iterations."""

import os
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pydantic import ValidationError

from cogloom.engine.errors import CogloomError, Problem
from cogloom.engine.execution.events import Labels
from cogloom.engine.execution.message_groups import MessageGroups
from cogloom.engine.planning.plan import Step
from cogloom.engine.planning.validation import convert_validation_error
from cogloom.engine.storage.disk_cache import MissingValueError
from cogloom.engine.utils.formatting import format_count


class FailureCollector:
    def __init__(self) -> None:
        self.missing_digests: set[str] = set()
        self._groups: MessageGroups[Problem] = MessageGroups()

    def add_error(self, step: Step, labels: Labels, error: BaseException) -> list[Problem]:
        if isinstance(error, MissingValueError):
            self.missing_digests.add(error.digest)
            return []
        problems = convert_exception(error)
        self.add_problems(step, labels, problems)
        return problems

    def add_problems(self, step: Step, labels: Labels, problems: Iterable[Problem]) -> None:
        for index, problem in enumerate(problems):
            self._groups.add_message(step, labels, problem, index)

    def iter_problems(self) -> Iterator[Problem]:
        for step, labels, problem, count in self._groups:
            suffix = f" (and {format_count(count - 1, 'more iteration')})" if count > 1 else ""
            yield replace(problem, location=step.format_location(labels) + suffix)


def convert_exception(error: BaseException) -> list[Problem]:
    if isinstance(error, CogloomError):
        return list(error.problems)
    if isinstance(error, ValidationError):
        return [problem for _, problem in convert_validation_error(error)]
    if isinstance(error, MemoryError):
        return [Problem("ran out of memory.", "Run again with fewer --workers.")]
    if isinstance(error, OSError):
        return [Problem(f"{error}.", "Check the path, your permissions and the free disk space.")]
    cause = f"failed unexpectedly ({type(error).__name__}: {error})."
    if os.environ.get("COGLOOM_DEBUG"):
        return [Problem(cause, "\n" + "".join(traceback.format_exception(error)))]
    return [Problem(cause, "This is a bug in the node. Set COGLOOM_DEBUG=1 for a traceback.")]
