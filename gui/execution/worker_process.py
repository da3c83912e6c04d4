"""The editor's non-blocking handle on the worker process."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue

from cogloom.gui.execution.protocol import Message, Request, decode_messages, encode_request


class WorkerProcess:
    def __init__(self) -> None:
        self.batches: SimpleQueue[list[Message] | None] = SimpleQueue()
        """The last item is None, queued when the process has exited."""
        # -P keeps files in the working directory from shadowing modules.
        command = [sys.executable, "-P", "-m", "cogloom.gui.execution.worker"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.pid = self._process.pid
        self._sender = ThreadPoolExecutor(1)
        threading.Thread(target=self._read_messages, daemon=True).start()

    def send(self, request: Request) -> None:
        self._sender.submit(self._write_request, request)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._sender.shutdown()
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def _write_request(self, request: Request) -> None:
        assert self._process.stdin
        # A dead worker is detected by `_read_messages`, at the end of its output.
        with suppress(OSError):
            self._process.stdin.write(encode_request(request))
            self._process.stdin.flush()

    def _read_messages(self) -> None:
        assert self._process.stdout
        # The last line is truncated if the worker was killed while writing it.
        with self._process.stdout as lines, suppress(ValueError):
            for line in lines:
                self.batches.put(decode_messages(line))
        self.batches.put(None)
