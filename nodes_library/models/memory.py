"""What a step remembers of its chat: the latest whole turns that fit."""

from nodes_library.models.messages import Message, assistant, user
from nodes_library.services import Turn
from nodes_library.values import as_text

TURNS = 20
CHARACTERS = 32_000
TEXT_CHARACTERS = 12_000
RESULT_CHARACTERS = 2_000


def clip(text: str, most: int) -> str:
    """A long text without its middle."""
    if len(text) <= most:
        return text
    return f"{text[: most * 3 // 4]}\n[… {len(text) - most:,} characters left out …]\n{text[-(most // 4) :]}"


def to_remember(calls: list[Message]) -> list[Message]:
    """An agent's tool calls and their results, as later turns will see them."""
    return [
        {**message, "content": clip(message["content"], RESULT_CHARACTERS)} if message["role"] == "tool" else message
        for message in calls
    ]


def recall(turns: list[Turn], *, with_calls: bool) -> list[list[Message]]:
    """Earlier turns, oldest first. A tool call is never parted from its result."""
    kept: list[list[Message]] = []
    room = CHARACTERS
    for turn in reversed(turns):
        question, answer = _ends(turn)
        room -= _size(question) + _size(answer)
        calls = turn.calls if with_calls else []
        if not kept:
            calls = _last_rounds(calls, room)
        room -= sum(map(_size, calls))
        if room < 0 and kept:
            break
        kept.append([question, *calls, answer])
    return kept[::-1]


def _ends(turn: Turn) -> tuple[Message, Message]:
    # Several providers refuse a message with no text.
    question, answer = (clip(text, TEXT_CHARACTERS).strip() or "(nothing)" for text in (turn.message, turn.answer))
    return user(question), assistant(answer)


def _last_rounds(calls: list[Message], room: int) -> list[Message]:
    start = len(calls)
    for index in reversed(range(len(calls))):
        room -= _size(calls[index])
        if room < 0:
            break
        if calls[index]["role"] == "assistant":
            start = index
    return calls[start:]


def _size(message: Message) -> int:
    return len(message["content"]) + len(as_text(message.get("tool_calls")))
