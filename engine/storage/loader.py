"""Opens a bundled workflow, a workflow file, a `run.json` or a bundle, without executing it."""

from pathlib import Path

from cogloom.engine.errors import Problem
from cogloom.engine.model.json_parsing import read_json
from cogloom.engine.model.migration import migrate_workflow
from cogloom.engine.model.workflow_file import (
    BUNDLE_SUFFIX,
    WorkflowSource,
    find_workflow_file,
    validate_workflow,
)
from cogloom.engine.storage.run_history import follow_archived_inputs
from cogloom.engine.storage.run_record import (
    create_recorded_source,
    is_run_record,
    validate_run_record,
)


def open_workflow(name_or_path: str | Path) -> WorkflowSource:
    path = find_workflow_file(name_or_path)
    if path.suffix.lower() == BUNDLE_SUFFIX:
        from cogloom.engine.storage.bundle import open_bundle

        return open_bundle(path)
    problems: list[Problem] = []
    document = read_json(path, problems)
    if is_run_record(document):
        record = follow_archived_inputs(validate_run_record(document, path.name))
        return create_recorded_source(record, path, problems)
    migrated = migrate_workflow(document, path.name)
    workflow = validate_workflow(migrated.document, path.name)
    source = WorkflowSource(path.stem, path.parent, workflow, problems=problems, file=path)
    source.notices, source.keep_original = migrated.notices, migrated.keep_original
    return source
