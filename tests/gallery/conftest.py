import pytest

from tests.support.harness import harness


@pytest.fixture
def server(model):
    return model


@pytest.fixture
async def app(home, model, web_services):
    async with harness(home, model.url, private_hosts=web_services.host) as app:
        app.web = web_services
        yield app
