"""Serving a study with waitress."""

import logging
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from waitress.server import create_server

from analysis.errors import InputError
from analysis.study.people import join_people
from analysis.study.study import DEMO
from components.server.access import Access
from components.server.factory import create_app
from components.server.workspace import MAX_BROWSER_MB, Workspace

FIRST_PORT, _PORTS_TRIED = 8050, 50
_THREADS = 16


def serve(
    paths: Sequence[Path], host: str, port: int | None, *, open_browser: bool, aggregate_only: bool
) -> None:
    """With no paths, the demo, which needs no token."""
    with (
        closing(Workspace(paths or [DEMO], aggregate_only=aggregate_only)) as workspace,
        _listen(host, port) as listener,
    ):
        # Most pages need the people, who can be read while the browser starts.
        threading.Thread(target=join_people, args=[workspace.study()], daemon=True).start()
        access = Access(host, listener.getsockname()[1], secrets.token_urlsafe(24) if paths else None)
        server = create_server(
            create_app(workspace, access).server,
            sockets=[listener],
            threads=_THREADS,
            ident="Clinal",
            max_request_body_size=int(MAX_BROWSER_MB * 1.4e6),  # Dropped files travel as base64.
        )
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        url = _address(access)
        print(f"Clinal is showing {workspace.study().title} at {url}", flush=True)
        print("Press Ctrl-C to stop.", file=sys.stderr)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        sys.setswitchinterval(0.001)  # So that a job in a Python loop does not hold up the answers.
        server.run()


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in range(FIRST_PORT, FIRST_PORT + _PORTS_TRIED) if port is None else [port]:
        try:
            return socket.create_server((host, candidate), family=family)
        except OSError as error:
            reason = error.strerror or str(error)
    raise InputError(
        f"Cannot listen on {host}, port {candidate}: {reason.split(' (')[0]}. Try another --port or --host."
    )


def _address(access: Access) -> str:
    host = socket.gethostname() if access.host in ("0.0.0.0", "::") else access.host
    host = f"[{host}]" if ":" in host else host
    return f"http://{host}:{access.port}/" + (f"?token={access.token}" if access.token else "")
