"""What an xApp needs of RMR, whoever implements it."""

from abc import abstractmethod
from collections import Counter
from contextlib import AbstractAsyncContextManager

from jamwatch.oran.rmr.inbox import Inbox, QueueLimits
from jamwatch.oran.rmr.indications import Indications
from jamwatch.oran.rmr.message import Message


class Transport(AbstractAsyncContextManager["Transport"]):
    """Listens while entered, and answers health checks and route pushes by itself.

    When indications come faster than they are taken, it sheds them fairly between nodes; a lossless one makes the
    sender wait instead.
    """

    def __init__(self, port: int, lossless: bool, limits: QueueLimits) -> None:
        self.port = port
        self.control_port: int | None = None
        self.refused_frames = 0
        self._inbox = Inbox(limits, lossless)

    @property
    def lost_senders(self) -> int:
        """How many connections that had brought indications have closed, where the transport can tell."""
        return 0

    @property
    def backlog(self) -> int:
        """Indications that are waiting."""
        return self._inbox.backlog

    @property
    def dropped(self) -> Counter[str]:
        """Indications shed since the start, by node."""
        return self._inbox.dropped

    async def receive_indications(self) -> Indications:
        """The oldest indications that are waiting, at least one."""
        return await self._inbox.take_indications()

    async def receive_message(self) -> Message:
        """The next message that is not an indication."""
        return await self._inbox.take_message()

    @abstractmethod
    async def send(self, message: Message) -> bool:
        """Send by the route table. False means no route or no connection; True is no proof of arrival."""

    @abstractmethod
    async def reply(self, request: Message, message_type: int, payload: bytes) -> bool:
        """Answer the sender of a received message."""
