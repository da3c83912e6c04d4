"""Behaviour that other systems require, as far as this one can show it."""

import ntpath
import os
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest

from cogloom.engine.model import workflow_file
from cogloom.engine.planning.parameters import parse_path

KERNEL_SCRIPT = """
from cogloom.engine.storage.disk_cache import DiskCache
from kernel_module import compute_value

print(compute_value(), DiskCache().directory)
"""
KERNEL_MODULE = """
from callee_module import get_value
from cogloom.nodes.kernels.compile import kernel

@kernel
def compute_value():
    return get_value()
"""
CALLEE_MODULE = """
from cogloom.nodes.kernels.compile import inlined

@inlined
def get_value():
    return {}
"""


def test_meta_node_on_another_drive_keeps_its_absolute_path(monkeypatch):
    monkeypatch.setattr(os.path, "relpath", ntpath.relpath)
    path, directory = PureWindowsPath("D:/lab/meta.json"), PureWindowsPath("C:/study")
    assert workflow_file.format_relative_path(path, directory) == "D:/lab/meta.json"


def test_directory_in_another_case_does_not_hide_a_catalogue_name(tmp_path, monkeypatch):
    (tmp_path / "KEGG").mkdir()
    monkeypatch.setattr(os.path, "lexists", lambda path: path.name.casefold() == "kegg")
    assert parse_path("kegg", tmp_path) == Path("kegg")
    assert parse_path("KEGG", tmp_path) == tmp_path / "KEGG"


def test_shortcuts_are_labelled_cmd_on_macos(monkeypatch):
    from cogloom.gui.app.menus import Command

    monkeypatch.setattr(sys, "platform", "darwin")
    assert Command("Save as", print, "Ctrl+Shift+S").shortcut == "Cmd+Shift+S"


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_kernels_are_cached_and_never_stale_with_a_read_only_install_and_home(project):
    install = project.write_file("install/kernel_module.py", KERNEL_MODULE).parent
    temporary_directory = project.write_file("temporary/other", "").parent
    environment = {"HOME": install, "TMPDIR": temporary_directory, "PATH": os.environ["PATH"]}
    # File permissions apply to root only without CAP_DAC_OVERRIDE.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    for value in ("1", "22"):
        install.chmod(0o755)
        project.write_file("install/callee_module.py", CALLEE_MODULE.format(value))
        install.chmod(0o555)
        command = [*prefix, sys.executable, "-c", KERNEL_SCRIPT]
        stdout = subprocess.check_output(command, cwd=install, env=environment, text=True)
        assert stdout.startswith(f"{value} {temporary_directory}")
    assert list(temporary_directory.rglob("*.nbi"))
