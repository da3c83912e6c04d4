"""The entry point: runs a command and converts its errors to messages and an exit status."""

import io
import os
import sys
from collections.abc import Sequence

from cogloom.engine.cli.parser import create_parser
from cogloom.engine.console.terminal import print_message
from cogloom.engine.errors import CogloomError, RunFailedError
from cogloom.engine.plugins.entry_points import LOAD_FAILURES
from cogloom.engine.utils.gc_tuning import tune_garbage_collector


def main(argv: Sequence[str] | None = None) -> int:
    tune_garbage_collector()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = create_parser()
    arguments = parser.parse_args(argv)
    if "handler" not in arguments:
        parser.print_help()
        return 0
    try:
        arguments.handler(arguments)
        sys.stdout.flush()
    except CogloomError as error:
        for line in [*getattr(error, "__notes__", []), *(f"error: {p}" for p in error.problems)]:
            print_message(line)
        if isinstance(error, RunFailedError):
            print_message("Nothing was written. Finished tasks are cached for the next run.")
        return 1
    except KeyboardInterrupt:
        print_message("Stopped. Finished tasks are cached: run the same command to resume.")
        return 130
    except BrokenPipeError:
        # The reader closed the pipe, as `head` does. Redirect, or the flush at exit raises again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    finally:
        for problem in LOAD_FAILURES.values():
            print_message(f"warning: {problem}")
    return 0
