"""Runs exported projects where neither Flowloom nor a library outside their requirements can be imported.

As a script it is a server: it loads LangGraph once, and forks for each job that arrives on its input.
"""

import atexit
import builtins
import gc
import json
import os
import re
import runpy
import subprocess
import sys
import traceback
from importlib.machinery import SourceFileLoader
from importlib.metadata import packages_distributions, requires
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).parents[2]


class CleanPython:
    def __init__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen([sys.executable, "-I", __file__], **pipes)

    def run(self, folder, *arguments, script="graph.py", stdin="", **settings):
        """`settings` are environment variables."""
        folder = Path(folder).resolve()
        (folder / "stdin").write_text(stdin, "utf-8")
        print(json.dumps([str(folder), [script, *arguments], settings]), file=self.process.stdin, flush=True)
        code = int(self.process.stdout.readline())
        stdout, stderr = ((folder / name).read_text("utf-8") for name in ("stdout", "stderr"))
        assert "Traceback" not in stderr, stderr
        return SimpleNamespace(code=code, stdout=stdout, stderr=stderr)

    def close(self):
        self.process.communicate()


def plain(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def allow_only_requirements(folder, providers):
    listed = [plain(line) for line in Path(folder, "requirements.txt").read_text().split()]
    brought = {plain(each) for name in listed if name.startswith("pydantic") for each in requires(name) or ()}
    real_import = builtins.__import__

    def checked(name, globals=None, *more, **named):
        top = name.partition(".")[0]
        outside = top not in (*sys.stdlib_module_names, "builder", "nodes_library", "graph")
        ours = str((globals or {}).get("__file__")).startswith(folder)
        if ours and outside and {*listed, *brought}.isdisjoint(map(plain, providers.get(top, ()))):
            raise ImportError(f"{name} is not in requirements.txt")
        return real_import(name, globals, *more, **named)

    builtins.__import__ = checked


def job(folder, arguments, settings, providers):
    os.chdir(folder)
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC if number else os.O_RDONLY), number)
    os.environ.update(settings)
    sys.stdin, sys.argv, sys.path[:0] = os.fdopen(0, encoding="utf-8"), arguments, [folder]
    if extra := settings.get("PYTHONPATH"):
        sys.path.append(extra)
        providers = packages_distributions()
    allow_only_requirements(folder, providers)
    try:
        runpy.run_path(f"{folder}/{arguments[0]}", run_name="__main__")
    except SystemExit as ended:
        return int(ended.code or 0)
    except BaseException:
        traceback.print_exc()
        return 99
    finally:
        atexit._run_exitfuncs()
        sys.stdout.flush()
    return 0


def compile_once():
    """Every project has copies of the same modules, and compiling them is most of a job's time."""
    files = [file for package in ("builder", "nodes_library") for file in (ROOT / package).rglob("*.py")]
    compiled = {(source := file.read_bytes()): compile(source, file.name, "exec") for file in files}
    usual = SourceFileLoader.source_to_code
    SourceFileLoader.source_to_code = lambda self, data, path: compiled.get(data) or usual(self, data, path)


if __name__ == "__main__":
    sys.path[:] = [entry for entry in sys.path if Path(entry) != ROOT]
    sys.modules.update(dict.fromkeys(["flowloom", "storage", "streamlit", "sqlalchemy"]))
    for module in ("langgraph.graph", "langchain_openai", "liquid"):
        __import__(module)
    known = packages_distributions()
    compile_once()
    gc.freeze()
    for line in sys.stdin:
        if not (child := os.fork()):
            os._exit(job(*json.loads(line), known))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
