"""Input above a limit is rejected before it is loaded into memory."""

import gzip
import tracemalloc

import pytest

from cogloom.engine.errors import InputError

from helpers.files import read_content
from helpers.pathway_files import make_zip
from helpers.project import make_node


def test_file_above_the_size_limit_is_rejected(project):
    with project.write_file("huge.csv", "").open("wb") as file:
        file.truncate(2**31)
    project.write_workflow({"read": make_node("TableReader", path="huge.csv")})
    assert "larger than the limit of 2 GB" in project.get_run_errors()[0]


@pytest.mark.parametrize("archive_format", ["gzip", "zip"])
def test_decompression_bomb_is_rejected_with_bounded_memory(archive_format):
    payload = b"1," * 2**25
    archive = (
        gzip.compress(payload) * 30
        if archive_format == "gzip"
        else make_zip({"t.csv": payload + b"1"})
    )
    tracemalloc.start()
    with pytest.raises(InputError, match="200 times"):
        read_content(archive)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 2 * len(payload)
