"""One set of real models for all the tests here."""

import asyncio
from types import SimpleNamespace

import pytest

from nodes_library.meaning import Meaning
from nodes_library.routing.by_meaning import route_by_meaning


@pytest.fixture(scope="session")
def meaning():
    shared = Meaning()
    yield shared
    asyncio.run(shared.aclose())


@pytest.fixture
def route(meaning):
    step = SimpleNamespace(services=SimpleNamespace(meaning=meaning), progress=lambda text: None)
    return lambda message, options, many=False: route_by_meaning(step, message, options, many=many)
