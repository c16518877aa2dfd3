"""The places of a labgrid coordinator. labgrid-client reserves, acquires, switches and releases them."""

import os
import re
import shlex
import sysconfig
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec

from pmuvet.base.errors import UsageError, complain
from pmuvet.lab.engine import Busy, EngineFailed, Lease, ask

_TAG = re.compile(r"[a-z][a-z0-9_]+=[\w.-]+", re.ASCII)
_LISTED = re.compile(r"^Place '(.+)':\n((?:  .*\n)*)", re.MULTILINE)
_POLL_SECONDS = 1


def members(lease: Lease) -> list[str]:
    """The places that have all of its tags."""
    wanted = lease.pool.replace(",", " ").split()
    if not wanted or not all(map(_TAG.fullmatch, wanted)):
        raise UsageError(f"bad tags {lease.pool!r}; write KEY=VALUE, with spaces between several")
    places = _places(lease)
    found = [
        name
        for name, fields in places.items()
        if {f"name={name}", *fields.get("tags", "").split(", ")}.issuperset(wanted)
    ]
    if not found:
        raise UsageError(f"none of the coordinator's {len(places)} places has the tags {' '.join(wanted)}")
    return found


@contextmanager
def held(lease: Lease) -> Iterator[list[str]]:
    """Gives the options that reach the place."""
    client = [*_client(lease), "--place", lease.member]
    with ExitStack() as stack:
        token = ask([*client, "reserve", "--shell", f"name={lease.member}"]).strip().partition("=")[2]
        stack.callback(_undo, [*client, "cancel-reservation", token])
        _await(lease, client, token)
        # This comes first, since a signal can end the wait for an `acquire` that then succeeds.
        stack.callback(_release, lease, client, token)
        ask([*client, "acquire"])
        yield _options(lease, client)


def _client(lease: Lease) -> list[str]:
    if find_spec("labgrid") is None:
        raise EngineFailed("labgrid is not installed; install pmuvet[labgrid]")
    program = os.path.join(sysconfig.get_path("scripts"), "labgrid-client")
    return [program, *([f"--coordinator={lease.coordinator}"] if lease.coordinator else [])]


def _places(lease: Lease) -> dict[str, dict[str, str]]:
    listing = ask([*_client(lease), "--verbose", "places"])
    return {name: dict(re.findall(r"(?m)^  (\w+): (.*)", text)) for name, text in _LISTED.findall(listing)}


def _await(lease: Lease, client: list[str], token: str) -> None:
    """`wait` keeps the reservation alive, and ends once the place is ours."""
    deadline = time.monotonic() + lease.wait
    while (place := _places(lease).get(lease.member, {})).get("reservation") != token:
        if (left := deadline - time.monotonic()) <= 0:
            holder = place.get("acquired", "None")
            by = "is reserved by someone else" if holder == "None" else f"is held by {holder}"
            raise Busy(f"the place {lease.member} {by}; pmuvet waited {lease.wait:g} seconds")
        with suppress(EngineFailed):
            ask([*client, "wait", token], left)
        time.sleep(min(_POLL_SECONDS, left))


def _release(lease: Lease, client: list[str], token: str) -> None:
    try:
        place = _places(lease).get(lease.member, {})
    except EngineFailed:
        place = {"reservation": token}
    if place.get("reservation") == token and place.get("acquired") != "None":
        _undo([*client, "release"])


def _undo(command: list[str]) -> None:
    try:
        ask(command)
    except EngineFailed as error:
        complain(f"{error}; run `{shlex.join(['labgrid-client', *command[1:]])}` yourself")


def _options(lease: Lease, client: list[str]) -> list[str]:
    from labgrid import Target  # It is slow to load, and only a place that is held needs it.
    from labgrid.resource import NetworkSerialPort, RemotePlace
    from labgrid.util.proxy import proxymanager

    if lease.coordinator:
        os.environ["LG_COORDINATOR"] = lease.coordinator
    try:
        target = Target(lease.member)
        RemotePlace(target, lease.member)
        port = target.get_resource(NetworkSerialPort)
        host, number = proxymanager.get_host_and_port(port)
    except Exception as error:  # labgrid has no common exception.
        raise EngineFailed(f"the place {lease.member} has no usable serial port: {error}") from None
    scheme = "rfc2217" if port.protocol == "rfc2217" else "socket"
    options = [f"--serial={scheme}://{host}:{number}", f"--baud={port.speed}"]
    if any(re.search("Power|PDU", type(each).__name__) for each in target.resources):
        switch = shlex.join([*client, "power"])
        options += [f"--power-on={switch} cycle", f"--power-off={switch} off"]
    return options
