"""Routing by a chat model. The prompts are short and the answers flat, so that a small local model can manage them."""

from typing import Any

from nodes_library.models.asking import Asker
from nodes_library.models.failures import Unusable
from nodes_library.models.fields import AnswerField, Remark
from nodes_library.models.memory import clip
from nodes_library.models.messages import Conversation, user
from nodes_library.routing.route import Option, Route
from nodes_library.step import Step
from nodes_library.values import as_text, shorten

TURNS = 4
TURN_CHARACTERS = 800
MESSAGE_CHARACTERS = 8_000
EXAMPLES = 5

_PICK_ONE = "Pick the one branch that should handle the user's message. Do not answer the message."
_PICK_MANY = (
    "Split the user's message into its separate requests, and give each to the branch that should handle it. "
    "Use only the branches that are needed, or none if none fits. Do not answer the message."
)
_QUESTION = "The request, in the user's language, with every name and number needed to understand it alone"


async def route_by_model(
    step: Step,
    message: Any,
    options: list[Option],
    *,
    many: bool,
    instructions: str,
    connection: str | None,
    model: str | None,
) -> Route:
    """Picks nothing when the model finds no fit or writes junk. A model that cannot be reached is an error."""
    offered = [option for option in options if not option.otherwise or option.description or option.examples]
    text = as_text(message)
    if not offered or not text.strip():
        return Route({}, "The message is empty." if offered else "There is no branch to choose from.")
    names = [option.name for option in offered]
    if not many and not any(option.otherwise for option in offered):
        offered.append(Option(_unused("none", names), "Nothing above fits"))
    branch = AnswerField(name="branch", type="choice", options=[option.name for option in offered])
    if many:
        fields = [AnswerField(name="requests", fields=[branch, AnswerField(name="question", description=_QUESTION)])]
    else:
        # Asked "why", a small model answers the message itself, at length.
        fields = [branch, Remark(name="intent", description="What the user wants, in a few words")]
        text = clip(text, MESSAGE_CHARACTERS)
    parts = (_PICK_MANY if many else _PICK_ONE, "Branches:\n" + "\n".join(map(_line, offered)), instructions.strip())
    conversation = Conversation("\n\n".join(filter(None, parts)), [user(await _after_recent_turns(step, text))])
    try:
        answer = await Asker([(connection or None, model)]).fields(step, conversation, fields)
    except Unusable as junk:
        return Route({}, f"The model named no branch that exists: {junk.fault}.")
    if many:
        return _split(answer["requests"], message, offered)
    why = shorten(answer["intent"], 200)
    if answer["branch"] not in names:
        return Route(
            {}, f"The model found that no branch fits ({why})." if why else "The model found no branch to fit."
        )
    return Route({answer["branch"]: message}, f"The model read it as: {why}" if why else "The model picked it.")


def _unused(label: str, names: list[str]) -> str:
    while label in (name.strip().casefold() for name in names):
        label += "_"
    return label


def _line(option: Option) -> str:
    line = f"- {option.name}"
    if option.description:
        line += f": {shorten(option.description, 2000)}"
    if option.examples:
        line += f" (such as {', '.join(as_text([example])[1:-1] for example in option.examples[:EXAMPLES])})"
    return line + (" Also anything that fits no other branch." if option.otherwise else "")


async def _after_recent_turns(step: Step, text: str) -> str:
    """Earlier turns go in as text: as messages of its own, a small model would copy their style and answer."""
    turns = await step.chat.turns(step.id, TURNS)
    if not turns:
        return text
    lines = (
        f"User: {clip(turn.message, TURN_CHARACTERS)}\nAssistant: {clip(turn.answer, TURN_CHARACTERS)}"
        for turn in turns
    )
    return "\n".join(["Earlier in the chat, only for context:", *lines, "", "The user's message:", text])


def _split(requests: list[dict[str, str]], message: Any, options: list[Option]) -> Route:
    # A small model sometimes copies an example in place of the request. The branch then gets the whole message.
    copied = {example for option in options for example in option.examples if example not in as_text(message)}
    questions: dict[str, list[str]] = {}
    for request in requests:
        question = request["question"].strip()
        questions.setdefault(request["branch"], []).append("" if question in copied else question)
    picked = {name: "\n".join(dict.fromkeys(filter(None, asked))) or message for name, asked in questions.items()}
    why = "; ".join(f"{name}: {shorten(question, 120)}" for name, question in picked.items())
    return Route(picked, why or "The model found no branch to fit.")
