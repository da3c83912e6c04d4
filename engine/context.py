"""The services that a running node may use: input files, random numbers and messages."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from cogloom.engine.errors import InputError
from cogloom.engine.node import MethodsSentence
from cogloom.engine.reporter import Note, Reporter
from cogloom.engine.utils.hashing import (
    MAX_STREAMED_FILE_BYTES,
    compute_file_digest,
    compute_sha256,
)

if TYPE_CHECKING:
    import numpy as np


class Context(Reporter):
    """The `ctx` argument of `Node.run`. The engine creates one per task.

    Parameters
    ----------
    seed : int or None
        The seed of `rng`; None unless the node is stochastic.
    file_digests : mapping of Path to str
        The SHA-256 digest of each file that the node may read.
    on_progress : callable
        Receives each fraction passed to `progress`.
    """

    def __init__(
        self,
        seed: int | None,
        file_digests: Mapping[Path, str],
        on_progress: Callable[[float], None],
    ) -> None:
        self.notes: list[Note] = []
        self.sentences: list[MethodsSentence] = []
        self._seed = seed
        self._file_digests = file_digests
        self._on_progress = on_progress

    @cached_property
    def rng(self) -> np.random.Generator:
        """The task's seeded random generator. It requires `stochastic = True` on the node."""
        import numpy as np

        if self._seed is None:
            raise TypeError("a node that uses ctx.rng must set stochastic = True")
        return np.random.default_rng(self._seed)

    def read(self, path: Path) -> bytes:
        """Read an input file.

        Parameters
        ----------
        path : Path
            The value of one of the node's `Path` settings.

        Returns
        -------
        bytes
            The file's content.

        Raises
        ------
        InputError
            If `path` is a directory, or the file has changed since the task was scheduled.
        """
        if path.is_dir():
            raise InputError(f"{path} is a directory.", "Name a file.")
        expected_digest = self._file_digests[path]
        content = path.read_bytes()
        # Otherwise the result for the new content would be cached under the old content's key.
        if compute_sha256(content) != expected_digest:
            raise InputError(f"{path} changed during the run.", "Run again.")
        return content

    @contextmanager
    def open(self, path: Path) -> Iterator[BinaryIO]:
        """Open an input file for random access. Its digest is checked when the block ends."""
        expected_digest = self._file_digests[path]
        with path.open("rb") as file:
            yield file
        if compute_file_digest(path, MAX_STREAMED_FILE_BYTES) != expected_digest:
            raise InputError(f"{path} changed during the run.", "Run again.")

    def read_files(self, path: Path) -> dict[str, bytes]:
        """Read the non-hidden files of a directory, or a single file, keyed by file name."""
        files = self.get_files(path) if path.is_dir() else {path.name: path}
        return {name: self.read(file) for name, file in files.items()}

    def get_files(self, directory: Path) -> dict[str, Path]:
        """Return the files that `read` accepts below `directory`, keyed by relative POSIX path."""
        files = (file for file in self._file_digests if directory in file.parents)
        return {file.relative_to(directory).as_posix(): file for file in files}

    def note(self, text: str) -> None:
        self.notes.append(Note("note", text))

    def warn(self, text: str) -> None:
        self.notes.append(Note("warning", text))

    def describe_method(self, sentence: MethodsSentence) -> None:
        self.sentences.append(sentence)

    def progress(self, fraction: float) -> None:
        self._on_progress(fraction)
