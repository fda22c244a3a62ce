"""Says in plain words why another program could not be reached. A library's own text gives an errno, or nothing."""

import errno
import socket
import ssl
from collections.abc import Iterator

import httpx

_BY_ERRNO = {
    errno.ECONNREFUSED: "nothing is listening there",
    errno.ECONNRESET: "it broke the connection",
    errno.EPIPE: "it broke the connection",
    errno.EHOSTUNREACH: "there is no route to its host",
    errno.ENETUNREACH: "there is no route to its host",
}


def why_unreachable(error: BaseException) -> str:
    for cause in _with_causes(error):
        match cause:
            case httpx.TimeoutException() | TimeoutError():
                return "it did not answer in time"
            case httpx.RemoteProtocolError():
                return "it hung up, or does not speak HTTP"
            case socket.gaierror():
                return "its host name cannot be looked up"
            case ssl.SSLCertVerificationError():
                return f"its certificate is not trusted ({cause.verify_message})"
            case ssl.SSLError():
                return "TLS failed; does it serve plain HTTP?"
            case OSError(errno=int(number), strerror=str(text)):
                return _BY_ERRNO.get(number, text.lower())
    return str(error) or "the connection failed"


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        # A host with several addresses fails once for each.
        error = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__
