import pytest

from flowloom.describe.describer import Describer
from tests.support.harness import harness
from tests.support.model_server import ModelServer


@pytest.fixture
def model():
    with ModelServer() as started:
        yield started


@pytest.fixture
async def app(home, model):
    async with harness(home, model.url) as opened:
        yield opened


@pytest.fixture
def describer(app):
    return app.studio.part(Describer)
