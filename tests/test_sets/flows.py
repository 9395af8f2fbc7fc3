"""Small flows to test, and a way to run their tests."""

from flowloom.test_sets.cases import Cases
from flowloom.test_sets.trials import Trials
from tests.support.harness import flow, text


def router(step_id, *names, pick="one", otherwise="other"):
    """Takes each branch whose name is in the message, and answers with that name."""
    branches = [{"name": name, "when": [{"value": "{{ input }}", "op": "contains", "to": name}]} for name in names]
    branches += [{"name": otherwise, "otherwise": True}] * bool(otherwise)
    for number, branch in enumerate(branches):
        branch["steps"] = [text(f"{step_id}_{number}", f"Went to {branch['name']}")]
    return {"id": step_id, "type": "parallel", "router": {"by": "rules", "pick": pick}, "branches": branches}


DESK = flow(router("desk", "order", "refund"))


def saved(app, document, *rows):
    flow_id = app.studio.flows.create(document).id
    app.studio.part(Cases).take(flow_id, rows)
    return flow_id


async def report_of(app, flow_id):
    trials = app.studio.part(Trials)
    await trials.start(flow_id)
    await trials.wait()
    return trials.report(trials.latest(flow_id)[0])


async def tried(app, document, *rows):
    return await report_of(app, saved(app, document, *rows))
