import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

import control_plane
from programs import Servers


@pytest.fixture(scope="session")
def scratch(request: pytest.FixtureRequest) -> Iterator[Path]:
    # Not under $TMPDIR: the paths of sockets must be short, and Postgres runs as another user.
    folder = Path(tempfile.mkdtemp(prefix="worldkeep-helm.", dir="/tmp"))
    folder.chmod(0o711)
    yield folder
    if request.session.testsfailed:
        logs = Path(tempfile.mkdtemp(prefix="worldkeep-helm-logs."))
        for log in folder.glob("*/*.log"):
            shutil.copy(log, logs)
        with request.config.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
            print(f"\nThe logs are in {logs}")
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def cluster(scratch: Path) -> Iterator[None]:
    (scratch / "control").mkdir(0o700)
    with Servers(scratch / "control") as servers:
        control_plane.start(servers)
        yield
