import pytest

from nodes_library.models import chat_model


@pytest.fixture
def server(model):
    return model


@pytest.fixture
def app(app_with_model):
    return app_with_model


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(chat_model, "FIRST_PAUSE", 0.001)
