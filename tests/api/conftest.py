import pytest

from tests.support.model_server import echo
from tests.support.sharing import serving


@pytest.fixture(scope="session")
def started(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("api"), FLOWLOOM_PASSWORD="open sesame") as server:
        yield server


@pytest.fixture
def server(started):
    """One server for all of the API's tests. It has a password, as one that others can reach does."""
    started.model.script = echo
    started.model.requests.clear()
    started.model.hung_up.clear()
    return started
