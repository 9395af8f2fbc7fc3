"""Test sets: tables of messages with what is expected of a flow, running them, and reading the results."""
