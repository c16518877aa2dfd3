"""`python -m pmuvet.lab.lease LEASE COMMAND...` borrows a machine for one command of pmuvet's."""

import json
import signal
import subprocess
import sys

from pmuvet.base.errors import complain
from pmuvet.lab import labgrid_places, slurm_nodes
from pmuvet.lab.engine import EngineFailed, Lease

ENGINES = {"labgrid": labgrid_places, "slurm": slurm_nodes}
_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run_leased(lease: Lease, command: list[str]) -> int:
    for number in _ENDINGS:
        signal.signal(number, _interrupt_once)
    try:
        with ENGINES[lease.engine].held(lease) as options:
            # The lab file's own options come later, and so win.
            own = command.index("pmuvet") + 2
            return _run([*command[:own], *options, *command[own:]])
    except EngineFailed as error:
        complain(error)
        return error.status
    except KeyboardInterrupt:
        complain("interrupted before the machine was free")
        return 128 + signal.SIGINT


def _interrupt_once(*_: object) -> None:
    """A second signal must not cut the release short."""
    for number in _ENDINGS:
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


def _run(command: list[str]) -> int:
    """From here on a signal ends the command, which powers the machine off while it is still ours."""
    started: list[subprocess.Popen[bytes]] = []

    def pass_on(*_: object) -> None:
        for each in started:
            each.terminate()

    for number in _ENDINGS:
        signal.signal(number, pass_on)
    started.append(subprocess.Popen(command))
    return started[0].wait()


if __name__ == "__main__":
    sys.exit(run_leased(Lease(*json.loads(sys.argv[1])), sys.argv[2:]))
