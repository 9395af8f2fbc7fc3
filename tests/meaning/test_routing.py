"""A router by meaning, on the real models."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from builder.flow_file import read_data
from nodes_library.meaning import classifier
from nodes_library.routing.by_meaning import choose_model
from nodes_library.routing.route import Option

pytestmark = pytest.mark.anyio

SHOP = read_data(Path(__file__).with_name("shop.yaml").read_bytes())
OTHER = Option("other", otherwise=True)


def shop(*languages):
    return [
        Option(name, branch["description"], [example for language in languages for example in branch[language]])
        for name, branch in SHOP["branches"].items()
    ]


DESK = [*shop("en", "zh"), OTHER]


@pytest.mark.parametrize(
    ("message", "branch"),
    [
        ("Any news on that shipment?", "order"),
        ("Any wireless earbuds available?", "product"),
        ("Please reimburse me", "refund"),
        ("Who won yesterday's football match?", "other"),
        ("物流信息查一下", "order"),
        ("手机什么价格", "product"),
        ("多扣的费用请返还", "refund"),
        ("明天天气怎么样", "other"),
    ],
)
async def test_the_instant_router_needs_no_keyword(app, message, branch):
    result = await app.run("gallery:instant-router", message)
    answers = {"order": "order_answer", "product": "product_answer", "refund": "refund_answer", "other": "sorry"}
    assert [name for name, step in answers.items() if step in result.state] == [branch]
    assert result.usage.model_calls == 0


@pytest.mark.parametrize(("language", "least"), [("en", 0.9), ("zh", 0.8), ("more", 0.9)])
async def test_most_messages_reach_their_branch(route, language, least):
    cases = [(message, name) for name, messages in SHOP["messages"][language].items() for message in messages]
    wrong = [message for message, name in cases if next(iter((await route(message, DESK)).picked), "other") != name]
    assert len(wrong) <= (1 - least) * len(cases), wrong


async def test_picking_one_passes_the_message_on_and_says_why(route):
    message = {"subject": "Parcel", "body": "When will my delivery arrive?"}
    found = await route(message, DESK)
    assert found.picked == {"order": message}
    assert found.why == "99% sure of “order”: the message is closest to “When will the delivery arrive?”."
    assert list(found.scores) == ["order", "product", "refund"]
    assert found.scores["order"] > 0.9
    assert not found.unsure


@pytest.mark.parametrize("message", ["What is the capital of Peru?", "", "  ", None, "🙂", "\ud800"])
async def test_nothing_fits_only_when_there_is_an_otherwise(route, message):
    assert (await route(message, DESK)).picked == {}
    closest = await route(message, shop("en"))
    assert list(closest.picked.values()) == [message]
    assert closest.unsure


async def test_an_otherwise_branch_with_examples_is_picked_like_any_other(route):
    options = [*shop("en"), Option("staff", examples=["Let me talk to a human"], otherwise=True)]
    assert list((await route("I need to speak with a real person", options)).picked) == ["staff"]
    assert (await route("Hello", [OTHER])).picked == {}


@pytest.mark.parametrize(
    "options",
    [
        [Option("a", examples=["Will it rain today?"]), Option("b", examples=["Tell me a joke"])],
        [Option("a", "Questions about the weather"), Option("b", "Jokes and humour")],
        [Option("weather_forecast"), Option("tellJoke")],
        [Option("天气"), Option("笑话")],
    ],
)
async def test_one_example_a_description_or_a_name_is_enough(route, options):
    for message, expected in [("Is a storm coming?", options[:1]), ("Say something funny", options[1:])]:
        assert list((await route(message, [*options, OTHER])).picked) == [option.name for option in expected]
    assert (await route("Reset my bank password", [*options, OTHER])).picked == {}


async def test_more_examples_than_are_solved_at_once(route, monkeypatch):
    monkeypatch.setattr(classifier, "SOLVED_AT_ONCE", 100)
    things = ["bicycle", "piano", "laptop", "kettle", "sofa", "camera", "tent", "guitar", "fridge", "watch", "boat"]
    things += ["lamp", "oven", "drone", "printer"]
    acts = ["buy", "repair", "sell", "rent", "clean", "insure", "paint", "recycle", "deliver", "photograph"]
    options = [Option(f"{act} {thing}", examples=[f"I want to {act} a {thing}"]) for thing in things for act in acts]
    assert list((await route("Could you fix my bike?", [*options, OTHER])).picked) == ["repair bicycle"]
    assert (await route("Who is the king of Spain?", [*options, OTHER])).picked == {}


@pytest.mark.parametrize("many", [False, True])
async def test_a_request_at_the_end_of_a_megabyte_is_found(route, many):
    message = "The hills were green and the birds sang. " * 24_000 + "I want a refund, please return my money."
    assert (await route(message, DESK, many)).picked == {"refund": message}


@pytest.mark.parametrize(
    ("message", "picked"),
    [
        (
            "Where is my parcel, and how much is the keyboard?",
            {"order": "Where is my parcel", "product": "how much is the keyboard?"},
        ),
        (
            "Hi there. My name is Kim. When will it arrive? Also I'd like to return the shoes.",
            {"order": "Hi there. My name is Kim. When will it arrive?", "refund": "I'd like to return the shoes."},
        ),
        ("我的快递到哪了？另外耳机多少钱？", {"order": "我的快递到哪了？", "product": "耳机多少钱？"}),
        ("Is the coat in stock in black and white?", {"product": "Is the coat in stock in black and white?"}),
        ("Tell me a joke and what's the weather in Paris", {}),
    ],
)
async def test_picking_many_gives_each_branch_its_clauses(route, message, picked):
    assert (await route(message, DESK, many=True)).picked == picked


@pytest.mark.parametrize(
    ("message", "options", "model"),
    [
        ("Where is my parcel?", DESK, "english"),
        ("Where is my parcel?", shop("zh"), "multilingual"),
        ("Where is my parcel?", [*shop("en"), Option("账单")], "multilingual"),
        ("包裹在哪", shop("en"), "multilingual"),
        ("reembolso", DESK, "multilingual"),
        ("asdfghjk", shop("en"), "english"),
    ],
)
async def test_the_large_model_is_used_only_when_needed(meaning, message, options, model):
    step = SimpleNamespace(services=SimpleNamespace(meaning=meaning), progress=print)
    assert (await choose_model(step, message, [each for each in options if not each.otherwise]))[0] == model
