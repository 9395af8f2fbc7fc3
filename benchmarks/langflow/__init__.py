"""Langflow, on the same flows, model and stopwatch as Flowloom."""
