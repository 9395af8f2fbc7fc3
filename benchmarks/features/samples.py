"""The flows and files that the features are timed on. No two steps, pages or rows are alike, so no cache helps."""

import json
import random
from typing import Any

from benchmarks.shapes import Document
from nodes_library.documents.tables import write_csv
from tests.support.documents import pdf
from tests.support.harness import flow, group, llm, text

_WORDS = """order parcel refund invoice customer warehouse courier label battery charger warranty receipt address
delay damaged missing return exchange discount voucher stock supplier weight customs tracking signature window polite"""


def prose(words: int, seed: object) -> str:
    return " ".join(random.Random(str(seed)).choices(_WORDS.split(), k=words))


def _section(n: int) -> list[Document]:
    """Ten steps, of which nine run and five call the model."""

    def ask(name: str, reads: str) -> Document:
        prompt = f"{{{{ input }}}}: {prose(20, name)} {{{{ {reads} | truncate: 60 }}}}"
        return dict(llm(name, prompt, instructions=prose(40, (name, "instructions"))))

    urgent = [{"value": "{{ input }}", "op": "contains", "to": "urgent"}]
    branches = [
        {"name": "urgent", "when": urgent, "steps": [ask(f"hurry{n}", f"draft{n}")]},
        {"name": "other", "otherwise": True, "steps": [ask(f"calm{n}", f"draft{n}")]},
    ]
    return [
        ask(f"draft{n}", "previous"),
        {"id": f"desk{n}", "type": "parallel", "router": {"by": "rules", "pick": "one"}, "branches": branches},
        group(f"both{n}", check=[ask(f"check{n}", f"desk{n}")], note=[text(f"note{n}", f"{{{{ draft{n} }}}} {n}")]),
        {"id": f"polish{n}", "type": "repeat", "max_rounds": 2, "steps": [ask(f"better{n}", "previous")]},
        {"id": f"sum{n}", "type": "code", "source": f"input + ' ' + str(len(better{n}) + {n})"},
    ]


def desk(steps: int, *last: Document) -> Document:
    """Model steps, routers, groups, loops and code, in the mix of the gallery."""
    return dict(flow(*(step for n in range(steps // 10) for step in _section(n)), *last, name=f"Desk {len(last)}"))


def each_line(**step: Any) -> Document:
    each = {"id": "each", "type": "for_each", "steps": [{"id": "work", **step}]}
    return dict(flow(each, text("count", "{{ each.size }} answers"), name="Each line", max_model_calls=1000))


def router(branches: int) -> Document:
    ways = [
        {"name": f"way {n}", "examples": [prose(8, (n, k)) for k in range(5)], "steps": [text(f"t{n}", "Routed")]}
        for n in range(branches)
    ]
    return dict(flow({"id": "desk", "type": "parallel", "router": {"by": "meaning", "pick": "one"}, "branches": ways}))


def openapi(operations: int) -> bytes:
    def operation(n: int) -> dict[str, Any]:
        fields = [{"name": f"field{k}", "in": "query", "schema": {"type": "string"}} for k in range(5)]
        return {"operationId": f"find{n}", "summary": prose(8, n), "parameters": fields, "responses": {}}

    paths = {f"/things{n}": {"get": operation(n)} for n in range(operations)}
    about = {
        "openapi": "3.1.0",
        "info": {"title": "Things", "version": "1"},
        "servers": [{"url": "https://api.example"}],
    }
    return json.dumps(about | {"paths": paths}).encode()


def agent() -> Document:
    step: dict[str, Any] = {"id": "work", "type": "agent", "tools": ["add"], "max_steps": 50}
    return dict(flow(step, name="Agent"))


def converter() -> Document:
    sheet = {"id": "sheet", "type": "file", "name": "rows.xlsx", "content": "{{ files.first.rows }}"}
    return dict(flow(sheet, name="To xlsx"))


def reader() -> Document:
    return dict(flow(text("read", "{{ files.first.pages.size }} pages"), name="Reader"))


def report(pages: int, seed: object) -> bytes:
    return bytes(pdf(*(prose(300, (seed, page)) for page in range(pages))))


def table(rows: int, seed: object) -> bytes:
    return write_csv([("id", "what", "price"), *((n, prose(5, (seed, n)), f"{n}.50") for n in range(rows))])


def cases(rows: int) -> bytes:
    return write_csv([("input", "contains"), *((f"{prose(8, n)} {n}", str(n)) for n in range(rows))])
