"""The features of the HTTP API, `/v1`, MCP and published links."""

from base64 import b64encode
from typing import Any

from benchmarks.features.scene import Scene, Trials, fresh, timed
from tests.support.sharing import Visitor, events_in, publish


def api(scene: Scene) -> Trials:
    def get(path: str) -> Any:
        return scene.api.get(path).raise_for_status()

    def post(path: str, **body: Any) -> Any:
        return scene.api.post(path, **body).raise_for_status().json()

    def save(saved: dict[str, Any]) -> Any:
        saved["document"]["steps"][0]["instructions"] = fresh()
        body = {name: saved[name] for name in ("document", "revision")}
        return scene.api.put(f"/flows/{scene.desk}", json=body).json()["problems"] == []

    def edit() -> None:
        save(get(f"/flows/{scene.desk}").json())

    def run(flow_id: str, message: str = "x", **more: Any) -> Any:
        return scene.run(flow_id, message, **more)["status"] == "done"

    def send(flow_id: str, message: str, words: str) -> float:
        return timed(lambda: words in str(scene.run(flow_id, message)["output"]))()

    def attach(flow_id: str, name: str, content: bytes) -> Any:
        return run(flow_id, files=[{"name": name, "data": b64encode(content).decode()}])

    def stream() -> Any:
        body = {"input": scene.essay, "stream": True}
        with scene.api.stream("POST", f"/flows/{scene.echo}/runs", json=body) as reply:
            return "".join(each["text"] for each in events_in(reply) if each["type"] == "token") == scene.essay

    def complete() -> Any:
        body = {"model": scene.desk, "messages": [{"role": "user", "content": (message := fresh())}]}
        return message in post(f"{scene.url}/v1/chat/completions", json=body)["choices"][0]["message"]["content"]

    def mcp() -> Any:
        call = {"name": "desk_0", "arguments": {"input": (message := fresh())}}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        headers = {"Accept": "application/json, text/event-stream"}
        return message in scene.api.post(f"{scene.url}/mcp", json=body, headers=headers).text

    def approve(run_id: str) -> Any:
        return post(f"/runs/{run_id}/resume", json={"approved": True})["status"] == "done"

    source = scene.desk_file.read_bytes()
    yield "Open a flow", timed(lambda: get(f"/flows/{scene.desk}"))
    yield "Save an edit", timed(save, lambda: get(f"/flows/{scene.desk}").json())
    yield "Check a file", timed(lambda: post("/flows/preview", content=source)["problems"] == [])
    yield "Import a file", timed(lambda: post("/flows", content=source)["problems"] == [])
    yield "Export as YAML", timed(lambda: b"draft0" in get(f"/flows/{scene.desk}/file").content)
    yield from scene.runs(send)
    yield "Run after an edit", timed(lambda _: run(scene.desk), edit)
    yield "Approve", timed(approve, lambda: scene.run(scene.gated, "x")["run"])
    yield "Open a run", timed(lambda run_id: get(f"/runs/{run_id}"), lambda: scene.run(scene.desk, "x")["run"])
    yield "Publish", timed(lambda: publish(scene, scene.desk))
    link = publish(scene, scene.desk, model_calls_per_message=1000, model_calls_per_day=10**6)
    yield "Run through a link", timed(lambda: "hello " in Visitor(link).say("hello"))
    yield "Run through `/v1`", timed(complete)
    yield "Run through MCP", timed(mcp)
    yield "List flows", timed(lambda: len(get("/flows?limit=1000").json()) > scene.size["flows"])
    yield "List runs", timed(lambda: get(f"/flows/{scene.echo}/runs").json())
    yield "Open a chat", timed(lambda: get(f"/flows/{scene.chat}/threads/long").json()["runs"])
    yield "Go on with a chat", timed(lambda: run(scene.chat, thread="long"))
    yield "Stream an answer", timed(stream)
    yield "Read an attached PDF", timed(lambda file: attach(scene.reader, "a.pdf", file), scene.report)
    yield "Turn a CSV file into xlsx", timed(lambda file: attach(scene.converter, "a.csv", file), scene.table)
