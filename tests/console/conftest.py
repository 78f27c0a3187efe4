from collections.abc import Callable, Iterator

import pytest
from playwright.sync_api import Browser, sync_playwright

from console import Console, launch
from rig import Apart, Cluster, Dev


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="module")
def dev(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Dev]:
    with Dev(tmp_path_factory.mktemp("dev")) as cluster:
        cluster.launch()
        yield cluster


@pytest.fixture(scope="module")
def apart(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Apart]:
    """Serves the demo from one shard."""
    with Apart(tmp_path_factory.mktemp("apart")) as cluster:
        cluster.launch(f"sqlite://{cluster.folder}/world.sqlite", shards=1)
        cluster.run("init", str(cluster.folder / "demo"))
        cluster.import_map(cluster.folder / "demo")
        yield cluster


@pytest.fixture
def visit(browser: Browser) -> Iterator[Callable[..., Console]]:
    """Opens consoles. Any error in a page, or breach of its security policy, fails the test."""
    consoles: list[Console] = []

    def open_console(cluster: Cluster, fragment: str = "") -> Console:
        consoles.append(Console(browser, cluster.address, fragment))
        return consoles[-1]

    yield open_console
    for console in consoles:
        console.context.close()
    assert [error for console in consoles for error in console.errors] == []
