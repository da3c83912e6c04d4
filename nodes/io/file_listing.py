"""Filters files by name, and distinguishes a directory of data sets from one of samples."""

import gzip
import zlib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.io.quantifier_files import QUANTIFIER_FILES

_HEAD_BYTES, _MIN_LINES, _MAX_SAMPLED_FILES = 2**14, 2, 5


def drop_hidden_files(files: Sequence[Path]) -> list[Path]:
    # Microsoft Office keeps a ~$ lock file next to each open document.
    return [file for file in files if not file.name.startswith((".", "~$"))]


def filter_files(
    files: Sequence[Path], patterns: str, *, reporter: Reporter = LOG_REPORTER
) -> list[Path]:
    """Return the visible files that match a comma-separated pattern, ignoring case and `.gz`."""
    globs = [glob.strip().lower() + end for glob in patterns.split(",") for end in ("", ".gz")]
    files = drop_hidden_files(files)
    is_match = {file: any(fnmatchcase(file.name.lower(), glob) for glob in globs) for file in files}
    others = format_list(file.name for file in files if not is_match[file])
    if not any(is_match.values()):
        cause = f"no file in the directory matches {patterns}" + f"; it has {others}" * bool(others)
        raise InputError(f"{cause}.", "Name another directory, or one file.")
    if others:
        reporter.note(f"skipped files that do not match {patterns}: {others}")
    return [file for file in files if is_match[file]]


def has_one_file_per_sample(directory: Path, files: Sequence[Path]) -> bool:
    """Return whether the directory is a quantifier's, or most of a few `files` hold one sample."""
    files = drop_hidden_files(files)
    quantified = [file for file in files if QUANTIFIER_FILES.included.fullmatch(file.name)]
    # Beside several tables, which may be data sets, files two or more levels down are ignored.
    near = [file for file in quantified if directory in file.parents[:2]]
    if len(quantified if len(files) - len(quantified) < 2 else near) > 1:
        return True
    files = [file for file in files if file.parent == directory]
    sampled = files[:: len(files) // _MAX_SAMPLED_FILES + 1]
    return len(files) > 1 and 2 * sum(map(_holds_single_sample, sampled)) > len(sampled)


def _holds_single_sample(file: Path) -> bool:
    try:
        with (gzip.open if file.suffix.lower() == ".gz" else open)(file, "rb") as stream:
            head = stream.read(_HEAD_BYTES)
    except OSError, EOFError, zlib.error:
        return False
    # Long lines imply a row for each sample, which is decided without importing the parsers.
    if head.count(b"\n") < _MIN_LINES and head.count(b"\r") < _MIN_LINES:
        return False
    from cogloom.nodes.io.count_files import is_single_sample_file

    return is_single_sample_file(head, file.name)
