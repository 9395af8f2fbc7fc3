"""A flow together with all that it needs: other flows, users' tools, connections and the hosts that it calls."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, count

from builder.bundle import ToolData, included_flows, included_tools, is_program, own_part, tool_names
from builder.export.naming import Kind, Name, names_in, names_in_tool, renamed, renamed_tool
from builder.tree import Document, StepData, walk
from nodes_library.node import Node
from nodes_library.plugins import node_types
from nodes_library.values import as_text

ANY_HOST = "any address, chosen while it runs"

_CONSTANT = re.compile(r"\A\{\{\s*constants\.(\w+)\s*\}\}")
_TOOL_HOSTS = {
    "web_search": ["html.duckduckgo.com", "api.tavily.com"],
    "read_page": [ANY_HOST],
    "get_weather": ["geocoding-api.open-meteo.com", "api.open-meteo.com"],
}


@dataclass
class Parts:
    main: Document
    flows: dict[str, Document] = field(default_factory=dict)
    """By the name under which they are included."""
    tools: dict[str, ToolData] = field(default_factory=dict)

    @classmethod
    def of(cls, document: Document, find_flow: Callable[[str], Document | None], saved: Iterable[ToolData]) -> "Parts":
        """What the document carries comes before what is saved. Whatever it does not need is left out."""
        parts, carried = cls(own_part(document)), included_flows(document)
        own = included_tools(document)
        # A file has no command for a server that runs as a program, so one that was added by hand stands in.
        choices = [*filter(is_program, own), *saved, *(data for data in own if not is_program(data))]
        owners = {name: data for data in choices for name in tool_names(data)}
        wanted = names_in(parts.main)
        for kind, name in wanted:
            if kind == "flow" and name not in parts.flows and (found := carried.get(name) or find_flow(name)):
                parts.flows[name] = own_part(found)
                wanted += names_in(found)
            elif kind == "tool" and (data := owners.get(name)) and data["name"] not in parts.tools:
                parts.tools[data["name"]] = data
                wanted += names_in_tool(data)
        return parts

    @property
    def documents(self) -> list[Document]:
        return [self.main, *self.flows.values()]

    @property
    def steps(self) -> list[StepData]:
        return [step for document in self.documents for step in walk(document)]

    def named(self, kind: Kind) -> list[str]:
        names = chain(*map(names_in, self.documents), *map(names_in_tool, self.tools.values()))
        return list(dict.fromkeys(name for its_kind, name in names if its_kind == kind))

    def by_name(self) -> "Parts":
        """The same, with each flow included once and under its own name, since ids mean nothing elsewhere."""
        unknown = set(self.named("flow")) - set(self.flows)
        flows: dict[str, Document] = {}
        names: dict[Name, str] = {}
        for reference, document in self.flows.items():
            name = next((name for name, other in flows.items() if other == document), None)
            name = name or free_name(as_text(document.get("name")) or reference, {*unknown, *flows})
            flows[name], names["flow", reference] = document, name
        tools = {name: renamed_tool(data, names) for name, data in self.tools.items()}
        return Parts(renamed(self.main, names), {name: renamed(each, names) for name, each in flows.items()}, tools)

    def model_connections(self) -> list[str | None]:
        """The connections that are asked, with None for the default one."""
        askers = [asker for step in self.steps if (asker := _asker(step)) is not None]
        default: list[str | None] = [None] * any(not asker.get("connection") for asker in askers)
        return [*default, *self.named("connection")]

    def hosts(self) -> list[str]:
        """Where steps and tools send requests, apart from chat models."""
        addresses = [address for document in self.documents for address in _step_addresses(document)]
        addresses += [address for data in self.tools.values() for address in _addresses(data)]
        of_tools = [host for name in self.named("tool") for host in _TOOL_HOSTS.get(name, ())]
        return sorted({*map(_host, addresses), *of_tools}, key=lambda host: (host == ANY_HOST, host))


def free_name(name: str, taken: Container[str], joint: str = " ") -> str:
    return next(free for free in chain([name], (f"{name}{joint}{n}" for n in count(2))) if free not in taken)


def router_of(step: StepData) -> dict[str, object]:
    """A group's router with its way of deciding filled in, or nothing."""
    router = step.get("router")
    return {"by": "meaning", **router} if step.get("type") == "parallel" and isinstance(router, dict) else {}


def router_asks_model(step: StepData) -> bool:
    router = router_of(step)
    return router.get("by") == "model" or (router.get("by") == "meaning" and bool(router.get("ask_model_when_unsure")))


def _asker(step: StepData) -> dict[str, object] | None:
    """The settings that choose the step's model, if it asks one."""
    if router_asks_model(step):
        return router_of(step)
    fields = node_types().get(str(step.get("type")), Node).model_fields.values()
    hints = [each.json_schema_extra for each in fields if isinstance(each.json_schema_extra, dict)]
    return step if any(each.get("widget") == "connection" for each in hints) else None


def _step_addresses(document: Document) -> Iterator[str]:
    constants = document["constants"] if isinstance(document.get("constants"), dict) else {}
    for step in walk(document):
        if step.get("type") == "http":
            yield _CONSTANT.sub(lambda found: as_text(constants.get(found[1], found[0])), as_text(step.get("url")), 1)


def _addresses(data: ToolData) -> Iterator[str]:
    if data["kind"] == "openapi":
        for operation in data.get("operations", ()):
            yield (data.get("base_url") or operation["server"]).rstrip("/") + operation["path"]
        if data.get("document_url"):
            yield data["document_url"]
    elif url := data.get("request", data).get("url"):
        yield url


def _host(address: str) -> str:
    found = re.match(r"\s*https?://([^/?#]*)", address, re.IGNORECASE)
    if not found or "{" in found[1]:
        return ANY_HOST
    # A look-alike letter from another script shows for what it is.
    return found[1].rpartition("@")[2].lower().encode("unicode_escape").decode() or ANY_HOST
