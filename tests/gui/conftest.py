from contextlib import ExitStack

import pytest

from helpers.editing import open_session, start_virtual_display, write_workflow


@pytest.fixture(scope="session")
def display():
    with start_virtual_display() as name:
        yield name


@pytest.fixture
def edit(tmp_path):
    """Return a function that opens a headless session on a path or a dict of nodes."""
    with ExitStack() as stack:

        def open_workflow(source, **document_fields):
            path = (
                write_workflow(tmp_path / "work/flow.json", source, **document_fields)
                if isinstance(source, dict)
                else source
            )
            return stack.enter_context(open_session(path, tmp_path))

        yield open_workflow
