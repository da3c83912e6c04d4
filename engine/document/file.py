"""Opens and saves a workflow file, and detects external changes to it."""

import os
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Self

from cogloom.engine.document.json_writer import dump_json, patch_json
from cogloom.engine.document.tree import Json
from cogloom.engine.errors import InputError, InvalidWorkflowError, Problem
from cogloom.engine.model.json_parsing import parse_json, read_json
from cogloom.engine.model.migration import migrate_workflow
from cogloom.engine.model.workflow import WORKFLOW_FORMAT
from cogloom.engine.model.workflow_file import validate_workflow
from cogloom.engine.storage.run_record import is_run_record
from cogloom.engine.utils.atomic_write import write_atomically


@dataclass(frozen=True)
class WorkflowFile:
    name: str
    directory: Path
    """The base directory of relative paths."""
    document: Json
    """The parsed `content`, migrated to the current format."""
    content: bytes
    path: Path | None = None
    """None until a new workflow, or the copy of a template, is first saved."""
    allowed_paths: tuple[Path, ...] = ()
    """Input paths that the user chose and that are not yet granted to `path`."""
    migration_notices: tuple[str, ...] = ()
    original: bytes | None = None
    """The content before a lossy migration. The next save writes it beside the new file."""
    backup_path: Path | None = None
    """Where the last save wrote `original`."""

    @classmethod
    def create_empty(cls) -> Self:
        document = {"format": WORKFLOW_FORMAT, "nodes": {}}
        return cls("untitled", Path.cwd(), document, dump_json(document))

    @classmethod
    def parse(cls, content: bytes, file_name: str) -> Self:
        """Migrate and validate `content`. The result has no path."""
        duplicate_keys: list[Problem] = []
        stored = parse_json(content, file_name, duplicate_keys)
        if duplicate_keys:
            # Saving would drop all but one of the duplicates.
            raise InvalidWorkflowError(duplicate_keys)
        if is_run_record(stored):
            remedy = "Open the workflow file, or repeat the run with `cogloom run`."
            raise InputError("is a run record, not a workflow.", remedy, file_name)
        migrated = migrate_workflow(stored, file_name)
        validate_workflow(migrated.document, file_name)
        file = cls(Path(file_name).stem, Path.cwd(), migrated.document, content)
        original = content if migrated.keep_original else None
        return replace(file, migration_notices=tuple(map(str, migrated.notices)), original=original)

    @classmethod
    def open_copy(cls, template: Path) -> Self:
        read_json(template, [])  # Reports an unreadable or oversized file.
        return cls.parse(template.read_bytes(), template.name)

    @classmethod
    def open(cls, path: Path) -> Self:
        return replace(cls.open_copy(path), directory=path.parent, path=path)

    def save(self, document: Json, path: Path) -> Self:
        backup_path = _write_backup(path, self.original) if self.original else None
        content = patch_json(self.content, document)
        write_atomically(path, content)
        return type(self)(path.stem, path.parent, document, content, path, backup_path=backup_path)

    def read_if_changed(self) -> bytes | None:
        """Return the bytes on disk if they differ from `content`."""
        try:
            content = self.path.read_bytes() if self.path else self.content
        except OSError:
            return None
        return None if content == self.content else content


def _write_backup(path: Path, content: bytes) -> Path:
    """Write `content` to `<stem>.original.json` beside `path`. No existing file is replaced."""
    suffixes = (
        f".original-{number}.json" if number > 1 else ".original.json" for number in count(1)
    )
    backup_path = next(p for p in map(path.with_suffix, suffixes) if not os.path.lexists(p))
    write_atomically(backup_path, content)
    return backup_path
