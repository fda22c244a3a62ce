"""Refusals that have an HTTP status of their own. A plain InputError is 422."""

from collections.abc import Sequence

from jamwatch.errors import InputError
from jamwatch.wording import some_of

# Each interface knows a doubt by this ending, and adds its own control.
DOUBT_REMEDY = "if that is what you mean, store it anyway"


class NotFoundError(InputError):
    """There is no such thing."""


class ConflictError(InputError):
    """The request is well formed, but not possible in the present state."""


class DoubtError(ConflictError):
    """The request may be a slip. It is carried out if it is sent again with `anyway`."""

    def __init__(self, doubts: Sequence[str]) -> None:
        super().__init__(f"{some_of(doubts, separator='; ')}; {DOUBT_REMEDY}")


class PeerError(Exception):
    """An xApp, the mediator or the Policy Management Service did not do what was asked."""
