"""A serial device, or a network port that pyserial knows, as a link."""

import errno
import os
import queue
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import serial

from pmuvet.base.errors import UsageError
from pmuvet.targets.link import DEFAULT_BAUD, LinkClosed

_NETWORK = ("socket://", "rfc2217://")
_CHUNK = 1 << 12
# Set once: a change of timeout makes an RFC 2217 port negotiate again.
_READ_SECONDS = 0.1
_WRITE_SECONDS = 5


class PortLink:
    def __init__(self, port: serial.Serial, name: str) -> None:
        self._port = port
        self._name = name

    def read(self, timeout: float) -> bytes:
        # pyserial drops what a read has gathered if the link closes, so ask only for what is there.
        data = b""
        try:
            data = self._port.read(1)
            while len(data) < _CHUNK and (waiting := self._port.in_waiting):
                data += self._port.read(waiting)
        except OSError as error:
            data += self._stranded()
            if not data:
                raise LinkClosed("the --serial link was dropped", f"{self._name}: {error}") from None
        return data

    def write(self, data: bytes) -> None:
        with suppress(OSError):
            self._port.write(data)

    def _stranded(self) -> bytes:
        """An RFC 2217 port refuses to give what it has received once its peer has gone."""
        received: queue.Queue[bytes | None] = getattr(self._port, "_read_buffer", queue.Queue())
        return b"".join(received.get() or b"" for _ in range(received.qsize()))


@contextmanager
def port_link(name: str, baud: int) -> Iterator[PortLink]:
    port = configure_port(name, baud)
    try:
        port.open()
    except (OSError, ValueError) as error:
        message = f"{name} cannot be opened: {_cause(error)}"
        if name.lower().startswith(_NETWORK):
            raise LinkClosed("the --serial port cannot be opened", message) from None
        raise UsageError(message) from None
    try:
        yield PortLink(port, name)
    finally:
        with suppress(OSError):
            port.close()


def configure_port(name: str, baud: int = DEFAULT_BAUD) -> serial.Serial:
    """Does not open it."""
    try:
        port = serial.serial_for_url(name, baud, timeout=_READ_SECONDS, exclusive=True, do_not_open=True)
        if name.lower().startswith(_NETWORK):
            url = urlsplit(name)
            if not (url.hostname and url.port):
                raise ValueError(name)
            port.from_url(name)  # type: ignore[attr-defined]
        if not name.lower().startswith("rfc2217://"):
            port.write_timeout = _WRITE_SECONDS + _CHUNK * 10 / baud
    except (OSError, ValueError, KeyError, TypeError):
        raise UsageError(
            f"bad port {name!r}; write a device, socket://HOST:PORT or rfc2217://HOST:PORT"
        ) from None
    return port


def _cause(error: BaseException) -> str:
    cause = error.__context__ or error
    if isinstance(cause, OSError) and cause.errno in (errno.EAGAIN, errno.EBUSY):
        return "another program is using it"
    if cause.args[:1] == (errno.ENOTTY,):
        return "it is not a serial port"
    if isinstance(cause, OSError) and cause.errno and cause.errno > 0:
        return os.strerror(cause.errno)
    return str(cause)
