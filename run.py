"""Sets Flowloom up in .venv beside this file, and then starts it or tests it. It needs only Python 3.11 or newer.

python run.py [ARGUMENTS]         the `flowloom` command; with no arguments it opens the page
python run.py test [ARGUMENTS]    the tests; the arguments are pytest's, and --builtin-model
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def call(*command: str, cure: str) -> None:
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit(f"\nThe set-up stopped at the error above. {cure}")


def install(requirements: str) -> None:
    """Installs again only when the requirements have changed, so that later starts need no network."""
    wanted = hashlib.sha256(b"".join((ROOT / name).read_bytes() for name in (requirements, "pyproject.toml")))
    wanted.update(bytes(ROOT))
    stamp = VENV / f"installed-{requirements}"
    if stamp.exists() and stamp.read_text() == wanted.hexdigest():
        return
    print(f"Installing {requirements} into {VENV}. This takes a minute or two, once.", file=sys.stderr)
    if not any(VENV.glob("installed-*")):
        call(sys.executable, "-m", "venv", str(VENV), cure="On Debian and Ubuntu, install python3-venv first.")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
    call(*pip, "-r", requirements, "-e", ".", cure="Check the network, and run this again.")
    stamp.write_text(wanted.hexdigest())


def get_browser() -> None:
    if os.environ.get("CHROMIUM") or shutil.which("chromium"):
        return
    cure = "Install Chromium or Chrome yourself, and set CHROMIUM to its path."
    if shutil.which("apt-get") and os.geteuid() == 0 and platform.freedesktop_os_release()["ID"] == "debian":
        call("apt-get", "update", "-qq", cure=cure)
        call("apt-get", "install", "-y", "-qq", "--no-install-recommends", "chromium", cure=cure)
    else:
        call(PYTHON, "-m", "playwright", "install", "chromium", cure=cure)


def become(*command: str) -> None:
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Flowloom needs Python 3.11 or newer, and this is {platform.python_version()}.")
    install("requirements.txt")
    if arguments[:1] == ["test"]:
        install("requirements-dev.txt")
        get_browser()
        os.chdir(ROOT)
        become(PYTHON, "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", *arguments[1:])
    become(PYTHON, "-m", "flowloom", *arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
