"""Every test gets a home and working folder of its own, and none of the machine's settings."""

import os

import pytest
from hypothesis import settings

from tests.support.harness import harness
from tests.support.model_server import ModelServer
from tests.support.services import WebServices

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--builtin-model", action="store_true", help="also test the built-in model (downloads gigabytes)")


def pytest_configure():
    for name in list(os.environ):
        if name.startswith(("FLOWLOOM_", "OPENAI_", "LANGSMITH_", "LANGCHAIN_")):
            del os.environ[name]


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--builtin-model"):
        for item in items:
            if item.get_closest_marker("builtin_model"):
                item.add_marker(pytest.mark.skip(reason="needs --builtin-model"))


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("FLOWLOOM_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
async def app(home):
    """The application with no model connected."""
    async with harness(home) as opened:
        yield opened


@pytest.fixture
def model():
    """A scripted model that echoes the last message until its `script` is replaced."""
    with ModelServer() as started:
        yield started


@pytest.fixture
async def app_with_model(home, model):
    async with harness(home, model.url) as opened:
        yield opened


@pytest.fixture
def web_services(monkeypatch):
    """A loopback server that the weather and search tools call in place of the real services."""
    with WebServices() as started:
        for name, value in started.environment.items():
            monkeypatch.setenv(name, value)
        yield started
