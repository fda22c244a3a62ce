"""How a user names a feed.

>>> FeedAddress.parse("srsran+udp://:5555?name=lab")
FeedAddress(kind='srsran+udp', host='127.0.0.1', port=5555, path='', name='lab')
>>> str(FeedAddress.parse("srsran+ws://gnb"))
'srsran+ws://gnb:8001'
"""

import os
import re
from dataclasses import dataclass
from typing import Literal, Self, get_args
from urllib.parse import urlsplit

from jamwatch.errors import InputError

FeedKind = Literal["srsran+udp", "srsran+ws", "oai+file"]

DEFAULT_PORTS: dict[FeedKind, int] = {"srsran+udp": 55555, "srsran+ws": 8001}
FORMS = "srsran+udp://HOST:PORT, srsran+ws://HOST:PORT or oai+file://PATH"
_NAME = re.compile(r"name=([\w.-]{1,64})", re.ASCII)


@dataclass(frozen=True)
class FeedAddress:
    """`name` is what the user calls the gNB, if they have said."""

    kind: FeedKind
    host: str = ""
    port: int = 0
    path: str = ""
    name: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """The host is loopback unless it is given. A path is taken as typed, and may be relative."""
        scheme, _, rest = text.strip().partition("://")
        kind: FeedKind | None = next((each for each in get_args(FeedKind) if each == scheme.lower()), None)
        if kind is None:
            raise InputError(f"{text!r} is not a feed; write {FORMS}")
        place, _, query = rest.partition("?")
        named = _NAME.fullmatch(query)
        if query and not named:
            raise InputError(f"{text!r}: only `name=` may follow the `?`, with up to 64 letters, digits, `.`, `-`, `_`")
        name = named[1] if named else None
        if kind == "oai+file":
            if not place or "\0" in place:
                raise InputError(f"{text!r} names no file; write, for example, oai+file:///opt/oai/nrMAC_stats.log")
            return cls(kind, path=os.path.abspath(os.path.expanduser(place)), name=name)
        try:
            parts = urlsplit(f"//{place}")
            host, port = parts.hostname or "127.0.0.1", parts.port
            host.encode("idna")
        except ValueError as error:
            raise InputError(f"{text!r}: {error}") from None
        if parts.path.strip("/") or parts.fragment or "@" in parts.netloc or host.isdigit() or " " in host:
            raise InputError(f"{text!r} is not of the form {kind}://HOST:PORT")
        return cls(kind, host, DEFAULT_PORTS[kind] if port is None else port, name=name)

    @property
    def host_and_port(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_snapshot(self) -> bool:
        """OAI writes nrMAC_stats.log anew each second, while its log grows."""
        return "nrmac_stats" in os.path.basename(self.path).lower()

    def __str__(self) -> str:
        return f"{self.kind}://{self.path or self.host_and_port}" + (f"?name={self.name}" if self.name else "")
