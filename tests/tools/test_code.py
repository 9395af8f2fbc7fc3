"""The sandbox and the `code` step."""

import asyncio

import psutil
import pytest

from nodes_library.errors import StepError
from nodes_library.nodes.code import Code
from nodes_library.sandbox import Sandbox
from tests.support.harness import flow, text
from tests.support.tools import problems

pytestmark = pytest.mark.anyio


@pytest.fixture
async def sandbox():
    opened = Sandbox(memory_bytes=30_000_000)
    yield opened
    await opened.aclose()


def code(source):
    return {"id": "snippet", "type": "code", "source": source}


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("n * 2  # twice", 6),
        ("总数 = '共' + str(n)", "共3"),
        ("d = {}\r\nd['n'] = n\r\n", {"n": 3}),
        ("n += 1", 4),
        ("if n > 5:\n    'big'\nelse:\n    size = 'small'", "small"),
        ("try:\n    1 / 0\nexcept ZeroDivisionError:\n    'none'", "none"),
        ("for i in range(9):\n    if i == n: return i, 'found'\n'missing'", [3, "found"]),
        ("def twice(x):\n    return x * 2\nreturn(twice(n))", 6),
        ("return", None),
        ("print('a')\nprint(n)", "a\n3"),
        ("print('working')\n0", 0),
        ("list = {2, 1}\n[list, range(2), {1: 2}, {'k': 1}.keys()]", [[1, 2], [0, 1], {"1": 2}, ["k"]]),
        ("import datetime\ndatetime.date(2026, 1, n)", "2026-01-03"),
    ],
)
async def test_the_result_is_what_a_beginner_expects(sandbox, source, value):
    assert (await sandbox.run(source, {"n": 3})).value == value


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f():\n    return 1 / 0\nf()", r"line 2 \(return 1 / 0\): ZeroDivisionError"),
        ("def f(): pass\nf", "the result holds a function"),
        ("float('nan')", "not JSON"),
        ("if False:\n    1", "gives no result"),
        ("import numpy\n1", "part of Python's standard library"),
        ("open('notes.txt').read()", "cannot reach files"),
        ("a = []\nwhile True: a.append('x' * 100_000)\na", "memory limit of 30 MB"),
        ("def f(): return f()\nf()", "RecursionError"),
    ],
)
async def test_a_failure_says_why_and_leaves_the_sandbox_working(sandbox, source, message):
    with pytest.raises(StepError, match=message):
        await sandbox.run(source, {})
    assert (await sandbox.run("1", {})).value == 1


@pytest.mark.parametrize(
    "source", ["while True: pass\n1", "import time\ntime.sleep(60)", "a = [1]\nfor i in range(60): a = [a, a]\na"]
)
async def test_a_runaway_ends_at_a_limit(sandbox, source):
    with pytest.raises(StepError, match="was stopped at its"):
        await sandbox.run(source, {}, seconds=0.2)


async def test_snippets_share_nothing(sandbox):
    await sandbox.run("kept = 1", {})
    with pytest.raises(StepError, match="NameError"):
        await sandbox.run("kept", {})


async def test_cancelling_ends_the_worker_and_closing_ends_them_all(sandbox):
    before = set(psutil.Process().children())
    await sandbox.run("1", {})
    workers = set(psutil.Process().children()) - before
    spinning = asyncio.create_task(sandbox.run("while True: pass\n1", {}, seconds=600))
    await asyncio.sleep(0.2)
    spinning.cancel()
    gone, _ = await asyncio.to_thread(psutil.wait_procs, workers, 20)
    assert gone
    await sandbox.run("1", {})
    workers = set(psutil.Process().children()) - before
    await sandbox.aclose()
    assert (await asyncio.to_thread(psutil.wait_procs, workers, 20))[1] == []


async def test_the_step_reads_earlier_steps_and_keeps_what_it_prints(app):
    result = await app.run(flow(text("first", "a b"), code("print(input)\nfirst.split() + [previous]")), "hi")
    assert result.output == ["a", "b", "a b"]
    assert app.entries(result)["snippet", ""].detail["printed"] == "hi\n"


async def test_the_step_works_as_dropped(app):
    assert (await app.run(flow(code(Code.palette[0].settings["source"])), "a bc")).output == {
        "words": 2,
        "characters": 4,
    }


async def test_mistakes_are_problems_before_the_run(app):
    assert problems(app, code("x = 1\ny = (")) == ["The code has a mistake on line 2: '(' was never closed."]
    assert "never calls it" in problems(app, code("def main():\n    return 1"))[0]
