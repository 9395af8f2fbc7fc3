"""Telling the language of a text, cutting it into parts, and embedding it."""

import subprocess
import sys

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nodes_library.meaning.clauses import MOST_PARTS, clauses, passages

pytestmark = pytest.mark.anyio

ENGLISH = [
    "refund",
    "refnd plz",
    "Is the café open?",
    "Xiaomi Redmi price",
    "Do you have 小米 phones in stock?",
    "flights to Los Angeles",
    "order AB-1002, see https://example.com/de/la/une",
    "1234",
]
FOREIGN = [
    "退款",
    "iPhone 15 有货吗",
    "Où est mon colis ?",
    "donde esta mi pedido",
    "Je veux un remboursement",
    "Wo bleibt mein Paket",
    "Quero devolver este produto",
    "Где посылка",
    "أين طلبي",
    "Đơn hàng của tôi đâu",
]


async def test_english_is_told_from_other_languages(meaning):
    texts = ENGLISH + FOREIGN
    verdicts = await meaning.in_english(texts)
    assert [text for text, english in zip(texts, verdicts, strict=True) if english is False] == FOREIGN


@given(st.lists(st.sampled_from(["one two three", " and ", ". ", "，", "另外", "快递到哪了", "\n", "x" * 300])))
def test_parts_lose_nothing(pieces):
    text = "".join(pieces * 3)
    for parts in clauses(text), passages(text):
        assert "".join(parts) == text
        assert len(parts) <= MOST_PARTS


@pytest.mark.parametrize(("model", "alike"), [("english", "A kitten is napping"), ("multilingual", "小猫在睡觉")])
async def test_like_texts_lie_close_whatever_their_company(meaning, model, alike):
    vectors = await meaning.embed(["The cat sleeps", alike, "Interest rates rose", *["filler " * 500] * 2, ""], model)
    assert (vectors**2).sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert vectors[0] @ vectors[1] > 0.5 > 0.2 > vectors[0] @ vectors[2]
    assert (await meaning.embed([alike], model))[0] @ vectors[1] > 0.999
    assert (await meaning.embed([], model)).shape == (0, 384)


async def test_the_multilingual_model_comes_back_after_a_crash(meaning):
    before = await meaning.embed(["你好"], "multilingual")
    server = psutil.Process(meaning._workers["multilingual"].encoder._server.pid)
    server.kill()
    server.wait()
    assert (await meaning.embed(["你好"], "multilingual")) == pytest.approx(before, abs=1e-4)


def test_nothing_heavy_loads_before_first_use():
    program = """
import sys, flowloom.builtin_model, nodes_library.meaning, nodes_library.routing.by_meaning
nodes_library.meaning.Meaning(), flowloom.builtin_model.BuiltinModel(".")
print(*{"numpy", "onnxruntime", "tokenizers", "huggingface_hub", "gguf", "xllamacpp"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []
