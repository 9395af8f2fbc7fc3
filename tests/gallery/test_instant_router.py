"""With no key, messages that share no keyword with the examples reach the right branch. The labels are model-made."""

import re

import pytest

from builder.tree import find
from flowloom import gallery

pytestmark = pytest.mark.anyio

SMALL_WORDS = {
    "a",
    "an",
    "and",
    "are",
    "do",
    "for",
    "i",
    "in",
    "is",
    "it",
    "me",
    "my",
    "of",
    "the",
    "this",
    "to",
    "you",
}
ANSWERS = {"order": "order_answer", "product": "product_answer", "refund": "refund_answer", "other": "sorry"}


def keywords(text):
    """English words, and pairs of Chinese characters."""
    return set(re.findall(r"[a-z]+", text.lower())) - SMALL_WORDS | set(re.findall(r"(?=([一-龥]{2}))", text))


@pytest.mark.parametrize(
    ("branch", "message"),
    [
        ("order", "Did the courier dispatch my parcel yet?"),
        ("product", "Price of the headphones?"),
        ("refund", "Reimburse me, the lamp is faulty"),
        ("other", "Tell me a joke about penguins"),
        ("order", "包裹寄出没有"),
        ("product", "耳机售价是几美元"),
        ("refund", "质量太差，把钱还给我"),
        ("other", "讲一个企鹅的笑话"),
    ],
)
async def test_a_message_reaches_its_branch_in_its_language(app, branch, message):
    described = next(
        each for each in find(gallery.example("instant-router"), "desk")["branches"] if each["name"] == branch
    )
    assert not keywords(message) & keywords(
        " ".join([described.get("description", ""), *described.get("examples", [])])
    )
    result = await app.run("gallery:instant-router", message)
    assert [name for name, step in ANSWERS.items() if step in result.state] == [branch]
    assert result.output.isascii() == message.isascii()
    assert result.usage.model_calls == 0
