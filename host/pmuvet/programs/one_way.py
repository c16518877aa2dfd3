"""Programs for a machine that takes no plan from the host: all in one plan, as rules, the shortest first."""

from collections.abc import Iterator, Sequence

from pmuvet.base.errors import UsageError
from pmuvet.plan.checks import CheckFile
from pmuvet.programs import actions as a
from pmuvet.programs.generator import draw, shares
from pmuvet.programs.model import Statement, Unsound, expectations
from pmuvet.programs.pmu import PmuLayout
from pmuvet.programs.rules import Files, add_program, as_checks, name_of
from pmuvet.programs.shrinker import Failure

MOST_PROGRAMS = 10_000
_TRIES = 3
_REFUSABLE = ("reserved-bits", "rdpmc-index", "ignored-bits", "host-guest-bits", "high-event-bits")


def stick_checks(pmus: Sequence[PmuLayout], number: int, seed: int) -> list[CheckFile]:
    """One for each promise. Of its trials that fail alike, the judge saves the first."""
    if number > MOST_PROGRAMS:
        raise UsageError(f"a stick takes at most {MOST_PROGRAMS:,} programs; use several seeds for more")
    files: Files = {}
    for pmu, numbers in zip(pmus, shares(number, len(pmus)), strict=True):
        parts = {part.program: part for each in numbers for part in _parts(*draw(pmu, seed, each), pmu)}
        for part in sorted(parts.values(), key=lambda each: each.size):
            add_program(files, f"program-{part.promise}", name_of(part), part[:2], pmu, _TRIES)
    return as_checks(files)


def _parts(program: a.Program, lines: list[Statement], pmu: PmuLayout) -> Iterator[Failure]:
    """One for each line that can fail, without the earlier ones that could fail for another promise."""
    for end, last in enumerate(lines):
        if last.can_fail:
            needed = (line.action for line in lines[:end] if _is_needed(line, last))
            part = program._replace(actions=(*needed, last.action))
            try:
                modelled = expectations(part, pmu)
            except Unsound:
                continue
            if len(modelled) == len(part.actions) and modelled[-1].promise == last.promise:
                yield Failure(part, modelled, False)


def _is_needed(line: Statement, last: Statement) -> bool:
    if line.promise == "interrupt":  # These promises are about what follows one.
        return last.promise in ("freeze", "lvt-mask", "no-interrupt")
    return not line.can_fail and (line.promise not in _REFUSABLE or line.promise == last.promise)
