import json
import socket
import subprocess
from pathlib import Path

import pytest

from builder.flow_file import write_yaml
from tests.support.commands import command, result
from tests.support.harness import flow, group, llm, text
from tests.support.model_server import Failure, ModelServer
from tests.support.server import FLOWLOOM, flowloom, free_port, model_settings


def file(*steps, **settings):
    Path("flow.yaml").write_text(write_yaml(flow(*steps, **settings)), "utf-8")
    return "flow.yaml"


def test_import_prints_an_id_that_runs_as_does_the_name():
    flow_id = command(
        "import", file(text("a", "<{{ input }}{{ inputs.x }}>"), name="客服", inputs=[{"name": "x", "default": ""}])
    ).stdout.strip()
    assert command("run", flow_id, "-5").stdout == "<-5>\n"
    assert command("run", "客服", "-", "--input", "x=a=b", stdin="piped\n").stdout == "<pipeda=b>\n"
    assert f"{flow_id}  客服" in command("list").stdout


def test_import_keeps_an_unknown_node_and_reports_it():
    imported = command("import", file({"id": "odd", "type": "teleport", "to": "moon"}))
    assert (imported.exit_code, "teleport" in imported.stderr) == (0, True)
    checked = command("check", imported.stdout.strip())
    assert (checked.exit_code, "'odd'" in checked.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "missing.yaml", "x"], "missing.yaml cannot be read"),
        (["run", "gallery:calculater", "x"], "Did you mean 'calculator'"),
        (["run", "nothing", "x"], "no saved flow 'nothing'"),
        (["import", "."], "cannot be read"),
        (["resume", "nope"], "no run 'nope'"),
    ],
)
def test_bad_arguments_get_one_message(arguments, words):
    ran = command(*arguments)
    assert (ran.exit_code, ran.stdout, ran.stderr.count("\n")) == (2, "", 1)
    assert words in ran.stderr


def test_resume_answers_one_question_at_a_time():
    both = group("g", a=[{"id": "a", "type": "approval"}], b=[{"id": "b", "type": "ask", "message": "Name?"}])
    waiting = result("run", file(both), "m")
    assert (waiting["status"], len(waiting["waiting"])) == ("waiting", 2)
    assert result("resume", waiting["run"], "--question", "b", "--value", "42")["state"] == {"b": "42"}
    assert result("resume", waiting["run"], "--approve")["output"] == {"a": "m", "b": "42"}
    assert command("resume", waiting["run"], "--reject").exit_code == 2


def test_a_wrong_key_and_a_dead_endpoint_name_the_step_and_show_no_key():
    with ModelServer(lambda request: Failure(401, "Incorrect API key: sk-marker-123")) as model:
        refused = command("run", file(llm("writer", "x")), "m", **model_settings(model.url, key="sk-marker-123"))
    dead = command("run", "flow.yaml", "m", **model_settings(f"http://127.0.0.1:{free_port()}/v1"))
    for ran, cure in ((refused, "key"), (dead, "127.0.0.1")):
        assert (ran.exit_code, "'writer'" in ran.stderr, cure in ran.stderr) == (1, True, True)
    assert "sk-marker-123" not in refused.output


def test_a_key_in_the_shell_is_not_sent_to_an_address_from_dotenv():
    with ModelServer() as model:
        Path(".env").write_text(
            f"\ufeffOPENAI_BASE_URL={model.url}\r\nOPENAI_MODEL=m\r\nOPENAI_API_KEY=own$key\r\n", "utf-8"
        )
        ran = result("run", file(llm("a", "x")), "m", OPENAI_API_KEY="real-key")
        assert model.requests[0].headers["authorization"] == "Bearer own$key"
    assert ran["usage"] == {"model_calls": 1, "input_tokens": 5, "output_tokens": 2}


def test_a_port_in_use_and_an_open_address_without_a_password_are_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = flowloom("serve", "--no-browser", "--port", taken.getsockname()[1])
    assert (busy.returncode, busy.stderr.count("\n"), "--port" in busy.stderr) == (2, 1, True)
    assert "FLOWLOOM_PASSWORD" in command("--host", "0.0.0.0").stderr


def test_several_commands_can_be_the_first_on_a_new_home():
    arguments = [*FLOWLOOM, "run", file(text("a", "ok")), "m", "--json"]
    started = [subprocess.Popen(arguments, stdout=subprocess.PIPE) for _ in range(3)]
    assert [json.loads(process.communicate()[0])["output"] for process in started] == ["ok"] * 3
