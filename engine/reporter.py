"""Lets a function report notes, warnings and progress, in a workflow or in a notebook."""

import logging
from typing import Literal, NamedTuple

from cogloom.engine.node import MethodsSentence

_logger = logging.getLogger("cogloom")


class Note(NamedTuple):
    level: Literal["note", "warning"]
    text: str


class Reporter:
    """Sends messages to the `cogloom` logger. In a workflow, the node's Context replaces it."""

    def note(self, text: str) -> None:
        """Report the informational message `text`."""
        _logger.info(text)

    def warn(self, text: str) -> None:
        """Report the warning `text`."""
        _logger.warning(text)

    def describe_method(self, sentence: MethodsSentence) -> None:
        """Add `sentence` to the methods paragraph, for a choice that depends on the data."""
        _logger.info(sentence.text)

    def progress(self, fraction: float) -> None:
        """Report the completed `fraction`, from 0 to 1.

        Call it at least once per second in long computations: it is the cancellation point.
        """


LOG_REPORTER = Reporter()
