"""A file cannot make a run read other files, and the working directory cannot make it run code."""

import subprocess
import sys

import numpy as np
import pytest

from cogloom.engine.errors import InputError
from cogloom.nodes.formats.pathways.diagram import parse_xml
from cogloom.nodes.formats.readers import read_any_table

from helpers.project import make_node


def add_external_storage(h5py, file, other):
    other.write_bytes(np.ones(4).tobytes())
    file.create_dataset("X", (2, 2), "f8", external=[(str(other), 0, 32)])


def add_external_link(h5py, file, other):
    file["X"] = h5py.ExternalLink(str(other), "X")


def add_soft_link_to_external_link(h5py, file, other):
    file["uns/hidden"] = h5py.ExternalLink(str(other), "/")
    file["X"] = h5py.SoftLink("/uns/hidden/X")


def add_virtual_dataset(h5py, file, other):
    layout = h5py.VirtualLayout((2, 2), "f8")
    layout[:] = h5py.VirtualSource(str(other), "X", (2, 2))
    file.create_virtual_dataset("X", layout)


@pytest.mark.parametrize(
    "add_reference",
    [add_external_storage, add_external_link, add_soft_link_to_external_link, add_virtual_dataset],
)
def test_anndata_that_names_another_file_is_refused(tmp_path, add_reference):
    anndata, h5py = pytest.importorskip("anndata"), pytest.importorskip("h5py")
    path, other = tmp_path / "data.h5ad", tmp_path / "other.h5ad"
    for target in (path, other):
        anndata.AnnData(np.eye(2)).write_h5ad(target)
    assert len(read_any_table(path.read_bytes(), path.name).frame) == 2
    with h5py.File(path, "r+") as file:
        del file["X"]
        add_reference(h5py, file, other)
    with pytest.raises(InputError, match=r"data\.h5ad refers to other files"):
        read_any_table(path.read_bytes(), path.name)


def test_xml_entity_that_names_another_file_is_refused(project):
    uri = project.write_file("other.txt", "private").as_uri()
    with pytest.raises(InputError, match="entities"):
        parse_xml(f'<!DOCTYPE a [<!ENTITY e SYSTEM "{uri}">]><a>&e;</a>'.encode(), "a.xml")


def run_python(directory, code, *arguments):
    command = [sys.executable, *arguments, "-c", code]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, check=True).stdout


def test_local_cluster_imports_nothing_from_the_working_directory(project):
    project.write_workflow({"table": make_node("TableCreator", text="k\n1")})
    project.write_file("selectors.py", "open('marker', 'w')")
    # Like the `cogloom` script, this has no -P for its children to inherit.
    code = (
        "import sys; sys.path.remove(''); from cogloom.engine.cli.main import main; "
        "sys.exit(main('run flow.json --workers 1 --cluster local --cache cache'.split()))"
    )
    run_python(project.directory, code)
    assert not (project.directory / "marker").exists()


def test_numba_ignores_the_configuration_in_the_working_directory(project):
    project.write_file(".numba_config.yaml", "cache_dir: planted")
    code = "import cogloom.nodes.kernels.compile, numba; print(numba.config.CACHE_DIR)"
    assert "planted" not in run_python(project.directory, code, "-P")
