"""Writes a flow in other forms: a file with its parts, a Mermaid diagram, and a Python project."""
