import pytest

from cogloom.engine.errors import InputError
from cogloom.nodes.io.file_listing import filter_files


def test_filter_files_returns_visible_matches(tmp_path):
    files = [tmp_path / name for name in ("a.CSV", "b.csv.gz", ".c.csv", "~$a.csv", "notes.md")]
    assert filter_files(files, "*.csv, *.tsv") == files[:2]
    with pytest.raises(InputError, match=r"\*.tsv.*a.CSV"):
        filter_files(files, "*.tsv")
