"""An HTTP request written with templates. The `http` step and users' HTTP tools are both made of one."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, JsonValue

from nodes_library import escaping
from nodes_library.errors import StepError
from nodes_library.settings import Holds, Settings, Template, TemplateValue, setting
from nodes_library.step import Step
from nodes_library.templates import fill, is_lone, render
from nodes_library.values import as_text, shorten

Method = Annotated[
    Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"],
    BeforeValidator(lambda method: method.upper() if isinstance(method, str) else method),
]
Fields = Annotated[dict[str, JsonValue], Holds.LIQUID]
SECRET_HEADERS = ("authorization", "x-api-key", "api-key")
_NO_BODY = {"method": ["GET", "HEAD"]}


class HttpRequest(Settings):
    method: Method = setting("GET", "Method", "GET fetches something; POST sends something.")
    url: Template = setting(..., "Address", "Such as https://example.com/search?q={{ input }}", widget="line")
    connection: str | None = setting(
        None, "Secret", "A stored key. It is sent only to the address that it was stored for.", widget="secret"
    )
    json_body: TemplateValue = setting(
        None, "JSON body", 'Such as {"text": "{{ previous }}"}', widget="json", alias="json", unusual_if=_NO_BODY
    )
    headers: Fields = setting({}, "Headers", "Names and values. Keys belong in a secret.", widget="json", advanced=True)
    form: Fields = setting(
        {}, "Form fields", "Sent as a web form, instead of JSON.", widget="json", advanced=True, unusual_if=_NO_BODY
    )
    body: Template = setting(
        "", "Text body", "Sent as written, instead of JSON.", widget="text", advanced=True, unusual_if=_NO_BODY
    )

    def request_problems(self) -> Iterator[str]:
        if not self.url.strip().lower().startswith(("http://", "https://", "{{", "{%")):
            yield "Enter an address that starts with https:// or http://."
        if sum([self.json_body is not None, bool(self.form), bool(self.body)]) > 1:
            yield "A request has one body. Keep only one of json, form and body."
        for name, value in self.headers.items():
            if name.lower() in SECRET_HEADERS and "{{" not in as_text(value):
                yield f"The header '{name}' holds a key. Store it as a secret and choose that under Secret instead."

    async def send(self, step: Step, names: Mapping[str, Any], seconds: float | None = None) -> Any:
        """The answer's body, parsed when it is JSON."""
        url = render(self.url, names, escaping.in_url)
        headers = {name.lower(): as_text(value) for name, value in fill(self.headers, names).items()}
        form = {
            name: [as_text(item) for item in value] if isinstance(value, list) else as_text(value)
            for name, value in fill(self.form, names).items()
        }
        content_type, body = self._body(headers.get("content-type"), names)
        if content_type:
            headers.setdefault("content-type", content_type)
        secret = await step.services.secret(self.connection) if self.connection else None
        reply = await step.services.network.request(
            self.method, url, headers=headers, form=form or None, body=body, secret=secret, seconds=seconds
        )
        step.detail.update(request=f"{self.method} {reply.url}", status=reply.status)
        return await reply.output(step)

    def _body(self, stated: str | None, names: Mapping[str, Any]) -> tuple[str | None, str | None]:
        typed = self.json_body if isinstance(self.json_body, str) and escaping.looks_like_json(self.json_body) else ""
        if self.json_body is not None and not typed:
            value = fill(self.json_body, names)
            # Text that spells an object, as a model writes one, is meant as that object.
            spelled = isinstance(value, str) and escaping.looks_like_json(value) and escaping.is_json(value)
            return "application/json", value if spelled else as_text([value])[1:-1]
        if not (template := typed or self.body):
            return None, None
        kind = stated or ("application/json" if escaping.looks_like_json(template) else "text/plain; charset=utf-8")
        escape = None if is_lone(template.strip()) else escaping.for_body(kind)
        text = render(template, names, escape)
        if isinstance(escape, escaping.InJson) and not escaping.is_json(text):
            raise StepError(f"The body is not valid JSON. Check its quotes and commas: {shorten(text)}", final=True)
        return kind, text
