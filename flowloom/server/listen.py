"""Opens the port and runs the server until it is told to stop."""

import errno
import socket
from contextlib import suppress

import uvicorn

from flowloom.config import load_config
from flowloom.server.guard import require_password_for
from flowloom.studio import Studio
from flowloom.ui.app import create_app
from nodes_library.errors import FlowloomError

_USUAL_PORTS = range(8501, 8521)


def listen(host: str, port: int | None, *, open_browser: bool) -> None:
    config = load_config()
    require_password_for(host, config)
    with _bind(host, port) as listener:
        app = create_app(Studio(config), host, listener.getsockname()[1], open_browser=open_browser)
        settings = uvicorn.Config(
            app, log_level="warning", access_log=False, timeout_graceful_shutdown=1, ws_per_message_deflate=False
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(settings).run([listener])


def _bind(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in _USUAL_PORTS if port is None else [port]:
        try:
            listener = socket.create_server((host, candidate), family=family, backlog=2048)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                reason = (error.strerror or "").partition(" (")[0]
                raise FlowloomError(
                    f"Cannot listen on {host}:{candidate}: {reason}. Check --host and --port."
                ) from None
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise FlowloomError(f"Port {candidate} is in use. Stop the program that has it, or choose another with --port.")
