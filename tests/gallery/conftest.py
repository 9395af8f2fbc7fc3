import pytest

from tests.support.harness import harness
from tests.support.model_server import ModelServer
from tests.support.services import WebServices


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
async def app(home, server, monkeypatch):
    with WebServices() as web:
        for name, value in web.environment.items():
            monkeypatch.setenv(name, value)
        async with harness(home, server.url, private_hosts=web.host) as app:
            app.web = web
            yield app
