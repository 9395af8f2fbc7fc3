"""What a node sees while it runs."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from nodes_library.questions import Answer, Question
from nodes_library.services import Chat, Services

T = TypeVar("T")


class Step(Protocol):
    """One step of one run, in one item and round.

    A step that waited, failed or crashed is run again from its start. Work wrapped in `once` is not done again.
    """

    @property
    def id(self) -> str: ...
    @property
    def services(self) -> Services: ...
    @property
    def chat(self) -> Chat: ...

    @property
    def names(self) -> Mapping[str, Any]:
        """What templates can read here, looked up on demand. A skipped step is None."""

    @property
    def files(self) -> Sequence[dict[str, Any]]:
        """The descriptors of the files attached to the message."""

    @property
    def detail(self) -> dict[str, Any]:
        """JSON to keep in the trace beside the output."""

    def fill(self, value: Any) -> Any:
        """Fill in a template, or every text inside a list or object. A lone `{{ name }}` keeps its type."""

    def text(self, template: str) -> str:
        """Fill in a template, as text."""

    async def once(self, part: str, work: Callable[["Step"], Awaitable[T]]) -> T:
        """Do `work`, which returns JSON, unless the journal has its result already.

        `part` names it within this step. `work` gets a step of its own, with its own `detail`, usage and parts.
        """

    async def act(self, what: str, work: Callable[[], Awaitable[Any]]) -> Any:
        """Do `work`, which changes something outside, such as sending an email. At most once in a step or part.

        If a crash or Stop cut it off before, a person decides first whether it is done again. `what` is for them, and
        follows "was cut off while", as in "sending an email to Ana".
        """

    async def ask(self, part: str, question: Question) -> Answer:
        """A person's answer. Until there is one, this raises `Waiting`."""

    async def run_flow(self, reference: str, message: Any, inputs: Mapping[str, Any]) -> Any:
        """The answer of a saved flow that the node named in `subflows`."""

    def count_model_call(self) -> None:
        """Call before each request to a model. Raises `StepError` at the run's cap."""

    def count_tokens(self, sent: int, received: int) -> None: ...

    def stream(self, text: str) -> None:
        """Show the next piece of this step's output as it is written."""

    def restart_stream(self) -> None:
        """Take back the pieces shown so far, as when they came before a tool call."""

    def progress(self, text: str) -> None:
        """Say what the step is busy with, such as a download."""
