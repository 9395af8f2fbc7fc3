"""An application that may call one loopback server, which also stands in for the weather and search services."""

import pytest

from tests.support.harness import harness


@pytest.fixture(autouse=True)
def server(web_services):
    return web_services


@pytest.fixture
async def app(home, server):
    async with harness(home, private_hosts=server.host) as opened:
        yield opened
