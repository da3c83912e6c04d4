"""User-facing errors. Each problem states a location, a cause and a remedy."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self


@dataclass(frozen=True)
class Problem:
    """One cause of an error. `location` is a node path, a file name or a parameter."""

    cause: str
    remedy: str = ""
    location: str = ""
    setting: str = field(default="", compare=False)
    """The invalid setting, input or parameter, so that a form can highlight it."""
    error_type: str = field(default="", compare=False)
    """The name of the error class that reported it, which survives merging of problems."""
    leak_paths: tuple[tuple[str, ...], ...] = field(default=(), compare=False, repr=False)
    """For leakage, the paths of the nodes from the fit to the test."""

    def __str__(self) -> str:
        text = f"{self.cause} {self.remedy}".strip()
        return f"{self.location}: {text}" if self.location else text


class CogloomError(Exception):
    """Base class of errors that the user can correct. They are printed without a traceback.

    Attributes
    ----------
    problems : tuple of Problem
        The distinct problems, each with `location`, `cause` and `remedy`.
    """

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__("\n".join(map(str, self.problems)))

    @classmethod
    def from_problems(cls, problems: Iterable[Problem]) -> Self:
        """Create an error of this class from existing problems, whatever its constructor takes."""
        error = cls.__new__(cls)
        CogloomError.__init__(error, problems)
        return error


class InputError(CogloomError):
    """An input file or a setting is invalid.

    Parameters
    ----------
    cause : str
        What is wrong, naming the setting or file and its value.
    remedy : str, optional
        How to correct it.
    location : str, optional
        Omit it in a node: the engine adds the node's path.
    """

    def __init__(self, cause: str, remedy: str = "", location: str = "") -> None:
        super().__init__([Problem(cause, remedy, location, error_type=type(self).__name__)])


class NewerReleaseError(InputError):
    """A file requires a newer release of Cogloom or of a plug-in."""


class AccessDeniedError(InputError):
    """A workflow names a path that it has no permission to read."""


class OutputConflictError(InputError):
    """Writing the results would overwrite files that the previous run did not write."""


class DownloadError(InputError):
    """Reference data could not be downloaded."""


class InvalidWorkflowError(CogloomError):
    """A workflow or its parameters failed validation. Nothing was run."""


class LeakageError(InvalidWorkflowError):
    """A workflow evaluates on samples that an upstream node was fitted to."""


class UntrustedScriptError(CogloomError):
    """A workflow contains a script that the user has not trusted."""


class RunFailedError(CogloomError):
    """One or more tasks failed during a run."""


def create_validation_error(problems: Sequence[Problem]) -> CogloomError:
    """Return the most specific error for a workflow's problems.

    A newer release or denied access takes precedence, since it can cause the other problems.
    """
    names = {problem.error_type for problem in problems}
    for error_class in (NewerReleaseError, AccessDeniedError, LeakageError):
        if error_class.__name__ in names:
            return error_class.from_problems(problems)
    return InvalidWorkflowError(problems)
