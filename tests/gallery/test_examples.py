"""What holds for every example flow."""

import re

import pytest

from flowloom import gallery

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("name", gallery.names())
async def test_it_has_no_problems_and_offers_samples(app, name):
    document = gallery.example(name)
    assert app.studio.flows.problems(document) == []
    assert document["description"]
    assert {bool(re.search("[一-鿿]", sample)) for sample in document["samples"]} == {True, False}
