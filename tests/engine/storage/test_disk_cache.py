import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

from cogloom.engine.storage import serialization
from cogloom.engine.storage.disk_cache import DiskCache
from cogloom.engine.storage.serialization import deserialize_value, serialize_value
from cogloom.engine.values import VALUE_TYPES

from helpers.project import Project, count_computed, make_loop, make_node
from helpers.toy_nodes import Block

LARGE_SIZE = 100_000


def write_chain(project, size=LARGE_SIZE, **sum_settings):
    nodes = {
        "block": make_node("MakeBlock", size=size),
        "view": make_node("MakeView", {"block": "block.block"}, start=2),
        "sum": make_node("SumView", {"view": "view.view"}, **sum_settings),
    }
    return project.write_workflow(nodes, {"sum": "sum.value"})


def get_cache_size(project):
    with closing(DiskCache(project.cache_directory)) as cache:
        return cache.compute_size()


def execute_sql(project, statement):
    with closing(sqlite3.connect(next(project.cache_directory.rglob("index.sqlite")))) as db, db:
        db.execute(statement)


@given(
    arrays.arrays(
        arrays.boolean_dtypes() | arrays.integer_dtypes() | arrays.floating_dtypes(),
        arrays.array_shapes(min_side=0),
    )
)
def test_array_serialization_round_trips(array):
    serialized = serialize_value(Block(array.T), None)
    restored = deserialize_value(memoryview(b"".join(serialized.chunks)), None).numbers
    np.testing.assert_array_equal(restored, array.T, strict=True)


def test_digest_depends_on_shape_and_dtype():
    same_bytes = [np.zeros(4), np.zeros((2, 2)), np.zeros(4, np.int64)]
    assert len({serialize_value(Block(array), None).digest for array in same_bytes}) == 3


def test_edit_recomputes_only_downstream_tasks(project):
    write_chain(project).run()
    tasks = write_chain(project, plus=1).run().record.tasks
    assert {name: n["computed"] for name, n in tasks.items()} == {
        "MakeBlock": 0,
        "MakeView": 0,
        "SumView": 1,
    }


def test_task_key_depends_on_file_content(project):
    project.write_workflow({"n": make_node("Length", path="text.txt")}, {"n": "n.value"})
    for content, computed_count in [("abc", 1), ("abc", 0), ("abcd", 1), ("abc", 0)]:
        project.write_file("text.txt", content)
        result = project.run()
        assert (result.outputs["n"], count_computed(result, "Length")) == (
            len(content),
            computed_count,
        )


def test_a_file_that_changes_during_the_run_is_an_error(project):
    project.write_file("text.txt", "abc")
    project.write_workflow({"n": make_node("Length", path="text.txt", append_first=True)})
    assert "changed during the run" in project.get_run_errors()[0]


def test_node_cannot_mutate_its_input(project):
    assert "read-only" in write_chain(project, overwrite=True).get_run_errors()[0]


def test_a_nested_value_is_stored_once(project):
    body = {"view": make_node("MakeView", {"block": "$block", "start": "$counter"})}
    views = make_loop("CountingLoop", body, wires={"block": "block.block"}, count=50)
    project.write_workflow({"block": make_node("MakeBlock", size=LARGE_SIZE), "views": views}).run()
    assert 8 * LARGE_SIZE < get_cache_size(project) < 2 * 8 * LARGE_SIZE


@pytest.mark.parametrize("corruption", ["delete", "truncate", "flip", "blobs", "records"])
def test_corrupt_entry_is_a_cache_miss(project, corruption):
    expected = write_chain(project).run().outputs["sum"]
    (file,) = project.cache_directory.rglob("values/*")
    if corruption == "delete":
        file.unlink()
    elif corruption in ("truncate", "flip"):
        file.write_bytes(b"" if corruption == "truncate" else file.read_bytes()[:-8] + b"12345678")
    elif corruption == "blobs":
        execute_sql(project, "UPDATE blobs SET content = x'00'")
    else:
        execute_sql(project, "UPDATE results SET record = replace(record, '9', '8')")
    assert write_chain(project).run().outputs["sum"] == expected
    assert write_chain(project, plus=1).run().outputs["sum"] == expected + 1


def test_value_whose_class_has_moved_is_recomputed(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Block, "get_type_id", classmethod(lambda _: "old_module.Block"))
        patch.setitem(VALUE_TYPES, "old_module.Block", Block)
        expected = write_chain(project).run().outputs["sum"]
    assert write_chain(project, plus=1).run().outputs["sum"] == expected + 1


def test_eviction_respects_the_limit_and_keeps_recent_results(project, monkeypatch):
    monkeypatch.setenv("COGLOOM_CACHE_GB", "0.003")
    for extra in range(8):
        write_chain(project, LARGE_SIZE + extra).run()
        assert get_cache_size(project) <= 3e6
    assert count_computed(project.run(), "MakeBlock") == 0
    assert count_computed(write_chain(project, LARGE_SIZE).run(), "MakeBlock") == 1


def test_concurrent_runs_share_a_cache(tmp_path):
    def run_project(name):
        project = Project(tmp_path / name)
        project.cache_directory = tmp_path / "cache"
        draws = make_loop(
            "CountingLoop", {"draw": make_node("Draw")}, {"all": "draw.value"}, count=200
        )
        return project.write_workflow({"l": draws}, {"all": "l.all"}).run().outputs

    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(run_project, "abcd")
    assert others == [first] * 3


@pytest.mark.parametrize(
    ("file_system", "options", "journal_mode"),
    [("ext4", "rw", "wal"), ("nfs4", "rw", "truncate"), ("NTFS", "rw,remote", "truncate")],
)
def test_network_file_system_gets_no_write_ahead_log(
    project, monkeypatch, file_system, options, journal_mode
):
    mounts = [
        SimpleNamespace(mountpoint=project.directory.anchor, fstype="ext4", opts="rw"),
        SimpleNamespace(mountpoint=project.directory.resolve(), fstype=file_system, opts=options),
    ]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    with closing(DiskCache(project.cache_directory)) as cache:
        write_chain(project).run()
        assert cache._db.execute("PRAGMA journal_mode").fetchone() == (journal_mode,)
    assert count_computed(project.run(), "MakeBlock") == 0


def test_digest_depends_on_the_code_of_the_value_class(monkeypatch):
    first = serialize_value(Block(np.zeros(2)), None).digest
    monkeypatch.setattr(serialization, "compute_class_digest", lambda _: "changed")
    assert serialize_value(Block(np.zeros(2)), None).digest != first
