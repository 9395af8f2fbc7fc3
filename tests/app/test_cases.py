"""Each row of cases/expected.json is `flowloom run FLOW.yaml INPUT --json`."""

import json
from pathlib import Path

import pytest

from tests.support.commands import command

CASES = Path(__file__).parents[1] / "cases"


@pytest.mark.parametrize(
    "case", json.loads((CASES / "expected.json").read_text("utf-8")), ids=lambda case: case["flow"]
)
def test_case(case):
    ran = command("run", CASES / f"{case['flow']}.yaml", case["input"], "--json")
    result = json.loads(ran.stdout)
    assert ran.exit_code == case.get("exit", 0)
    for key in ("output", "state"):
        if key in case:
            assert json.dumps(result[key]) == json.dumps(case[key])
    assert all(name in result["error"] for name in case.get("names", []))
