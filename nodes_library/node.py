"""What a node type is: one pydantic class with its settings, its look and its work."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol

from nodes_library.settings import Settings, TemplateValue, setting

if TYPE_CHECKING:
    from nodes_library.step import Step
    from nodes_library.tools.tool import Tool

Kind = Literal["model", "logic", "action", "text", "people"]
"""A node's section in the palette, and its colour."""


@dataclass(frozen=True)
class PaletteEntry:
    """One thing to drag. `settings` make a new step work as dropped."""

    key: str
    title: str
    icon: str
    """The name of a Material Symbols icon."""
    kind: Kind
    about: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    keywords: str = ""


class Catalog(Protocol):
    """What a flow may name, for checking it without running anything."""

    @property
    def tools(self) -> "Mapping[str, Tool]": ...

    def flow(self, reference: str) -> dict[str, Any] | None:
        """The saved flow with this id or name."""

    def collections(self) -> list[str] | None:
        """The names of the document collections. None where they are not known until the run."""


class Node(Settings):
    """Base of all node types. The subclass's docstring is its reference page."""

    type_name: ClassVar[str]
    palette: ClassVar[tuple[PaletteEntry, ...]]
    passes_on: ClassVar[bool] = False
    """True when the output is only what the step was given, which keeps it out of `transcript`."""

    id: str = setting(..., "Name", "Later steps read this step's output by this name.")
    note: str = setting("", "Note", "A remark for people. It changes nothing.", widget="text", advanced=True)
    timeout: float | None = setting(None, "Time limit", "Seconds that one try may take.", advanced=True, gt=0)
    retries: int = setting(
        0, "Retries", "How often to try again after a failure, with growing pauses.", advanced=True, ge=0, le=10
    )
    fallback: TemplateValue = setting(
        None, "Fallback value", "The output to go on with if the step fails.", widget="line", advanced=True
    )

    async def run(self, step: "Step") -> Any:
        """Do the work and return the output, any JSON value. Raise `StepError` to fail with a message."""
        raise NotImplementedError

    def entry(self) -> PaletteEntry:
        """The palette entry whose title, icon and colour this step shows."""
        return self.palette[0]

    def summary(self) -> str:
        """One line for the step's card."""
        return self.entry().about

    def output_keys(self) -> list[str] | None:
        """The keys of the output, when it is an object whose keys are known before the run."""
        return None

    def problems(self, catalog: Catalog) -> Iterator[str]:
        """What is wrong beyond the fields' own rules, each with its cure."""
        return iter(())

    def subflows(self, catalog: Catalog) -> Iterator[str]:
        """The saved flows that this step may run."""
        return iter(())


class Acting(Settings):
    """A further base for node types that may change something outside, which they do through `step.act`."""

    safe_to_repeat: bool = setting(
        False,
        "Safe to repeat",
        "If a crash or Stop cuts it off while it is changing something outside, do that again without asking a person.",
        advanced=True,
    )
