"""Attaches a node to a real RIC's E2 termination, over SCTP."""

import asyncio
import errno
import socket
import struct
from collections.abc import Callable
from contextlib import ExitStack, suppress

import structlog

from e2_sim.e2ap.pcap import E2AP_PAYLOAD_ID, Capture
from e2_sim.e2ap.procedures import Procedures, SetupRefused
from e2_sim.node.errors import NodeStopped
from e2_sim.node.node import E2Node
from jamwatch.errors import InputError

logger = structlog.get_logger()

MAX_RECEIVED_BYTES = 1 << 16
SETUP_TIMEOUT_S = 10.0

# Linux's SCTP options, which the socket module lacks.
_IPPROTO_SCTP, _SCTP_NODELAY, _SCTP_DEFAULT_SEND_PARAM = 132, 3, 10
_SEND_PARAMETERS = struct.pack(">8xI20x", E2AP_PAYLOAD_ID)


def sctp_socket(family: socket.AddressFamily = socket.AF_INET) -> socket.socket:
    try:
        connection = socket.socket(family, socket.SOCK_STREAM, _IPPROTO_SCTP)
    except OSError as error:
        if error.errno not in (errno.EPROTONOSUPPORT, errno.ESOCKTNOSUPPORT, errno.EPROTOTYPE):
            raise
        raise InputError(
            "this kernel has no SCTP, which a real RIC needs: run `modprobe sctp` on a Linux host, "
            "or leave out the E2 address to use the stand-in platform"
        ) from error
    connection.setsockopt(_IPPROTO_SCTP, _SCTP_DEFAULT_SEND_PARAM, _SEND_PARAMETERS)
    connection.setsockopt(_IPPROTO_SCTP, _SCTP_NODELAY, 1)
    return connection


async def serve(
    node: E2Node, host: str, port: int, capture: Capture | None = None, turn: asyncio.Lock | None = None
) -> None:
    """Connect, and serve the RIC as `serve_connection` does. Raises InputError if the kernel has no SCTP.

    Nodes that share a `turn` hold it until the RIC answers their E2 Setup. OSC's termination accepts one connection
    each time it wakes, so of several that arrive together most are left waiting, and block every later node.
    """
    with ExitStack() as held:
        if turn:
            await turn.acquire()
            held.callback(turn.release)
        with await _connect(host, port) as connection:
            await serve_connection(node, connection, capture, on_answer=held.close)


async def _connect(host: str, port: int) -> socket.socket:
    loop = asyncio.get_running_loop()
    try:
        addresses = await loop.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except socket.gaierror as error:
        raise ConnectionError(f"cannot look up {host}: {error.strerror}") from error
    # OSC's E2 termination is reached over IPv4 wherever a name has both.
    family, _, _, _, address = min(addresses, key=lambda found: found[0] != socket.AF_INET)
    with ExitStack() as unless_connected:
        connection = unless_connected.enter_context(sctp_socket(family))
        connection.setblocking(False)
        try:
            await asyncio.wait_for(loop.sock_connect(connection, address), SETUP_TIMEOUT_S)
        except OSError as error:
            raise ConnectionError(f"cannot connect to {host}:{port} over SCTP: {str(error) or 'no answer'}") from error
        unless_connected.pop_all()
    return connection


async def serve_connection(
    node: E2Node,
    connection: socket.socket,
    capture: Capture | None = None,
    setup_timeout_s: float = SETUP_TIMEOUT_S,
    on_answer: Callable[[], None] = lambda: None,
) -> None:
    """Do E2 Setup over a socket that keeps message boundaries, and answer the RIC.

    Raises ConnectionError when the connection ends, and returns if the node has stopped.
    """
    association, procedures = _Association(connection, capture), Procedures(node)

    async def answer_one() -> None:
        if (answer := procedures.receive(await association.receive())) is not None:
            await association.send(answer)

    try:
        async with asyncio.timeout(setup_timeout_s):
            await association.send(procedures.start())
            while not procedures.is_set_up:
                await answer_one()
        on_answer()
        logger.info("attached to the RIC", node=node.name)
        node.link = lambda _instance, pdu: association.send(pdu)
        while True:
            await answer_one()
    except NodeStopped:
        return
    except TimeoutError:
        raise ConnectionError(f"the RIC did not answer E2 Setup within {setup_timeout_s:g} s") from None
    except SetupRefused as refusal:
        association.end()
        on_answer()
        logger.warning("waiting to try E2 Setup again", node=node.name, reason=str(refusal), wait_s=refusal.wait_s)
        await asyncio.sleep(refusal.wait_s)
        raise ConnectionRefusedError(str(refusal)) from refusal
    finally:
        node.link = None
        node.reset()
        association.end()


class _Association:
    """Sends whole PDUs in order, and holds senders back while the RIC is slow. asyncio's streams would merge PDUs."""

    def __init__(self, connection: socket.socket, capture: Capture | None) -> None:
        connection.setblocking(False)
        self._connection, self._capture = connection, capture
        self._loop = asyncio.get_running_loop()
        self._turn, self._writable = asyncio.Lock(), asyncio.Event()
        self._ended = False
        self._reason = "the RIC closed the connection"

    async def receive(self) -> bytes:
        try:
            pdu = await self._loop.sock_recv(self._connection, MAX_RECEIVED_BYTES)
        except OSError as error:
            raise ConnectionError(f"lost the connection to the RIC: {error}") from error
        if not pdu:
            raise ConnectionError(self._reason)
        if self._capture:
            self._capture(pdu, sent=False)
        return pdu

    async def send(self, pdu: bytes) -> None:
        """A failure ends the connection, and is reported by `receive`: the node's player must outlive it."""
        async with self._turn:
            while not self._ended:
                try:
                    self._connection.send(pdu)
                except BlockingIOError:
                    self._writable.clear()
                    self._loop.add_writer(self._connection, self._wake_sender)
                    await self._writable.wait()
                except OSError as error:
                    self._reason = f"cannot send {len(pdu):,} bytes to the RIC: {error}"
                    self.end()
                else:
                    if self._capture:
                        self._capture(pdu, sent=True)
                    return

    def end(self) -> None:
        self._ended = True
        self._wake_sender()
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def _wake_sender(self) -> None:
        self._loop.remove_writer(self._connection)
        self._writable.set()
