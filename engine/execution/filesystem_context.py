"""The context of a node that lists or writes files, which runs on the coordinator."""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from cogloom.engine.context import Context
from cogloom.engine.model.nested_files import NestedFiles

if TYPE_CHECKING:
    from cogloom.engine.execution.input_files import InputFiles
    from cogloom.engine.execution.provenance import Provenance
    from cogloom.engine.storage.output_directory import OutputDirectory


class FileSystemContext(Context):
    def __init__(
        self,
        seed: int | None,
        input_files: InputFiles,
        output_directory: OutputDirectory,
        labels: tuple[int | str, ...],
        get_provenance: Callable[[], Provenance],
        get_cached_content: Callable[[Callable[[], bytes]], bytes],
    ) -> None:
        super().__init__(seed, {}, lambda _: None)
        self._input_files = input_files
        self._output_directory = output_directory
        self._labels = labels
        self._get_provenance = get_provenance
        self._get_cached_content = get_cached_content

    @cached_property
    def provenance(self) -> Provenance:
        return self._get_provenance()

    def list_files(self, directory: Path, nested: NestedFiles | None = None) -> list[Path]:
        return self._input_files.list_files(directory, nested)

    def read_manifest(self, path: Path) -> bytes:
        """Read a file that lists other files. `path` is the value of one of the node's settings."""
        self._file_digests = {path: self._input_files.compute_digest(path)}
        return self.read(path)

    def allow_listed_files(self, manifest: Path, paths: Iterable[Path]) -> None:
        self._input_files.allow_listed_files(manifest, paths)

    def get_cached_content(self, compute: Callable[[], bytes]) -> bytes:
        """Return `compute()`, which must depend only on the node's settings and inputs."""
        return self._get_cached_content(compute)

    def write(self, name: str, content: bytes) -> None:
        """Stage an output file. It is written once the whole run has succeeded."""
        is_report = "provenance" in vars(self)  # Whether the node has read the cached property.
        self._output_directory.stage_file(name, self._labels, content, is_report=is_report)
