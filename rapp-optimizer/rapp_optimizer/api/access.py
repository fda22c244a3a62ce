"""Who may do what: a token, or a browser's session that was begun with one."""

import time
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.security import APIKeyHeader

from jamwatch.service.tokens import Bearer, Role
from rapp_optimizer.api.common import TheParts
from rapp_optimizer.sessions import KEY_HEADER, LIFETIME_S, Session

router = APIRouter(tags=["access"])

_KEY = APIKeyHeader(name=KEY_HEADER, auto_error=False, description="With the cookie from `POST /session`.")


async def role_of_caller(
    request: Request, parts: TheParts, bearer: Bearer, key: Annotated[str | None, Depends(_KEY)]
) -> Role:
    if bearer or not key:
        return await parts.tokens.require_read(bearer)
    if role := parts.sessions.role_of(request.cookies.get(parts.sessions.cookie_name, ""), key, time.time()):
        return role
    raise HTTPException(401, "the session has ended; sign in again", {"WWW-Authenticate": "Bearer"})


async def authorise(request: Request, role: Annotated[Role, Depends(role_of_caller)]) -> None:
    """Either token may GET; all else takes the admin token."""
    if request.method != "GET" and role != "admin":
        raise HTTPException(403, "this token can only read; use the admin token")


@router.post("/session", status_code=201)
async def sign_in(request: Request, response: Response, parts: TheParts, bearer: Bearer) -> Session:
    """Exchange either token for a cookie and a key, which together can do what the token can."""
    session, cookie = parts.sessions.begin(await parts.tokens.require_read(bearer), time.time())
    # Behind a proxy that ends TLS, only the browser's Origin says that it is in use.
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(
        parts.sessions.cookie_name, cookie, LIFETIME_S[session.role], secure=secure, httponly=True, samesite="strict"
    )
    return session


@router.delete("/session", status_code=204, dependencies=[Depends(role_of_caller)])
async def sign_out(response: Response, parts: TheParts) -> None:
    """Remove the cookie from the browser."""
    response.delete_cookie(parts.sessions.cookie_name)
