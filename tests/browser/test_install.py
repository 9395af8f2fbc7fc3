"""The package works when it is installed away from the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.canvas import Canvas
from tests.support.server import ROOT, Server


def call(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """What git would hand out, with the working tree's edits."""
    copy = tmp_path_factory.mktemp("repository")
    for name in call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "Copy"],
    ):
        call("git", *command, cwd=copy)
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_serves_the_page_and_runs_the_first_example(source, repository, tmp_path, home, page, monkeypatch):
    venv.create(tmp_path / "env")
    paths = sysconfig.get_paths("venv", {"base": tmp_path / "env", "platbase": tmp_path / "env"})
    # The libraries are borrowed rather than downloaded again. The checkout's editable install does not come with them.
    Path(paths["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))
    monkeypatch.setenv("MONTY_BIN", shutil.which("monty", path=sysconfig.get_path("scripts")))
    python = shutil.which("python", path=paths["scripts"])
    package = f"git+{repository.as_uri()}"
    if source == "wheel":
        call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=repository)
        package = next(tmp_path.glob("*.whl"))
    call(python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed", package)
    flowloom = shutil.which("flowloom", path=paths["scripts"])
    assert call(python, "-c", "import flowloom; print(flowloom.__file__)").startswith(paths["purelib"])
    assert "shipped" in call(flowloom, "run", "gallery:instant-router", "Has my parcel left yet?")
    with Server(home, [flowloom, "--no-browser", "--port={port}"]) as server:
        page.goto(server.url)
        assert "Router" in Canvas(page).entry("router").inner_text()
