import atexit
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from helpers.project import Project

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Tests never contact a data provider or access the user's data store and configuration.
_HOME = tempfile.TemporaryDirectory()
atexit.register(_HOME.cleanup)
os.environ.update(
    COGLOOM_OFFLINE="1", COGLOOM_DATA=f"{_HOME.name}/data", COGLOOM_CONFIG=f"{_HOME.name}/config"
)


@pytest.fixture(scope="session")
def shared():
    """Real data that may not be redistributed. In CI, its absence is a failure."""
    directory = Path(__file__).parents[2] / "shared"
    if not (directory / "reference").is_dir():
        reason = "needs the real data sets in a directory named shared, beside the checkout"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return directory


@pytest.fixture(autouse=True)
def isolate_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COGLOOM_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("COGLOOM_DEBUG", raising=False)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
