"""The Flowloom application: use cases, runner, page, API and command line. `load_flow` is for other programs."""

from flowloom.loading import load_flow

__all__ = ["load_flow"]
