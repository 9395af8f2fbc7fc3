"""Keeps Python's garbage collector away from what start-up loads, nearly all of which stays for good."""

import atexit
import gc

_USUAL = gc.get_threshold()


def hold_back() -> None:
    """Collecting during the imports, and again at the exit, is a quarter of the time of a short command."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def settle() -> None:
    """For a process that has started and now goes on for long."""
    gc.freeze()
    gc.set_threshold(*_USUAL)
