"""An application that may call one loopback server, which also stands in for the weather and search services."""

import pytest

from tests.support.harness import harness
from tests.support.services import WebServices


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with WebServices() as started:
        for name, value in started.environment.items():
            monkeypatch.setenv(name, value)
        yield started


@pytest.fixture
async def app(home, server):
    async with harness(home, private_hosts=server.host) as opened:
        yield opened
