"""The manual's examples run, its links lead somewhere, and it names every command and setting."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from flowloom.cli import main
from flowloom.config import Config, variable
from tests.support.commands import command
from tests.support.server import ROOT

DOCS = ROOT / "docs"


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[1]


def test_the_flow_file_example_runs():
    Path("sizes.yaml").write_text(example("flow-file.md", "yaml"))
    assert command("run", "sizes.yaml", "12").stdout == "12 is a big number.\n"


def test_the_python_examples_run():
    source = example("builder-functions.md", "python") + example("architecture.md", "python")
    assert subprocess.run([sys.executable, "-c", source], capture_output=True, text=True).stderr == ""


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))], ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_command_and_setting_is_in_the_manual():
    commands, settings = (DOCS / "commands.md").read_text("utf-8"), (DOCS / "settings.md").read_text("utf-8")
    assert [name for name in main.commands if f"flowloom {name}" not in commands] == []
    assert [name for name in map(variable, Config.model_fields) if name not in settings] == []
