"""Log in and out."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from gravida.workstation.errors import LockedError, NotLoggedInError
from gravida.workstation.store.accounts import log_in, log_out
from gravida.workstation.web import LOGIN_COOKIE, TheStore, page

router = APIRouter(tags=["accounts"])


@router.get("/login", include_in_schema=False)
def login_page(request: Request) -> Response:
    return page(request, "login.html", refusal=None)


@router.post("/login", status_code=303)
def login(
    request: Request,
    store: TheStore,
    name: Annotated[str, Form(max_length=64)],
    password: Annotated[str, Form(max_length=1024)],
) -> Response:
    try:
        token = log_in(store, name, password)
    except (NotLoggedInError, LockedError) as error:
        return page(request, "login.html", status=error.status, refusal=str(error))
    response = RedirectResponse("/", 303)
    secure = request.url.scheme == "https"
    response.set_cookie(LOGIN_COOKIE, token, httponly=True, samesite="strict", secure=secure)
    return response


@router.post("/logout", status_code=303)
def logout(request: Request, store: TheStore) -> Response:
    log_out(store, request.cookies.get(LOGIN_COOKIE, ""))
    response = RedirectResponse("/login", 303)
    response.delete_cookie(LOGIN_COOKIE)
    return response
