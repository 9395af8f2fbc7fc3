"""Turns a description in words into a flow, with the connected chat model."""
