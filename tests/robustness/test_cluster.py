"""A cluster produces the same bytes as threads do. Every socket in these tests is on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import psutil
import pytest
from distributed import Client

from cogloom.engine.errors import CogloomError
from cogloom.engine.execution.cluster import executor
from cogloom.engine.execution.events import TaskFinished

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster(ExitStack):
    """A scheduler and workers in separate processes, each with a private home and cache."""

    def __init__(self, directory):
        super().__init__()
        self.directory, file = directory, directory / "scheduler.json"
        arguments = ["scheduler", "--port", "0", "--scheduler-file", file]
        self.scheduler = self.start_process("scheduler", *arguments)
        while not (file.exists() and file.read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.1)
        self.address = json.loads(file.read_text())["address"]

    def start_process(self, name, *arguments, **variables):
        (home := self.directory / name).mkdir()
        env = os.environ | {"COGLOOM_CACHE": str(home), "HOME": str(home)} | variables
        command = [*DASK, *arguments, *LOOPBACK]
        process = subprocess.Popen(command, cwd=home, env=env, stderr=subprocess.DEVNULL)
        self.callback(self.enter_context(process).kill)
        return process

    def add_workers(self, *names, **variables):
        arguments = ["worker", self.address, "--no-nanny", "--nthreads", "1", "--name"]
        processes = [self.start_process(name, *arguments, name, **variables) for name in names]
        with Client(self.address, set_as_default=False) as client:
            while {*names} - {w["name"] for w in client.scheduler_info(-1)["workers"].values()}:
                time.sleep(0.1)
        return processes


def run_on_cluster(study, address, observer=None):
    study.run_plan(study.make_plan(), worker_count=2, cluster=address, observer=observer)


@pytest.fixture(autouse=True)
def force_remote_execution(monkeypatch):
    """With the default thresholds, this small study would run locally and upload no value."""
    monkeypatch.setattr(executor, "_MIN_REMOTE_SECONDS", 0)
    monkeypatch.setattr(executor, "_MAX_INLINE_BYTES", 10_000)


def test_local_cluster_matches_threads_and_listens_on_loopback_only(study, expected_files):
    hosts = set()

    def record_hosts(event):
        if not hosts:
            for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    connections = process.net_connections()
                    hosts.update(c.laddr.ip for c in connections if c.status == "LISTEN")

    run_on_cluster(study, "local", record_hosts)
    assert study.read_csv_files() == expected_files
    assert hosts == {"127.0.0.1"}


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_local_cluster_workers_ignore_sigint():
    with ExitStack() as stack, executor._connect_client("local", 1, stack) as client:
        assert list(client.run(signal.getsignal, signal.SIGINT).values()) == [signal.SIG_IGN]


def test_lost_worker_mismatched_worker_and_lost_scheduler(study, expected_files, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        first_worker, _ = cluster.add_workers("first", "second")

        def kill_worker(event):
            if isinstance(event, TaskFinished) and event.labels == (12,):
                first_worker.kill()

        run_on_cluster(study, cluster.address, kill_worker)
        assert first_worker.poll() is not None
        assert study.read_csv_files() == expected_files

        study.write_file("site/scipy-0.1.dist-info/METADATA", "Name: scipy\nVersion: 0.1\n")
        (old_worker,) = cluster.add_workers("outdated", PYTHONPATH=str(study.directory / "site"))
        with pytest.raises(CogloomError, match=r"outdated has scipy 0\.1 "):
            run_on_cluster(study, cluster.address)
        old_worker.kill()
        old_worker.wait()

        def kill_scheduler(event):
            if isinstance(event, TaskFinished) and event.labels == (3,):
                cluster.scheduler.kill()

        study.cache_directory = study.directory / "empty"
        with pytest.raises(CogloomError, match="scheduler was lost"):
            run_on_cluster(study, cluster.address, kill_scheduler)
        assert study.read_csv_files() == expected_files


def test_unreachable_address_is_named_in_the_error(study, monkeypatch):
    monkeypatch.setitem(executor._DASK_CONFIG, "distributed.comm.timeouts.connect", "0.3s")
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused_socket.getsockname()[1]}"
        with pytest.raises(CogloomError, match=f"cannot reach the cluster {address}"):
            run_on_cluster(study, address)
