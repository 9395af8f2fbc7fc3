"""Finds a place for the flows and tools of an upload, beside what is saved. Nothing saved is ever changed."""

import secrets
from collections.abc import Iterator
from typing import TYPE_CHECKING

from builder.bundle import ToolData, included_flows, included_tools, is_program, tool_names, without_command
from builder.export.naming import Name, renamed, renamed_tool
from builder.export.parts import Parts, free_name
from builder.tree import Document, walk
from flowloom.flows import UNTITLED, SavedFlow
from nodes_library.tools.custom.kinds import read_definition
from nodes_library.values import as_text, shorten
from storage.flows import FlowContent
from storage.imports import add_together

if TYPE_CHECKING:
    from flowloom.studio import Studio

_NAME_STEM = 56
"""Leaves room for a number within the 64 characters of a tool's name."""


class Placing:
    """A part is reused only if a saved one has its name and is the same all the way down. Any other is added."""

    def __init__(self, studio: "Studio", document: Document, whole: Parts) -> None:
        self.studio, self.main = studio, whole.main
        self.flows = {name: each for name, each in included_flows(document).items() if name in whole.flows}
        needed = [data for data in included_tools(document) if data["name"] in whole.tools and not is_program(data)]
        self.tools = {data["name"]: _as_saved(data) for data in needed}
        saved_tools = {added.name: added.data for added in studio.toolbox.added()}
        self._ids = {name: secrets.token_hex(6) for name in self.flows}
        self._taken = {*saved_tools, *studio.toolbox.tools}
        self._in_use = {*whole.named("tool"), *whole.tools}
        named = {name: studio.flows.store.named(_name(each)) for name, each in self.flows.items()}
        self.same_flows = {name: found[0] for name, found in named.items() if found}
        self.same_tools = {name: without_command(saved_tools[name]) for name in self.tools if name in saved_tools}
        while self._drop_different():
            pass

    def _drop_different(self) -> bool:
        """Adding one part makes those that name it differ too, so this is repeated until nothing changes."""
        self._new_tool_names = dict(self._free_tool_names())
        self._names: dict[Name, str] = {("flow", name): new for name, new in self._ids.items()}
        self._names |= {("flow", name): saved.id for name, saved in self.same_flows.items()}
        for name, new in self._new_tool_names.items():
            pairs = zip(tool_names(self.tools[name]), tool_names(self.tools[name] | {"name": new}), strict=True)
            self._names |= {("tool", old): member for old, member in pairs}
        flows = [name for name, saved in self.same_flows.items() if not self._is_saved_flow(name, saved.document)]
        tools = [name for name, saved in self.same_tools.items() if not self._is_saved_tool(name, saved)]
        self.same_flows = {name: saved for name, saved in self.same_flows.items() if name not in flows}
        self.same_tools = {name: saved for name, saved in self.same_tools.items() if name not in tools}
        return bool(flows or tools)

    def _is_saved_flow(self, name: str, saved: Document) -> bool:
        # As text, because Python holds 1 and true to be equal, and the order of keys can show in an answer.
        return as_text(saved) == as_text(renamed(self.flows[name], self._names))

    def _is_saved_tool(self, name: str, saved: ToolData) -> bool:
        return as_text(saved) == as_text(renamed_tool(self.tools[name], self._names))

    def _free_tool_names(self) -> Iterator[tuple[str, str]]:
        taken = set(self._taken)
        for name, data in self.tools.items():
            if name in self.same_tools:
                continue
            new, number, avoided = name, 1, taken
            while not avoided.isdisjoint(its_names := {new, *tool_names(data | {"name": new})}):
                number += 1
                new, avoided = f"{name[:_NAME_STEM]}_{number}", taken | self._in_use
            taken |= its_names
            yield name, new

    def _flow_names(self) -> list[str]:
        """Free names for the main flow and then for each added one."""
        names: list[str] = []
        for document in (self.main, *(each for name, each in self.flows.items() if name not in self.same_flows)):
            names.append(free_name(_name(document), {*names, *self.studio.flows.store.names_from(_name(document))}))
        return names

    def changes(self) -> Iterator[str]:
        main, *others = self._flow_names()
        if main != _name(self.main):
            yield f"You have a flow of this name, so it is saved as '{shorten(main)}'."
        for name, document in self.flows.items():
            new = None if name in self.same_flows else shorten(others.pop(0))
            yield _change("flow", shorten(_name(document)), new)
        for name in self.tools:
            yield _change("tool", name, self._new_tool_names.get(name))

    def save(self) -> SavedFlow:
        main_id = secrets.token_hex(6)
        added = {self._ids[name]: each for name, each in self.flows.items() if name not in self.same_flows}
        contents = {}
        for (flow_id, document), name in zip({main_id: self.main, **added}.items(), self._flow_names(), strict=True):
            placed = renamed(document, self._names) | ({} if name == _name(document) else {"name": name})
            contents[flow_id] = FlowContent(name, as_text(placed.get("description")), len(list(walk(placed))), placed)
        tools = {
            new: _as_saved(renamed_tool(self.tools[name], self._names) | {"name": new})
            for name, new in self._new_tool_names.items()
        }
        # The main flow goes in last, so that it heads the list of flows.
        add_together(self.studio.database, dict(reversed(contents.items())), tools)
        self.studio.toolbox.reload()
        return self.studio.flows.get(main_id)


def _name(document: Document) -> str:
    return as_text(document.get("name")).strip() or UNTITLED


def _as_saved(data: ToolData) -> ToolData:
    return without_command(read_definition(data).model_dump(mode="json", by_alias=True))


def _change(kind: str, name: str, new: str | None) -> str:
    if new is None:
        return f"It uses your {kind} '{name}', which is the same as the file's."
    return f"It adds the {kind} '{name}'" + ("." if new == name else f" as '{new}', because that name is taken.")
