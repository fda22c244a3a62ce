"""The xApp's side of the A1 mediator: obey requests, and catch up on what was missed."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from urllib.parse import quote

import structlog
from pydantic import TypeAdapter

from jamwatch.errors import InputError
from jamwatch.oran.a1 import PolicyQuery, PolicyRequest
from jamwatch.oran.rmr import Message, MessageType, Transport
from jamwatch.policy.documents import load_object
from xapp_sem.policies.book import PolicyBook
from xapp_sem.ric.peer import Peer, PeerError
from xapp_sem.settings import XappSettings
from xapp_sem.state.saved import SavedState

log = structlog.get_logger()

_TYPE_IDS: TypeAdapter[list[int] | None] = TypeAdapter(list[int] | None)
_POLICY_IDS: TypeAdapter[list[str] | None] = TypeAdapter(list[str] | None)


class MediatorLink:
    def __init__(self, settings: XappSettings, rmr: Transport, book: PolicyBook, state: SavedState) -> None:
        self._settings, self._rmr, self._book, self._state = settings, rmr, book, state
        # By type and id: what the mediator has sent in this run and not deleted, rejected policies included.
        self._sent: defaultdict[int, dict[str, str]] = defaultdict(dict)

    async def obey(self) -> None:
        while True:
            message = await self._rmr.receive_message()
            if message.message_type != MessageType.A1_POLICY_REQ:
                continue
            try:
                request = PolicyRequest.decode(message.payload)
            except InputError as error:
                # No answer: one without a proper type and instance id would stop the mediator.
                log.warning("unreadable A1 request", reason=str(error))
                continue
            accepted = self._apply(request)
            await self._state.flush()
            response = request.response(self._settings.instance_name, accepted=accepted)
            if not await self._rmr.reply(message, MessageType.A1_POLICY_RESP, response.encode()):
                log.warning("cannot answer the A1 mediator", id=request.policy_instance_id, address=message.src)

    def _apply(self, request: PolicyRequest) -> bool:
        type_id, policy_id = request.policy_type_id, request.policy_instance_id
        if request.operation == "DELETE":
            self._sent.get(type_id, {}).pop(policy_id, None)
            self._book.delete(type_id, policy_id, "mediator")
            return True
        if type_id in self._book.enforcers:
            self._sent[type_id][policy_id] = request.payload
        try:
            self._book.put(type_id, policy_id, request.payload, "mediator")
        except InputError:
            return False
        return True

    async def catch_up(self, mediator: Peer | None) -> None:
        """Ask for every policy at the start. The mediator ignores a failed send, so keep comparing with its list."""
        for type_id in self._book.enforcers:
            while not await self._query(type_id):  # noqa: ASYNC110
                await asyncio.sleep(min(self._settings.poll_s, 0.25))
        while mediator is not None:
            await asyncio.sleep(self._settings.poll_s)
            for type_id in self._book.enforcers:
                await mediator.watch(self._compare(mediator, type_id))

    async def _query(self, type_id: int) -> bool:
        return await self._rmr.send(Message(MessageType.A1_POLICY_QUERY, PolicyQuery(policy_type_id=type_id).encode()))

    async def _compare(self, mediator: Peer, type_id: int) -> None:
        before = {key: policy for key, policy in self._book.held.items() if key[:2] == (type_id, "mediator")}
        # A mediator without the type has never had our policies, or has lost its store; neither is a deletion.
        if type_id not in (await mediator.read("/A1-P/v2/policytypes", _TYPE_IDS) or ()):
            return
        listed = set(await mediator.read(f"/A1-P/v2/policytypes/{type_id}/policies", _POLICY_IDS) or ())
        for key, policy in before.items():
            if key.policy_id not in listed and self._book.held.get(key) is policy:
                self._book.delete(type_id, key.policy_id, "mediator")
        sent = self._sent[type_id]
        for policy_id in sent.keys() - listed:
            del sent[policy_id]
        if listed - sent.keys() or (sent and await self._missed_an_update(mediator, type_id)):
            await self._query(type_id)

    async def _missed_an_update(self, mediator: Peer, type_id: int) -> bool:
        """The list does not show updates, so each round reads one policy, in turn."""
        sent = self._sent[type_id]
        policy_id = next(iter(sent))
        sent[policy_id] = payload = sent.pop(policy_id)
        path = f"/A1-P/v2/policytypes/{type_id}/policies/{quote(policy_id, safe='')}"
        with suppress(PeerError, InputError):  # It was deleted just now, or was never readable.
            return load_object(await mediator.call("GET", path)) != load_object(payload)
        return False
