"""The gallery's agents, on the real built-in model."""

import pytest

pytestmark = [pytest.mark.anyio, pytest.mark.builtin_model]


@pytest.fixture(autouse=True)
def use_builtin(app):
    app.studio.connections.use_builtin()


def calls(app, result):
    details = [entry.detail for entry in sorted(app.entries(result).values(), key=lambda entry: entry.started)]
    return [(detail["tool"], detail["arguments"]) for detail in details if "tool" in detail]


async def test_the_calculator_uses_its_tools_for_one_step_and_for_two(app):
    result = await app.run("gallery:calculator", "What is 1234 times 56?")
    print(result.output)
    assert result.status == "done", result.error
    assert calls(app, result) == [("multiply", {"a": 1234, "b": 56})]
    assert "69104" in result.output.replace(",", "")
    assert result.usage.model_calls == 2

    result = await app.run("gallery:calculator", "Add 3 and 4, then multiply the result by 12.")
    print(result.output)
    assert [(tool, sorted(given.values())) for tool, given in calls(app, result)] == [
        ("add", [3, 4]),
        ("multiply", [7, 12]),
    ]
    assert "84" in result.output


async def test_the_shop_desk_splits_a_question_and_answers_from_the_shop(app):
    result = await app.run("gallery:shop-desk", "Where is order 1002, and is the smart watch in stock?")
    print(result.output)
    assert result.status == "done", result.error
    assert set(result.state["desk"]) == {"order", "product"}
    asked = str([given for _, given in calls(app, result)]).lower()
    assert "1002" in asked
    assert "smart watch" in asked
    assert any(fact in result.state["order_agent"].lower() for fact in ("shipped", "sample-1002", "headphones"))
    assert "in stock" in result.state["product_agent"].lower()
    assert "watch" in result.output.lower()
