"""How the `branch` column names branches, and what the confusion matrix makes of them."""

import pytest

from builder.plan import Plan
from flowloom.test_sets.routers import BadBranch, Routers
from tests.support.harness import flow, text
from tests.test_sets.flows import DESK, router, tried

TWO = flow(router("desk", "order", "returns, refunds", "C++", "c++"), router("mood", "sad", "angry", pick="many"))


@pytest.mark.parametrize(
    ("cell", "routes"),
    [
        ("ORDER", {"desk": ["order"]}),
        ("returns, refunds", {"desk": ["returns, refunds"]}),
        ("angry, returns, refunds; sad", {"desk": ["returns, refunds"], "mood": ["sad", "angry"]}),
        ("C++ + sad,", {"desk": ["C++"], "mood": ["sad"]}),
        ("ｏｒｄｅｒ", {"desk": ["order"]}),
        ("c++", {"desk": ["c++"]}),
        ("desk:other > Mood： other", {"desk": ["other"], "mood": ["other"]}),
    ],
)
def test_a_cell_is_read_and_written(cell, routes):
    routers = Routers(Plan(TWO))
    assert routers.read(cell) == routes == routers.read(routers.write(routes))


@pytest.mark.parametrize(
    ("document", "cell", "cause"),
    [
        (TWO, "sad + ordr", "no branch 'ordr'. Did you mean 'order'?"),
        (DESK, "sky", "branches are: order, refund, other."),
        (DESK, "+", "no branch '+'"),
        (TWO, "other", "Write 'desk: other' or 'mood: other'"),
        (DESK, "order + refund", "picks only one branch"),
        (flow(text("a", "b")), "order", "has no router"),
    ],
)
def test_a_cell_that_fits_no_route_is_refused(document, cell, cause):
    with pytest.raises(BadBranch) as refusal:
        Routers(Plan(document)).read(cell)
    assert cause in str(refusal.value)


@pytest.mark.anyio
async def test_each_router_has_its_matrix_and_several_picks_must_match_exactly(app):
    report = await tried(
        app,
        TWO,
        {"input": "sad and angry order", "branch": "order + angry + sad"},
        {"input": "sad and angry", "branch": "order + sad"},
        {"input": "order"},
    )
    assert [verdict.passed for verdict in report.verdicts] == [True, False, True]
    assert report.failed[0].problems == [
        "Expected order, but it went to desk: other.",
        "Expected sad, but it went to sad + angry.",
    ]
    assert report.as_json()["confusion"] == {
        "desk": {"order": {"order": 1, "other": 1}},
        "mood": {"sad": {"sad + angry": 1}, "sad + angry": {"sad + angry": 1}},
    }


@pytest.mark.anyio
async def test_a_router_that_is_not_reached_fails_the_row(app):
    outer = router("desk", "order")
    outer["branches"][0]["steps"] = [router("kind", "late", otherwise="rest")]
    report = await tried(
        app, flow(outer), {"input": "late order", "branch": "late"}, {"input": "late", "branch": "late"}
    )
    assert report.as_json()["confusion"] == {"kind": {"late": {"late": 1, "(no branch)": 1}}}
    assert [verdict.problems for verdict in report.verdicts] == [
        [],
        ["Expected late, but 'kind' never picked a branch."],
    ]


@pytest.mark.anyio
async def test_a_router_in_a_loop_is_held_to_all_that_it_picked(app):
    inner = router("desk", "a", "b")
    for branch in inner["branches"][:2]:
        branch["when"][0]["value"] = "{{ item }}"
    each = {"id": "each", "type": "for_each", "items": ["a", "b"], "steps": [inner]}
    report = await tried(app, flow(each), {"input": "x", "branch": "b + a"}, {"input": "x", "branch": "a"})
    assert [verdict.passed for verdict in report.verdicts] == [True, False]
