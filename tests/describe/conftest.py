import pytest

from flowloom.describe.describer import Describer


@pytest.fixture
def app(app_with_model):
    return app_with_model


@pytest.fixture
def describer(app):
    return app.studio.part(Describer)
