"""Who may do what: a token, or a browser's session that was begun with one."""

import asyncio
import time
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.security import APIKeyHeader

from jamwatch.service.tokens import Bearer, Role
from rapp_optimizer.api.common import TheParts
from rapp_optimizer.parts import Parts
from rapp_optimizer.sessions import KEY_HEADER, LIFETIME_S, Session

router = APIRouter(tags=["access"])

_KEY = APIKeyHeader(name=KEY_HEADER, auto_error=False, description="With the cookie from `POST /session`.")
Key = Annotated[str | None, Depends(_KEY)]


def _cookie(request: Request, parts: Parts) -> str:
    return request.cookies.get(parts.sessions.cookie_name, "")


async def role_of_caller(request: Request, parts: TheParts, bearer: Bearer, key: Key) -> Role:
    if bearer or not key:
        return await parts.tokens.require_read(bearer)
    if role := await asyncio.to_thread(parts.sessions.role_of, _cookie(request, parts), key, time.time()):
        return role
    raise HTTPException(401, "the session has ended; sign in again", {"WWW-Authenticate": "Bearer"})


async def authorise(request: Request, role: Annotated[Role, Depends(role_of_caller)]) -> None:
    """Either token may GET; all else takes the admin token."""
    if request.method != "GET" and role != "admin":
        raise HTTPException(403, "this token can only read; use the admin token")


@router.post("/session", status_code=201)
async def sign_in(request: Request, response: Response, parts: TheParts, bearer: Bearer, key: Key) -> Session:
    """Exchange either token for a cookie and a key, which together can do what the token can.

    A session that comes with the request ends, since the new cookie takes its place.
    """
    session, cookie = parts.sessions.begin(await parts.tokens.require_read(bearer), time.time())
    await asyncio.to_thread(parts.sessions.end, _cookie(request, parts), key or "", time.time())
    # Behind a proxy that ends TLS, only the browser's Origin says that it is in use.
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(
        parts.sessions.cookie_name, cookie, LIFETIME_S[session.role], secure=secure, httponly=True, samesite="strict"
    )
    return session


@router.delete("/session", status_code=204, dependencies=[Depends(role_of_caller)])
def sign_out(request: Request, response: Response, parts: TheParts, key: Key) -> None:
    """End the session, and remove its cookie from the browser."""
    parts.sessions.end(_cookie(request, parts), key or "", time.time())
    response.delete_cookie(parts.sessions.cookie_name)
