"""Refusals that have an HTTP status of their own. A plain InputError is 422."""

from jamwatch.errors import InputError


class NotFoundError(InputError):
    """There is no such thing."""


class ConflictError(InputError):
    """The request is well formed, but not possible in the present state."""


class PeerError(Exception):
    """An xApp, the mediator or the Policy Management Service did not do what was asked."""
