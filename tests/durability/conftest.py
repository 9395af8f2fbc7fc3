import pytest

from tests.support.outside import Outside
from tests.support.postgres import database_url, postgres, postgres_url  # noqa: F401


@pytest.fixture
def outside():
    with Outside() as server:
        yield server
