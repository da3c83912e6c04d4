"""Displays a run's progress: a bar on a terminal, or lines at growing intervals in a log."""

import time
from contextlib import ExitStack
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

from cogloom.engine.console.terminal import print_message
from cogloom.engine.execution.events import Event, TaskProgress
from cogloom.engine.execution.progress_estimator import ProgressEstimator
from cogloom.engine.utils.formatting import format_duration

_BAR_INTERVAL_SECONDS = 0.2
_MIN_LOG_INTERVAL_SECONDS, _MAX_LOG_INTERVAL_SECONDS = 2.0, 60.0


class ProgressDisplay(ExitStack):
    def __init__(self, estimator: ProgressEstimator, silent: bool = False) -> None:
        super().__init__()
        self._estimator = estimator
        console = Console(stderr=True)
        columns = SpinnerColumn(), BarColumn(30), TextColumn("{task.description}")
        self._bar = Progress(*columns, console=console, transient=True, refresh_per_second=5)
        self._bar_id = self._bar.add_task("starting", total=None)
        self._is_silent = silent
        self._is_interactive = console.is_interactive and not silent
        self._start_time = time.monotonic()
        self._next_update_seconds = 0.0 if self._is_interactive else _MIN_LOG_INTERVAL_SECONDS

    def __enter__(self) -> Self:
        if self._is_interactive:
            self.enter_context(self._bar)
        return self

    def __call__(self, event: Event) -> None:
        if self._is_silent:
            return
        self._estimator(event)
        download = event if isinstance(event, TaskProgress) and event.is_download else None
        if download and download.message:
            print_message(download.message)
        elapsed = time.monotonic() - self._start_time
        if elapsed < self._next_update_seconds:
            return
        estimate = self._estimator.estimate_progress()
        text = f"{estimate.finished_task_count:,} of {estimate.expected_task_count:,} tasks"
        if (remaining := estimate.remaining_seconds) is not None:
            text += f", about {format_duration(max(remaining, 1))} left"
        if download:
            location = download.step.format_location(download.labels)
            text = f"{location}: downloading, {download.fraction:.0%}"
        if self._is_interactive:
            total = None if remaining is None else elapsed + remaining
            self._bar.update(self._bar_id, description=text, completed=elapsed, total=total)
            self._next_update_seconds = elapsed + _BAR_INTERVAL_SECONDS
        elif remaining is not None or download:
            print_message(text)
            self._next_update_seconds = elapsed + min(elapsed, _MAX_LOG_INTERVAL_SECONDS)
