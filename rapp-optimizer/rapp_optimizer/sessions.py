"""Sign-ins for browsers. A session is a cookie and a key, and a request needs both.

Scripts cannot read the cookie. The key is kept by the console's own origin and sent as a header, which another site
cannot do. It also makes a leaked cookie useless: browsers send cookies to every port of a host.
The cookie is signed with the token, so it outlasts a restart and ends when that token changes. Only signing out is
stored, so one can still sign in while the disk is full.
"""

import hashlib
import hmac
import secrets

from pydantic import BaseModel, Field
from sqlalchemy import delete

from jamwatch.service.tokens import Role, Tokens
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.sessions import EndedSessionRow

KEY_HEADER = "X-Jamwatch-Key"
# A read-only session is for a wall, which nobody should have to climb to each morning.
LIFETIME_S: dict[Role, int] = {"admin": 12 * 3600, "read": 30 * 86_400}


class Session(BaseModel):
    role: Role
    key: str = Field(description=f"Send it as `{KEY_HEADER}`, along with the cookie.")
    expires_s: int


class Sessions:
    def __init__(self, tokens: Tokens, database: Database) -> None:
        self._database = database
        self._secrets: dict[Role, str] = {"admin": tokens.admin, "read": tokens.read}
        # Two rApps on one host share a browser's cookies.
        self.cookie_name = f"jamwatch_{self._signature('read', 'cookie name')[:8]}"

    def begin(self, role: Role, now_s: float) -> tuple[Session, str]:
        """The session, and its cookie."""
        session = Session(role=role, key=secrets.token_urlsafe(24), expires_s=int(now_s) + LIFETIME_S[role])
        return session, f"{session.expires_s}.{self._signature(role, f'{session.expires_s}.{session.key}')}"

    def role_of(self, cookie: str, key: str, now_s: float) -> Role | None:
        if not (role := self._signed_role(cookie, key, now_s)):
            return None
        with self._database.reading() as session:
            return None if session.get(EndedSessionRow, _digest(key)) else role

    def end(self, cookie: str, key: str, now_s: float) -> None:
        """From now on no copy of this cookie and key works. Anything but a running session is ignored."""
        if role := self._signed_role(cookie, key, now_s):
            with self._database.writing() as session:
                session.execute(delete(EndedSessionRow).where(EndedSessionRow.expires_s < now_s))
                session.merge(EndedSessionRow(key_sha256=_digest(key), expires_s=now_s + LIFETIME_S[role]))

    def _signed_role(self, cookie: str, key: str, now_s: float) -> Role | None:
        expires_s, _, offered = cookie.partition(".")
        for role in self._secrets:
            if hmac.compare_digest(offered.encode(), self._signature(role, f"{expires_s}.{key}").encode()):
                return role if expires_s.isdecimal() and now_s < int(expires_s) else None
        return None

    def _signature(self, role: Role, text: str) -> str:
        return hmac.new(self._secrets[role].encode(), text.encode(), "sha256").hexdigest()


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
