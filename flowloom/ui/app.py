"""Puts the page, the API and the guard into one Streamlit `App`."""

import asyncio
import logging
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from streamlit import config as streamlit_config

from flowloom import collector
from flowloom.config import load_config
from flowloom.server.doors import Doors, docs_routes
from flowloom.server.events import events_route
from flowloom.server.guard import Guard, require_password_for
from flowloom.server.login import Login
from flowloom.studio import USER_ERRORS, Studio
from flowloom.ui import session
from flowloom.ui.main import main
from flowloom.ui.texts import plain
from flowloom.ui.theme import THEME
from nodes_library import limits

_OPTIONS = {
    "browser.gatherUsageStats": False,
    "client.allowedOrigins": [],
    "client.showErrorDetails": "none",
    "client.toolbarMode": "minimal",
    "global.developmentMode": False,
    "global.disableWidgetStateDuplicationWarning": True,
    "runner.fastReruns": False,
    "runner.postScriptGC": False,
    "server.fileWatcherType": "none",
    "server.maxUploadSize": limits.UPLOAD_BYTES // limits.MB,
    **THEME,
}


def create_app(studio: Studio, host: str, port: int, *, open_browser: bool) -> st.App:
    streamlit_config.get_config_options(options_from_flags={"server.address": host, "server.port": port})
    return st.App(**_settings(studio, host, port, open_browser))


def app_settings() -> dict[str, Any]:
    """The arguments of `st.App` under `streamlit run`, which has chosen the address already."""
    host = st.get_option("server.address") or ""
    try:
        config = load_config()
        require_password_for(host, config)
        return _settings(Studio(config), host, st.get_option("server.port"), not st.get_option("server.headless"))
    except USER_ERRORS as error:
        sys.exit(str(error))


def _settings(studio: Studio, host: str, port: int, open_browser: bool) -> dict[str, Any]:
    for name, value in _OPTIONS.items():
        streamlit_config.set_option(name, value)
    password = studio.config.password
    login = Login(password.get_secret_value(), studio.vault.master_key) if password else None
    shown_host = {"": "localhost", "0.0.0.0": "localhost", "::": "localhost"}.get(host, host)
    url = f"http://{f'[{shown_host}]' if ':' in shown_host else shown_host}:{port}"

    @asynccontextmanager
    async def lifespan(_: st.App) -> AsyncIterator[None]:
        session.attach(studio, asyncio.get_running_loop())
        import_module("builder.engine.compiler")
        await studio.serve()
        collector.settle()
        print(f"Flowloom is running at {url}  (Ctrl+C stops it)", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        yield
        await studio.aclose()

    return {
        "script_path": main,
        "lifespan": lifespan,
        "routes": [*docs_routes(studio), events_route(studio)],
        "middleware": [
            Middleware(Guard, studio.config, host, login, Doors(studio)),
            Middleware(RequestBodyLimitMiddleware, max_body_size=limits.UPLOAD_BYTES + limits.MB),
        ],
        "on_script_error": _show_error,
    }


def _show_error(error: Exception) -> bool:
    if isinstance(error, USER_ERRORS):
        st.error(plain(str(error)), icon=":material/error:")
    else:
        logging.getLogger(__name__).error("The page hit an unexpected error", exc_info=error)
        st.error("Something went wrong in Flowloom. Your flows are saved: reload the page.", icon=":material/error:")
    return True
