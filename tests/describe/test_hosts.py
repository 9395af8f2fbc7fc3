import pytest

from builder.export.parts import ANY_HOST
from flowloom.describe.hosts import Hosts
from tests.support.harness import flow, group, llm

pytestmark = pytest.mark.anyio


def http(url, step_id="call"):
    return {"id": step_id, "type": "http", "url": url}


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://API.example/x?q={{ input }}", "api.example"),
        ("https://api.example:8443?q={{ input }}", "api.example:8443"),
        ("https://bank.example@other.example/", "other.example"),
        ("https://{{ input }}.example/", ANY_HOST),
        ("https://api.example{% if input %}.other.example{% endif %}/", ANY_HOST),
        ("{{ previous }}", ANY_HOST),
    ],
)
async def test_a_host_is_named_only_when_nothing_filled_in_can_change_it(app, url, host):
    assert [call.host for call in Hosts(app.studio).calls(flow(http(url)))] == [host]


async def test_models_tools_and_included_flows_count_and_new_hosts_come_first(app, model):
    studio = app.studio
    tool = {"kind": "http", "name": "crm", "description": "Looks up.", "request": {"url": "https://crm.example/"}}
    await studio.toolbox.save(tool, studio.services)
    studio.flows.create(flow(http("https://inner.example/"), name="Inner"))
    before = flow(llm("ask", "Hi"))
    agent = {"id": "helper", "type": "agent", "tools": ["crm", "read_page", "get_weather", "add"]}
    after = flow(llm("ask", "Hi"), group("g", x=[agent]), {"id": "sub", "type": "flow", "flow": "Inner"})
    assert [(call.host, call.steps, call.new) for call in Hosts(studio).calls(after, before)] == [
        ("api.open-meteo.com", ["helper"], True),
        ("crm.example", ["helper"], True),
        ("geocoding-api.open-meteo.com", ["helper"], True),
        (ANY_HOST, ["helper"], True),
        ("inner.example", ["sub"], True),
        (f"127.0.0.1:{model.server_port}", ["ask", "helper"], False),
    ]
