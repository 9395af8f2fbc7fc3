"""Lines that call a flow, and work as they are pasted."""

import json
import shlex
from dataclasses import dataclass
from typing import Any

from builder.header import Header, Input

_KEY_VARIABLE = "FLOWLOOM_API_KEY"


@dataclass(frozen=True)
class Snippets:
    address: str
    flow: str
    header: Header
    key: str | None = None
    """Without one, the lines read it from the environment."""

    def curl(self) -> str:
        return (
            f"curl {shlex.quote(self._runs_url())} \\\n"
            f'  -H "Authorization: Bearer {self.key or "$" + _KEY_VARIABLE}" \\\n'
            '  -H "Content-Type: application/json" \\\n'
            f"  -d {shlex.quote(json.dumps({'input': self._message(), **self._inputs()}, ensure_ascii=False))}"
        )

    def python(self) -> str:
        return (
            f"import json{'' if self.key else ', os'}\n"
            "from urllib.request import Request, urlopen\n\n"
            f"key = {self._python_key()}\n"
            "request = Request(\n"
            f"    {self._runs_url()!r},\n"
            f"    json.dumps({ {'input': self._message(), **self._inputs()}!r}).encode(),\n"
            "    {'Authorization': 'Bearer ' + key, 'Content-Type': 'application/json'},\n"
            ")\n"
            "result = json.load(urlopen(request))\n"
            "print(result['error'] or result['waiting'] or result['output'])"
        )

    def openai(self) -> str:
        inputs = f"    extra_body={self._inputs()!r},\n" if self._inputs() else ""
        return (
            f"{'' if self.key else 'import os' + chr(10)}from openai import OpenAI\n\n"
            f"client = OpenAI(base_url={self.address + '/v1'!r}, api_key={self._python_key()})\n"
            "reply = client.chat.completions.create(\n"
            f"    model={self.flow!r},\n"
            f"    messages=[{{'role': 'user', 'content': {self._message()!r}}}],\n"
            f"{inputs})\n"
            "print(reply.choices[0].message.content)"
        )

    def mcp(self) -> str:
        headers = {"Authorization": f"Bearer {self.key or '${' + _KEY_VARIABLE + '}'}"}
        server = {"type": "http", "url": f"{self.address}/mcp", "headers": headers}
        return json.dumps({"mcpServers": {"flowloom": server}}, indent=2)

    def _runs_url(self) -> str:
        return f"{self.address}/api/flows/{self.flow}/runs"

    def _python_key(self) -> str:
        return repr(self.key) if self.key else f"os.environ[{_KEY_VARIABLE!r}]"

    def _message(self) -> str:
        return self.header.samples[0] if self.header.samples else "Hello"

    def _inputs(self) -> dict[str, Any]:
        return {"inputs": {field.name: _example(field) for field in self.header.inputs}} if self.header.inputs else {}


def _example(field: Input) -> Any:
    if field.default is not None:
        return field.default
    return {"text": "text", "number": 1, "yes_no": True, "choice": next(iter(field.options), "")}[field.type]
