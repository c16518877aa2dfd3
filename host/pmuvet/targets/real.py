"""A machine that boots a stick of its own, behind a serial port or a console command."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from pmuvet.targets.link import Action, Connection, Link
from pmuvet.targets.power import power_cycle


@dataclass(frozen=True)
class RealTarget:
    connect: Callable[[], AbstractContextManager[Link]]
    baud: int
    power_on: Action | None = None
    power_off: Action | None = None
    reset: Action | None = None
    virtual: bool = False
    listen: int = 3
    """As `pmuvet image` has it, so that a stick written with the same options needs no transfer."""

    @contextmanager
    def start(self, plan: str) -> Iterator[Connection]:
        reset = self.reset
        if reset is None and self.power_on and self.power_off:
            reset = power_cycle(self.power_off, self.power_on)
        with self.connect() as link:
            yield Connection(link, self.power_on, self.power_off, reset, self.baud)
