"""Runs functions on a worker thread and delivers their results on the UI thread."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any


class BackgroundTasks:
    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(1)
        self._pending: dict[object, tuple[Future[Any], Callable[[Any], object]]] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._pending)

    def submit[T](
        self, key: object, function: Callable[[], T], callback: Callable[[T], object]
    ) -> None:
        """Run `function`, cancelling any pending task with the same `key`."""
        self.cancel(key)
        self._pending[key] = (self._executor.submit(function), callback)

    def cancel(self, *keys: object) -> None:
        """Cancel the tasks of `keys`, and those whose key is a tuple that starts with one."""
        for key in list(self._pending):
            if key in keys or (isinstance(key, tuple) and key[0] in keys):
                self._pending.pop(key)[0].cancel()

    def iter_completed(self) -> Iterator[Callable[[], object]]:
        """Yield one call per completed task. It runs the callback or raises the task's error."""
        for key, (future, callback) in list(self._pending.items()):
            if future.done() and self._pending.get(key) == (future, callback):
                del self._pending[key]
                yield lambda: callback(future.result())  # noqa: B023 - called before the next

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)
