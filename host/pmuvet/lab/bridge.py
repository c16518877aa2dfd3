"""`python -m pmuvet.lab.bridge ENV TARGET [COORDINATOR]` copies a labgrid console to standard output."""

import signal
import sys
import time
from contextlib import ExitStack, suppress

from labgrid import Environment
from labgrid.exceptions import NoDriverFoundError
from pexpect import TIMEOUT

_CHUNK = 1 << 16
_POLL_SECONDS = 0.02


def relay(path: str, role: str, coordinator: str | None = None) -> None:
    """Cycles the power once the console is open, and turns it off at the end."""
    with ExitStack() as stack:
        environment = Environment(path)
        stack.callback(environment.cleanup)
        if coordinator:
            environment.config.set_option("coordinator_address", coordinator)
        target = environment.get_target(role)
        if target is None:
            raise LookupError(f"{path} has no target {role!r}")
        console = target.get_driver("ConsoleProtocol")
        with suppress(NoDriverFoundError):
            power = target.get_driver("PowerProtocol")
            stack.callback(power.off)
            power.cycle()
        while True:
            try:
                data = console.read(size=_CHUNK, timeout=0.0)
            except TIMEOUT:
                data = b""
            if data:
                sys.stdout.buffer.write(data)
                sys.stdout.buffer.flush()
            else:
                time.sleep(_POLL_SECONDS)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        relay(*sys.argv[1:])
    except (KeyboardInterrupt, BrokenPipeError):
        pass
    except Exception as error:  # labgrid's drivers have no common exception.
        sys.exit(f"labgrid: {' '.join(str(error).split()) or type(error).__name__}")


if __name__ == "__main__":
    main()
