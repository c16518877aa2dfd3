"""The user's commands that switch a machine."""

import subprocess
import tempfile
import time
from dataclasses import dataclass

from pmuvet.targets.link import Action, Pump, TargetFailed
from pmuvet.targets.process import AS_A_USER, end_group, last_words

_LIMIT_SECONDS = 120
_OFF_SECONDS = 5


class PowerFailed(TargetFailed):
    """The message names the command and the cause."""


@dataclass(frozen=True)
class PowerCommand:
    option: str
    command: str
    limit: float = _LIMIT_SECONDS

    def __call__(self, pump: Pump) -> None:
        deadline = time.monotonic() + self.limit
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(
                self.command,
                shell=True,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                while process.poll() is None:
                    if time.monotonic() > deadline:
                        raise PowerFailed(f"the {self.option} command did not end in {self.limit:g} seconds")
                    pump()
            finally:
                if process.poll() is None:
                    end_group(process, AS_A_USER)
            if process.returncode:
                reason = f"the {self.option} command failed with status {process.returncode}"
                raise PowerFailed(reason, last_words(f"the {self.option} command", output))


def power_cycle(off: Action, on: Action) -> Action:
    def cycle(pump: Pump) -> None:
        off(pump)
        deadline = time.monotonic() + _OFF_SECONDS
        while time.monotonic() < deadline:
            pump()
        on(pump)

    return cycle
