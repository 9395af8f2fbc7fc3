"""Tools made from OpenAPI documents."""

import json
from pathlib import Path

import pytest

from builder.flow_file import read_data
from nodes_library.errors import FlowloomError
from nodes_library.tools.custom.openapi_document import read_document
from tests.support.services import Response
from tests.support.tools import KEY, add_tool, call, files_holding, refusal, store_secret

pytestmark = pytest.mark.anyio

DOCUMENT = Path(__file__).with_name("yarn_api.yaml").read_text("utf-8")
AS_JSON = json.dumps(read_data(DOCUMENT), default=str, ensure_ascii=False, indent="\t")


@pytest.fixture
async def added(app, server):
    server.routes |= {"/openapi.yaml": DOCUMENT.encode(), "*": {"ok": True}}
    store_secret(app, "store", f"{server.url}/v1")
    return await add_tool(
        app, kind="openapi", name="yarn", document_url=f"{server.url}/openapi.yaml", connection="store"
    )


async def test_operations_become_tools_and_the_rest_are_named(added):
    assert [tool.name for tool in added.tools] == ["yarn_listYarns", "yarn_saveYarn", "yarn_delete_yarns_id"]
    assert added.data["skipped"] == ["POST /photos: It takes image/png, not JSON, a form or text."]
    assert added.tools[1].parameters["required"] == ["id", "name", "grams"]
    assert "$ref" not in json.dumps(added.tools[1].parameters)


async def test_each_argument_goes_to_its_place(app, server, added):
    arguments = {"colour": ["a&b", "红"], "sizes": "[1, 2]", "filter": {"soft": True}, "country": "no", "X-Trace": "t"}
    assert await call(app, "yarn_listYarns", **arguments) == {"ok": True}
    await call(app, "yarn_saveYarn", id="a/b", body_id="7", name="Wool", grams="50.5")
    fetched, listed, saved = server.requests
    assert listed.target == "/v1/yarns?colour=a%26b&colour=%E7%BA%A2&sizes=1%2C2&filter%5Bsoft%5D=true&country=no"
    assert (listed.headers["X-Trace"], listed.headers["X-Key"], fetched.headers["X-Key"]) == ("t", KEY, None)
    assert (saved.method, saved.target) == ("PUT", "/v1/yarns/a%2Fb")
    assert saved.json == {"id": 7, "name": "Wool", "grams": 50.5}


async def test_bad_arguments_send_nothing(app, server, added):
    assert "should be one of" in await refusal(app, "yarn_listYarns", country="fi")
    assert "address's path" in await refusal(app, "yarn_delete_yarns_id", id="..")
    assert len(server.requests) == 1


async def test_a_refresh_finds_changes_and_a_failed_one_loses_nothing(app, server, added):
    toolbox, services = app.studio.toolbox, app.studio.services
    server.routes["/openapi.yaml"] = DOCUMENT.replace("listYarns", "findYarns").encode()
    await toolbox.refresh("yarn", services)
    server.routes["/openapi.yaml"] = Response(status=500)
    with pytest.raises(FlowloomError, match="500"):
        await toolbox.refresh("yarn", services)
    assert "yarn_findYarns" in toolbox.tools and "yarn_listYarns" not in toolbox.tools


async def test_a_pasted_document_needs_an_address_and_can_be_renamed_without_it(app, server):
    with pytest.raises(FlowloomError, match="Enter the API's address"):
        await add_tool(app, kind="openapi", name="yarn", document=DOCUMENT)
    added = await add_tool(app, kind="openapi", name="yarn", document=DOCUMENT, base_url=server.url)
    await add_tool(app, "yarn", **added.data | {"name": "wool"})
    server.routes["/yarns/1"] = Response(status=204)
    assert await call(app, "wool_delete_yarns_id", id=1) == {"status": 204}


async def test_swagger_2_with_a_form_and_a_key_in_the_query(app, server, home):
    fields = [{"name": "tags", "in": "formData", "type": "array", "items": {"type": "string"}}]
    document = {
        "swagger": "2.0",
        "host": server.host,
        "schemes": ["http"],
        "basePath": "/old",
        "securityDefinitions": {"key": {"type": "apiKey", "in": "query", "name": "key"}},
        "paths": {"/tag": {"post": {"operationId": "tag", "parameters": fields}}},
    }
    server.routes["/old/tag"] = lambda request: [request.form, request.target]
    store_secret(app, "store", server.url)
    await add_tool(app, kind="openapi", name="old", document=json.dumps(document), connection="store")
    assert await call(app, "old_tag", tags=["a", "b c"]) == [{"tags": "a,b c"}, "/old/tag?key=[secret]"]
    assert server.requests[0].query == {"key": KEY}
    assert files_holding(home, "marker-key") == []


@pytest.mark.parametrize(
    "saved",
    [
        DOCUMENT.replace("\n", "\r\n").encode("utf-8-sig"),
        DOCUMENT.encode("utf-16"),
        "\ufeff" + AS_JSON,
        AS_JSON.encode("utf-16"),
    ],
    ids=["windows", "utf-16", "json-with-mark", "json-utf-16"],
)
def test_however_it_was_saved(saved):
    assert read_document(saved) == read_document(DOCUMENT)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("paths:\n  /a: [\n", "line 3"),
        ("name: A flow", "not an OpenAPI document"),
        ("paths: {/a: {get: {parameters: [{$ref: '#/gone'}]}}}", "'#/gone' points to nothing"),
        ("paths: {/a: {$ref: 'more.yaml'}}", "points to another file"),
        ("paths: {/a: {get: {parameters: [{name: q, in: Query}]}}}", "'q' is in 'Query'"),
        ("paths: {/a: {get: 3}}", "not written as OpenAPI describes"),
        ("paths: &loop {/a: *loop}", "holds itself"),
    ],
)
def test_a_bad_document_says_why(document, message):
    with pytest.raises(FlowloomError, match=message):
        read_document(document)
