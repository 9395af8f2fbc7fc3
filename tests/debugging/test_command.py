"""`flowloom rerun`."""

import json

from tests.support.commands import command, result
from tests.support.harness import flow, llm
from tests.support.server import model_settings


def test_a_file_is_rerun_as_it_is_now(tmp_path, model):
    path, settings = tmp_path / "flow.json", model_settings(model.url)
    path.write_text(json.dumps(flow(llm("a", "a"), llm("b", "b{{ a }}"), llm("c", "c{{ b }}"))))
    run = result("run", path, "m", **settings)["run"]
    path.write_text(path.read_text().replace("b{{", "B{{"))

    def rerun(*arguments):
        found = result("rerun", run, *arguments, **settings)
        return found["output"], found["usage"]["model_calls"]

    assert rerun("b") == ("<c<B<a>>>", 2)
    assert rerun("b", "--alone") == ("<B<a>>", 1)
    assert rerun("b", "--output", "") == ("<c>", 1)
    assert rerun("b", "--output-json", "[1]") == ("<c[1]>", 1)
    for arguments, words in [
        ((run, "nope"), "no step 'nope'"),
        (("nope", "b"), "no run 'nope'"),
        ((run, "b", "--output-json", "{"), "is not JSON"),
        ((run, "b", "--alone", "--output", "x"), "only one of"),
    ]:
        refused = command("rerun", *arguments, **settings)
        assert refused.exit_code == 2
        assert words in refused.stderr
