"""Put the web application together."""

import logging
import traceback
from collections.abc import Collection
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from gravida import __version__
from gravida.errors import GravidaError
from gravida.workstation.errors import DiskFullError, NotLoggedInError, is_disk_full
from gravida.workstation.guard import LOOPBACK_NAMES, Guard
from gravida.workstation.store.database import Store
from gravida.workstation.web import current_user, page


def create_app(
    store: Store, *, names: Collection[str] = LOOPBACK_NAMES, needs_account: bool = False
) -> FastAPI:
    """`names` are the host names that it answers to."""
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(title="Gravida workstation", version=__version__, docs_url=None, redoc_url=None)
    app.state.store, app.state.needs_account = store, needs_account
    app.add_middleware(Guard, names=names)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (GravidaError, HTTPException, RequestValidationError, OSError):
        app.add_exception_handler(kind, _refusal)
    return app


def _refusal(request: HTTPConnection, error: Exception) -> Response:
    status, detail = 500, "The workstation failed. Nothing that was saved is lost."
    error = DiskFullError() if is_disk_full(error) else error
    if isinstance(error, GravidaError):
        status, detail = getattr(error, "status", 422), str(error)
    elif isinstance(error, HTTPException):
        status, detail = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        status, detail = 422, f"{fault['loc'][-1]}: {fault['msg']}."
    if request.scope["type"] == "websocket" or request.url.path.startswith("/api/"):
        return JSONResponse({"detail": detail}, status)
    if isinstance(error, NotLoggedInError):
        return RedirectResponse("/login", 303)
    return page(request, "refusal.html", status=status, detail=detail)
