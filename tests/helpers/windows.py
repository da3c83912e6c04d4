"""Imposes Windows' file semantics on Linux: an open or mapped file is not deleted or renamed."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

from cogloom.engine.storage import disk_cache

PROCESS_VARIABLE = "COGLOOM_TEST_WINDOWS_PROCESS"
"""The id of the test's process. The rules apply while it is set, to its children too."""


def _list_processes():
    root = os.environ[PROCESS_VARIABLE]
    return {"self", root, *Path(f"/proc/{root}/task/{root}/children").read_text().split()}


def _iter_open_paths():
    for process in _list_processes():
        with suppress(OSError):
            for descriptor in Path(f"/proc/{process}/fd").iterdir():
                with suppress(OSError):
                    yield descriptor.readlink()
            lines = Path(f"/proc/{process}/maps").read_text().splitlines()
            yield from (Path(line.split(maxsplit=5)[5]) for line in lines if " r--s " in line)


def _refuse_open_files(event, arguments):
    if event not in ("os.remove", "os.rename") or PROCESS_VARIABLE not in os.environ:
        return
    half = len(arguments) // 2
    for name, descriptor in zip(arguments[:half], arguments[half:], strict=True):
        directory = Path.cwd() if descriptor == -1 else Path(f"/proc/self/fd/{descriptor}")
        path = (directory / os.fsdecode(name)).resolve()
        # filelock deletes an open lock file only in its POSIX branch.
        if ".cogloom-lock" in path.name:
            continue
        if any(open_path.is_relative_to(path) for open_path in _iter_open_paths()):
            raise PermissionError(errno.EACCES, "The file is used by another process", str(path))


def configure_cache(set_attribute=setattr):
    """Take the cache's Windows branch, and make every value large enough to be mapped otherwise."""
    set_attribute(disk_cache, "_CAN_DELETE_MAPPED_FILES", False)
    set_attribute(disk_cache, "_MIN_MMAP_BYTES", 1)


def impose_windows_semantics(monkeypatch, directory):
    """Apply the rules to this process and, by a `sitecustomize` in `directory`, to new ones."""
    configure_cache(monkeypatch.setattr)
    startup_code = "from helpers import windows\nwindows.configure_cache()\n"
    (directory / "sitecustomize.py").write_text(startup_code)
    search_path = os.pathsep.join([str(directory), str(Path(__file__).parents[1])])
    monkeypatch.setenv("PYTHONPATH", search_path, prepend=os.pathsep)
    monkeypatch.setenv(PROCESS_VARIABLE, str(os.getpid()))


sys.addaudithook(_refuse_open_files)
