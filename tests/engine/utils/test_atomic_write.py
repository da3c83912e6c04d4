import os

import pytest

from cogloom.engine.errors import InputError
from cogloom.engine.utils.atomic_write import open_atomically, write_atomically


def test_interrupted_write_keeps_the_previous_content(tmp_path):
    write_atomically(path := tmp_path / "file", b"old")

    def write_partially():
        with open_atomically(path) as file:
            file.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_partially()
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")
def test_write_preserves_permissions_and_symbolic_links(tmp_path):
    (target := tmp_path / "target").touch(mode=0o600)
    (link := tmp_path / "link").symlink_to(target)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", 0o600)


def test_write_to_a_missing_directory_names_the_path(tmp_path):
    with pytest.raises(InputError, match="missing"):
        write_atomically(tmp_path / "missing/file", b"")
