"""Tells a webhook when an xApp stops answering, which the xApp cannot do for itself."""

import time
from collections.abc import Sequence
from urllib.parse import quote

import httpx
import structlog
from pydantic import BaseModel, ValidationError

from jamwatch.service.files import write_atomically
from jamwatch.service.retry_after import pause_asked_s
from rapp_optimizer.fleet.cells import FleetCells
from rapp_optimizer.fleet.link import XappLink
from rapp_optimizer.settings import RappSettings

log = structlog.get_logger()

TIMEOUT_S = 10.0
RETRY_S = 5.0
_TEXTS = {
    "xapp.lost": "The xApp at {} does not answer, so jamming in its cells may go unseen",
    "xapp.restored": "The xApp at {} answers again",
    "xapp.retired": "The xApp at {} is no longer expected: it was taken out of the rApp's settings",
}


class _Loss(BaseModel):
    since_s: float
    acknowledged: bool = False


class _Saved(BaseModel):
    format_version: int = 1
    losses: dict[str, _Loss] = {}


class Watchdog:
    """A loss is saved before it is sent, so that its end is told after a restart too."""

    def __init__(self, settings: RappSettings, links: Sequence[XappLink], cells: FleetCells) -> None:
        self.problems: dict[str, str] = {}  # by xApp, why its notice has not arrived
        self._settings, self._cells = settings, cells
        self._links = {link.name: link for link in links}
        self._path = settings.data_dir / "lost-xapps.json"
        self._saved = self._read()
        self._answered_at = dict.fromkeys(self._links, time.monotonic())
        self._paused_until = 0.0  # on the monotonic clock, like the next
        self._retry_at: dict[str, float] = {}

    def step(self) -> None:
        if self._settings.webhook_url is None:
            return
        losses, now = self._saved.losses, time.monotonic()
        for name, link in self._links.items():
            if link.problem is None:
                self._answered_at[name] = now
            elif name not in losses and (lost_s := now - self._answered_at[name]) >= self._settings.xapp_grace_s:
                losses[name] = _Loss(since_s=time.time() - lost_s)
                self._save()
        for name, loss in list(losses.items()):
            if name not in self._links or self._links[name].problem is None:
                if self._send("xapp.restored" if name in self._links else "xapp.retired", name, loss):
                    del losses[name]
                    self._save()
            elif not loss.acknowledged and self._send("xapp.lost", name, loss):
                loss.acknowledged = True
                self._save()

    def _send(self, event: str, xapp: str, loss: _Loss) -> bool:
        """In the xApp's format, so that one receiver can take both. No message has the URL, which may be a secret."""
        url, token = self._settings.webhook_url, self._settings.webhook_token
        if url is None or time.monotonic() < max(self._paused_until, self._retry_at.get(xapp, 0.0)):
            return False
        notice_id = f"{xapp}-{round(loss.since_s * 1000)}/{event}"
        body = {
            "format_version": 1,
            "id": notice_id,
            "event": event,
            "xapp": xapp,
            "cell": None,
            "cells": sorted(cell.cell for cell in self._cells.all() if xapp in cell.xapp.split(", ")),
            "time_s": loss.since_s if event == "xapp.lost" else time.time(),
            "text": _TEXTS[event].format(xapp),
            "incident": None,
        }
        headers = {"Idempotency-Key": quote(notice_id, safe="/")}
        if token:
            headers["Authorization"] = f"Bearer {token.get_secret_value().strip()}"
        try:
            address = str(url.get_secret_value())
            with httpx.stream("POST", address, json=body, headers=headers, timeout=TIMEOUT_S) as answer:
                if answer.is_success:
                    log.warning(event, xapp=xapp)
                    self.problems.pop(xapp, None)
                    return True
                self.problems[xapp] = f"it answered {answer.status_code} {answer.reason_phrase}"
                self._paused_until = time.monotonic() + pause_asked_s(answer.headers.get("Retry-After", ""))
        except httpx.HTTPError as error:
            self.problems[xapp] = f"failed: {type(error).__name__}"
        self._retry_at[xapp] = time.monotonic() + RETRY_S
        return False

    def _read(self) -> _Saved:
        try:
            return _Saved.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return _Saved()
        except (OSError, ValidationError):
            log.error("the list of lost xApps cannot be read, and is begun anew", file=str(self._path))
            return _Saved()

    def _save(self) -> None:
        """A full disk must not hold back the notice."""
        try:
            write_atomically(self._path, self._saved.model_dump_json().encode())
        except OSError as error:
            log.error("the list of lost xApps cannot be saved", cause=error.strerror)
