import pytest

from nodes_library.models import chat_model
from tests.support.harness import harness
from tests.support.model_server import ModelServer


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
async def app(tmp_path, server):
    async with harness(tmp_path, server.url) as app:
        yield app


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(chat_model, "FIRST_PAUSE", 0.001)
