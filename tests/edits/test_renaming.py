"""Renaming and copying rewrite exactly the right references."""

import pytest

from builder import edits as e
from builder.tree import find
from tests.support.harness import flow, group, text


def code(step_id, source):
    return {"id": step_id, "type": "code", "source": source}


def test_renaming_rewrites_templates_conditions_and_code_but_no_longer_name():
    gate = group("gate", yes=[text("inner", "{{ Set }} Set {{ Set1 }}")]) | {"router": {"by": "rules"}}
    gate["branches"][0]["when"] = [{"value": "{{ Set.size }}", "op": "not_empty"}]
    before = flow(text("Set", ""), text("Set1", ""), gate, code("sum", "Set + Set1 + 'Set'"))
    after = e.apply(before, e.SetSetting(step="Set", path="id", value="订单")).document
    assert find(after, "inner")["text"] == "{{ 订单 }} Set {{ Set1 }}"
    assert find(after, "gate")["branches"][0]["when"][0]["value"] == "{{ 订单.size }}"
    assert find(after, "sum")["source"] == "订单 + Set1 + 'Set'"


def test_a_copy_reads_its_own_steps_and_the_same_outer_ones():
    before = flow(text("top", ""), group("g", x=[text("a", ""), text("a_2", "{{ a }} {{ top }}")]))
    after = e.apply(before, e.Duplicate(steps=["g"])).document
    assert after["steps"][:2] == before["steps"]
    assert find(after, "g_2")["branches"][0]["steps"] == [text("a_3", ""), text("a_4", "{{ a_3 }} {{ top }}")]


def test_pasted_steps_keep_free_ids_and_never_take_each_others():
    after = e.apply(flow(text("a", "")), e.Paste(content=[text("a", ""), text("a_2", "{{ a }}")])).document
    assert after["steps"][1:] == [text("a_3", ""), text("a_2", "{{ a_3 }}")]


@pytest.mark.parametrize(("name", "read"), [("new", ".new"), ("two words", '["two words"]'), ("订单", ".订单")])
def test_renaming_a_branch_keeps_its_readers_working(flows, name, read):
    before = flow(
        group("g", x=[], xx=[]),
        text("next", "{{ g.x }}{{ g['x'].size }}{{ g.xx }}{{ previous.x|upcase }} g.x"),
        text("later", "{{ previous.x }}"),
        code("sum", """g["x"] + g.get('x') + g["xx"] + "x" """),
    )
    after = e.apply(before, e.SetSetting(step="g", path="branches[0].name", value=name)).document
    assert find(after, "next")["text"] == "{{ g@ }}{{ g@.size }}{{ g.xx }}{{ previous@|upcase }} g.x".replace("@", read)
    assert find(after, "later") == find(before, "later")
    assert find(after, "sum")["source"] == f"""g["{name}"] + g.get('{name}') + g["xx"] + "x" """
    assert flows.problems(after) == []


def test_a_part_of_a_router_that_picks_one_is_not_a_branch():
    before = flow(group("g", x=[]) | {"router": {"by": "model"}}, text("next", "{{ g.x }}"))
    assert find(e.apply(before, e.RenameBranch(step="g", branch=0, to="y")).document, "next")["text"] == "{{ g.x }}"
