import os
import subprocess
import sys

import pytest
import yaml

from builder.plan import Plan
from flowloom.sharing.snippets import Snippets
from tests.support.harness import flow, text
from tests.support.server import API_KEY
from tests.support.sharing import new_key


def test_a_flow_is_uploaded_saved_and_deleted(server):
    made = server.api.post("/flows", content="flowloom: 1\nname: Ünï 问\nsteps: [{id: a, type: nope}]")
    flow_id = made.json()["id"]
    assert (made.status_code, "no node type 'nope'" in made.json()["problems"][0]) == (201, True)
    assert [
        server.api.post(f"/flows/{flow_id}/{what}", json=body).status_code
        for what, body in (("runs", {"input": ""}), ("links", {}))
    ] == [422, 422]
    assert [each["id"] for each in server.api.get("/flows?search=ünï").json()] == [flow_id]
    save = {"document": flow(text("a", "ok")), "revision": 1}
    assert [server.api.put(f"/flows/{flow_id}", json=save).status_code for _ in range(2)] == [200, 409]
    assert server.api.get(f"/flows/{flow_id}").json()["document"] == save["document"]
    assert [server.api.request(how, f"/flows/{flow_id}").status_code for how in ("DELETE", "GET", "DELETE")] == [
        204,
        404,
        404,
    ]


def test_a_download_brings_its_sub_flows_and_can_be_previewed_and_uploaded(server):
    call = {"id": "call", "type": "http", "url": "https://shop.example/orders"}
    inner = server.add(flow(call, name="Inner part"))
    outer = server.add(flow({"id": "sub", "type": "flow", "flow": inner}, name="外/层"))
    file = server.api.get(f"/flows/{outer}/file").content
    server.api.delete(f"/flows/{inner}")
    assert (yaml.safe_load(file)["name"], b"shop.example" in file) == ("外/层", True)
    assert server.api.post("/flows/preview", content=file).json()["hosts"] == ["shop.example"]
    assert server.api.post("/flows", content=file).json()["problems"] == []


@pytest.mark.parametrize(
    ("content", "status"), [(b"", 422), (b"\xff\xfe\x00", 422), (b"a: [", 422), (b" " * 5_000_001, 413)], ids=range(4)
)
def test_an_upload_that_is_no_flow_is_refused(server, content, status):
    reply = server.api.post("/flows", content=content)
    assert (reply.status_code, list(reply.json())) == (status, ["error"])


@pytest.mark.parametrize(("kind", "own_key"), [("curl", True), ("curl", False), ("python", False), ("openai", True)])
def test_the_share_panel_lines_work_as_pasted(server, kind, own_key):
    sample = 'It\'s "$HOME" `pwd` \\ {{ x }} 你好\nline two'
    inputs = [{"name": "it's", "type": "yes_no"}, {"name": "size", "type": "choice", "options": ["S", "M"]}]
    document = flow(text("a", "{{ input }}|{{ inputs.size }}"), samples=[sample], inputs=inputs)
    flow_id = server.add(document)
    snippets = Snippets(server.url, flow_id, Plan(document).header, new_key(server, flow_id) if own_key else None)
    command = ["sh" if kind == "curl" else sys.executable, "-c", getattr(snippets, kind)()]
    settings = os.environ | ({} if own_key else {"FLOWLOOM_API_KEY": API_KEY})
    printed = subprocess.run(command, env=settings, capture_output=True, text=True, check=True).stdout
    assert (yaml.safe_load(printed)["output"] if kind == "curl" else printed[:-1]) == f"{sample}|S"
