"""Schemathesis sends valid and invalid requests to every operation that the OpenAPI document has."""

import os
import subprocess
import sys

from tests.support.harness import flow, text
from tests.support.server import API_KEY

SETTINGS = """
[parameters]
"path.flow_id" = "{flow}"
"path.run_id" = "{run}"
"body.model" = "{flow}"

[[operations]]
include-name = "DELETE /api/flows/{{flow_id}}"
parameters = {{ "path.flow_id" = "{spare}" }}

[[operations]]
include-name = "PUT /api/flows/{{flow_id}}"
parameters = {{ "path.flow_id" = "{spare}" }}
"""
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_no_server_error(server, tmp_path):
    flow_id = server.add(flow(text("a", "{{ input }}"), {"id": "ok", "type": "approval"}))
    settings = SETTINGS.format(flow=flow_id, run=server.run(flow_id, "x")["run"], spare=server.add(flow()))
    (tmp_path / "schemathesis.toml").write_text(settings)
    options = [f"--checks={CHECKS}", "--phases=examples,fuzzing", "--generation-deterministic", "--no-color"]
    options += [f"--max-examples={os.environ.get('API_EXAMPLES', 8)}", "--suppress-health-check=all"]
    options += [f"--header=Authorization: Bearer {API_KEY}", "--request-timeout=120"]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/api/openapi.json", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "passed" in done.stdout) == (0, True), done.stdout + done.stderr
