import pytest

from tests.export.clean_python import CleanPython


@pytest.fixture(scope="package")
def clean():
    started = CleanPython()
    yield started
    started.close()
