import pytest

from flowloom.documents import Files
from flowloom.runner.options import RunOptions
from tests.support.harness import harness
from tests.support.services import LocalServer


@pytest.fixture
def model(model):
    model.script = lambda request: "Seen."
    return model


@pytest.fixture
def web():
    with LocalServer() as server:
        yield server


@pytest.fixture
async def app(home, model, web):
    """`app.attached({name: content})` gives the options of a run with these files."""
    async with harness(home, model.url, private_hosts=web.host) as opened:
        opened.files = opened.studio.part(Files)
        opened.attached = lambda named: RunOptions(files=opened.files.attach([(named[name], name) for name in named]))
        yield opened
