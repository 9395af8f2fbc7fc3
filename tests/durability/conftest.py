import signal

import pytest

from tests.support.outside import Outside
from tests.support.postgres import database_url, postgres, postgres_url  # noqa: F401


@pytest.fixture
def outside():
    with Outside() as server:
        yield server


@pytest.fixture(autouse=True)
def patience():
    """The fault that these tests look for is often a run that never ends."""
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("It did not end within three minutes."))
    signal.alarm(180)
    yield
    signal.alarm(0)
