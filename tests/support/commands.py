"""The command line, run inside the test's process."""

import json

from click.testing import CliRunner

from flowloom.cli import main


def command(*arguments, stdin=None, **settings):
    """`settings` are environment variables. An exception that would be a traceback fails the test."""
    return CliRunner().invoke(main, list(map(str, arguments)), stdin, settings, catch_exceptions=False)


def result(*arguments, **settings):
    return json.loads(command(*arguments, "--json", **settings).stdout)
