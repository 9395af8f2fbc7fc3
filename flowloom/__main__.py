"""`python -m flowloom` is the `flowloom` command."""

from flowloom.cli import main

main(prog_name="flowloom")
