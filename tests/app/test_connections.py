import pytest

from builder.flow_file import write_yaml
from nodes_library.connection import Connection
from nodes_library.errors import FlowloomError
from tests.support.harness import flow, harness, llm
from tests.support.model_server import Failure, ModelServer, in_turn

pytestmark = pytest.mark.anyio

MARKER = "sk-MARKER-0123456789"


async def test_a_key_is_used_and_appears_nowhere(home, caplog):
    with ModelServer(in_turn("fine", Failure(401, f"Bad key {MARKER}"))) as model:
        async with harness(home) as app:
            app.studio.connections.save(Connection(name="mine", base_url=model.url, key=MARKER, model="m"))
        async with harness(home) as app:
            saved = app.studio.flows.create(flow(llm("a", "x"), llm("b", "y", connection="mine")))
            result = await app.run(saved.id)
            shown = [
                result,
                app.entries(result),
                write_yaml(saved.document),
                app.studio.connections.saved(),
                caplog.text,
            ]
        assert [request.headers["authorization"] for request in model.requests] == [f"Bearer {MARKER}"] * 2
    assert (result.status, result.state) == ("failed", {"a": "fine"})
    assert MARKER not in repr(shown)
    assert not [file for file in home.rglob("*") if file.is_file() and MARKER.encode() in file.read_bytes()]


async def test_a_saved_key_does_not_follow_a_new_address(app):
    connections = app.studio.connections
    connections.save(Connection(name="c", base_url="http://127.0.0.1:1/v1", key=MARKER))
    connections.save(Connection(name="c", base_url="http://127.0.0.1:1/v1", model="other"))
    assert (await connections.ready("model", "c")).key.get_secret_value() == MARKER
    with pytest.raises(FlowloomError, match="Type the key again"):
        connections.save(Connection(name="c", base_url="http://127.0.0.1:2/v1"))


async def test_a_model_key_is_no_secret_for_http_steps_and_a_mistyped_name_is_offered(app):
    app.studio.connections.save(Connection(name="openai", base_url="http://127.0.0.1:1/v1", key=MARKER))
    with pytest.raises(FlowloomError, match="no secret 'openai'"):
        await app.studio.services.secret("openai")
    assert "Did you mean 'openai'" in (await app.run(flow(llm("a", "x", connection="opnai")))).error


async def test_prices_count_only_for_the_model_that_has_them(app):
    with ModelServer() as model:
        app.studio.connections.save(Connection(name="c", base_url=model.url, model="m", input_price=2, output_price=10))
        entries = app.entries(await app.run(flow(llm("priced", "x"), llm("other", "x", model="n"))))
    assert [entry.detail.get("cost") for entry in entries.values()] == [(5 * 2 + 2 * 10) / 1e6, None]
