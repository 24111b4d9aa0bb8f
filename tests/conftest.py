import shutil

import pytest
from hypothesis import settings

from tests.crawling import Crawls
from tests.servers import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def servers():
    """The servers that the address guard is told to let through."""
    started = []
    yield started
    for server in started:
        server.stop()


@pytest.fixture
def serve(servers):
    def start(pages=None, **options):
        servers.append(Site(pages, **options))
        return servers[-1]

    return start


@pytest.fixture
def listener():
    """A server that nothing may reach."""
    server = Site({"*": "secret"})
    yield server
    server.stop()


@pytest.fixture
def crawl(tmp_path, servers):
    return Crawls(tmp_path, servers)


@pytest.fixture
def chromium():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or pytest.fail("chromium is not on PATH")
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND"
        yield playwright.chromium.launch(executable_path=path, args=[offline])
