"""Runs a plan on a target, from opening the link to the boots that count."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

from pmuvet.base.tools import built_file
from pmuvet.judge.model import Run
from pmuvet.log.model import Boot, Fields, Problem
from pmuvet.log.records import Record
from pmuvet.targets.collect import Collector, Timeouts
from pmuvet.targets.link import LinkClosed, Target
from pmuvet.targets.qemu import QemuTarget
from pmuvet.targets.stale import Identity


@dataclass(frozen=True)
class Session:
    log: Path
    stopped: str | None
    """Why the run did not reach its end."""
    boots: Sequence[tuple[str, Fields]] = ()
    stale: list[str] = field(default_factory=list)

    def own(self, runs: Sequence[Run]) -> list[Run]:
        """Those of the log's runs that are not stale, and at least one. The last says why it stopped."""
        kept = [run for run in runs if (run.boot.id, run.boot.begin) in self.boots]
        if not kept:
            kept = [run for run in runs if run.boot.id is None] or [Run(Boot(None), str(self.log))]
            kept[-1].boot.problems += [Problem(None, reason) for reason in self.stale]
        if self.stopped or kept[-1].boot.id is None:
            kept[-1].boot.problems.append(Problem(None, self.stopped or "the run's records cannot be read"))
        return kept


def run_session(
    target: Target,
    plan: str,
    log: Path,
    timeouts: Timeouts,
    *,
    any_plan: bool = False,
    wrong_clock: bool = False,
    follow: Callable[[Record], None] = lambda record: None,
    warn: Callable[[str], None] = lambda text: None,
) -> Session:
    """Adds the raw capture to `log`. Compile the plan with the target's `listen`."""
    build = None if target.virtual else built_file("build-id").read_text().strip()
    identity = Identity(plan, build, any_plan, wrong_clock)
    if isinstance(target, QemuTarget):  # A new machine has no earlier boots to be told from.
        identity = replace(identity, run="")
    collector: Collector | None = None
    stopped: str | None = "the run was interrupted"
    try:
        with target.start(plan) as machine, _opened(log) as capture:
            collector = Collector(machine, identity, capture, timeouts, follow, warn)
            stopped = collector.collect()
    except LinkClosed as closed:
        stopped = f"the run never started: {closed.explain(warn)}"
    except KeyboardInterrupt:
        pass
    if collector is None:
        with _opened(log):
            pass
        return Session(log, stopped)
    return Session(log, stopped, collector.boots, list(collector.stale.values()))


@contextmanager
def _opened(log: Path) -> Iterator[BinaryIO]:
    log.parent.mkdir(exist_ok=True)
    capture = log.open("ab")
    try:
        yield capture
    finally:
        with suppress(OSError):  # The collector flushes each write, and has named the one that failed.
            capture.close()


def end_before_next_boot(target: Target) -> str:
    """A virtual machine is started anew. A real one must reboot by itself, and listen for the next plan."""
    return "poweroff" if target.virtual else "reboot"
