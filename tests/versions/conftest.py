import time

import pytest

from flowloom.editing import Editor
from flowloom.versions import Versions
from tests.support.harness import flow, text


@pytest.fixture
def versions(app):
    return app.studio.part(Versions)


@pytest.fixture
def editor(app):
    saved = app.studio.flows.create(flow(text("a", "one"), text("b", "two")))
    return Editor(app.studio.flows, saved.id)


@pytest.fixture
def other_tab(app, editor):
    return Editor(app.studio.flows, editor.flow.id)


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock on by some seconds."""
    now = [time.time()]
    monkeypatch.setattr("time.time", lambda: now[0])
    monkeypatch.setattr("storage.versions.time", lambda: now[0])
    return lambda seconds: now.insert(0, now.pop() + seconds)
