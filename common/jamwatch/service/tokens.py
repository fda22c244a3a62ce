"""Bearer tokens: one for administrators, and one that can only read."""

import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import structlog
from fastapi import Depends, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import SecretStr

from jamwatch.errors import InputError
from jamwatch.service.files import write_atomically
from jamwatch.service.settings import MIN_TOKEN_LENGTH, ServiceSettings

log = structlog.get_logger()

Role = Literal["admin", "read"]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


class Tokens:
    """Takes each token from the settings, else from its file in `folder`, which the first start writes."""

    def __init__(self, settings: ServiceSettings, folder: Path) -> None:
        self.admin = _given_or_stored(settings.admin_token, folder / "admin.token")
        self.read = _given_or_stored(settings.read_token, folder / "read.token")
        if self.admin == self.read:
            raise InputError("the read-only token must differ from the admin token")

    def role_of(self, token: str | None) -> Role | None:
        offered = (token or "").encode(errors="replace")
        if secrets.compare_digest(offered, self.admin.encode()):
            return "admin"
        return "read" if secrets.compare_digest(offered, self.read.encode()) else None

    def role_of_call(self, metadata: Iterable[tuple[str, str | bytes]] | None) -> Role | None:
        """The role of a gRPC call, from its `authorization: Bearer ...` metadata."""
        scheme, _, token = str(dict(metadata or ()).get("authorization", "")).partition(" ")
        return self.role_of(token) if scheme.lower() == "bearer" else None

    async def require_read(self, bearer: Bearer) -> Role:
        """A FastAPI dependency that lets either token through."""
        role = self.role_of(bearer.credentials if bearer else None)
        if role is None:
            raise HTTPException(401, "send a valid token as `Authorization: Bearer`", {"WWW-Authenticate": "Bearer"})
        return role

    async def require_admin(self, bearer: Bearer) -> None:
        """A FastAPI dependency that lets the admin token through."""
        if await self.require_read(bearer) != "admin":
            raise HTTPException(403, "this token can only read; use the admin token")


def _given_or_stored(given: SecretStr | None, path: Path) -> str:
    if given is not None:
        token = given.get_secret_value().strip()
    else:
        if not path.exists():
            write_atomically(path, f"{secrets.token_urlsafe(32)}\n".encode())
            log.info("token generated", file=str(path))
        token = path.read_text().strip()
    if len(token) < MIN_TOKEN_LENGTH:
        remedy = "set a longer one" if given else f"delete {path} to get a new one"
        raise InputError(f"the {path.stem} token is shorter than {MIN_TOKEN_LENGTH} characters; {remedy}")
    return token
