"""How a page script reaches the application, whose runs live on the server's event loop."""

import asyncio
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, TypeVar

import streamlit as st

from flowloom.studio import USER_ERRORS, Studio
from flowloom.ui.texts import plain

T = TypeVar("T")

_attached: list[tuple[Studio, asyncio.AbstractEventLoop]] = []


def attach(application: Studio, loop: asyncio.AbstractEventLoop) -> None:
    _attached[:] = [(application, loop)]


def studio() -> Studio:
    return _attached[0][0]


def set_going(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Run a use case on the server's loop."""
    return asyncio.run_coroutine_threadsafe(work, _attached[0][1])


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    return set_going(work).result()


@contextmanager
def errors_shown() -> Iterator[None]:
    """Show a refusal in place, and go on with the page."""
    try:
        yield
    except USER_ERRORS as error:
        st.error(plain(str(error)), icon=":material/error:")


@contextmanager
def errors_as_toasts() -> Iterator[None]:
    """For callbacks, which have no place on the page. The toast shows on the next full run."""
    try:
        yield
    except USER_ERRORS as error:
        toast_later(str(error), ":material/error:")


def toast_later(message: str, icon: str = ":material/check_circle:") -> None:
    st.session_state.setdefault("toasts", []).append((message, icon))


def show_toasts() -> None:
    for message, icon in dict.fromkeys(st.session_state.pop("toasts", [])):
        st.toast(plain(message), icon=icon, duration="long")
