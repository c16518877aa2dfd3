"""Runs drawn programs in batches, keeps the shortest failure of each kind, and shrinks those."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from pmuvet.judge.measured import measure_trials
from pmuvet.kernels.declarations import special_kernels
from pmuvet.log.model import Boot
from pmuvet.plan.compiler import plan_line
from pmuvet.plan.own_kernels import blob_lines
from pmuvet.plan.scripts import compile_script
from pmuvet.programs.actions import Program
from pmuvet.programs.generator import draw
from pmuvet.programs.model import Statement
from pmuvet.programs.pmu import PmuLayout
from pmuvet.programs.shrinker import Failure, candidates, cut, is_same_kind, one_for_each_cause
from pmuvet.programs.source_text import script_of

RunPlan = Callable[[Sequence[str]], Boot]
"""Runs a plan's kernels and checks on the target."""
Modelled = tuple[Program, list[Statement]]

BATCH = 2500
"""Programs in one boot. The host's memory grows with this, and not with their number."""
_MOST_SHRUNK, FOR_A_PROMISE = 40, 4
_ROUNDS, _IN_A_ROUND = 6, 300
_TRIES, _MANY_TRIES, _LEAST_FAILING = 3, 16, 2
"""A failure that does not come in every try gets many."""


@dataclass
class Search:
    """On one kind of core. It is sound at any moment, so an interrupted search keeps what it has."""

    pmu: PmuLayout
    seed: int
    ran: int = 0
    deviated: int = 0
    exercised: Counter[str] = field(default_factory=Counter)
    broken: set[str] = field(default_factory=set)
    """The promises at which some program failed."""
    examples: dict[str, Modelled] = field(default_factory=dict)
    """For each promise, the shortest program that was held to it and passed."""
    _shortest: dict[tuple[str, frozenset[str]], Failure] = field(default_factory=dict)
    _shrunk: list[Failure] | None = None

    def run_batch(self, numbers: range, run_plan: RunPlan) -> None:
        programs = [draw(self.pmu, self.seed, number) for number in numbers]
        tries = self._run([(each, 1) for each in programs], run_plan)
        for (program, lines), outcomes in zip(programs, tries, strict=True):
            if not outcomes:  # It had no valid try.
                continue
            self.ran += 1
            (failed,) = outcomes
            *earlier, last = lines[: abs(failed) or None]
            self.exercised.update([*(line.promise for line in earlier if line.can_fail), last.promise])
            if failed:
                self._note(cut(program, lines, failed))
            else:
                self._keep_examples(program, lines)

    def _keep_examples(self, program: Program, lines: list[Statement]) -> None:
        for length, line in enumerate(lines, 1):
            known = self.examples.get(line.promise)
            if line.can_fail and (not known or length < len(known[1])):
                self.examples[line.promise] = program, lines[:length]

    def _note(self, failure: Failure) -> None:
        self.deviated += 1
        self.broken.add(failure.promise)
        key = failure.promise, failure.traits
        self._shortest[key] = min(self._shortest.get(key, failure), failure, key=lambda each: each.size)

    def shrink(self, run_plan: RunPlan) -> None:
        """A failure that does not come again is dropped in the first round."""
        failures = self._most_telling()
        tries = self._run([(each[:2], _MANY_TRIES) for each in failures], run_plan)
        active = list(filter(None, map(_recurring, (each[:2] for each in failures), tries)))
        # One that had no valid try, as in a boot that broke off, has not been cleared.
        self._shrunk = [*active, *(each for each, own in zip(failures, tries, strict=True) if not own)]
        for _ in range(_ROUNDS):
            wanted = _IN_A_ROUND // (len(active) or 1)
            proposed = [(each, other) for each in active for other in candidates(each, self.pmu, wanted)]
            runs = [(other, _MANY_TRIES if each.is_intermittent else _TRIES) for each, other in proposed]
            tries = self._run(runs, run_plan)
            best: dict[Program, Failure] = {}
            for (failure, other), outcomes in zip(proposed, tries, strict=True):
                if (smaller := _recurring(other, outcomes)) and is_same_kind(failure, smaller):
                    known = best.get(failure.program, failure)
                    best[failure.program] = min(known, smaller, key=lambda each: each.size)
            self._shrunk = [best.get(each.program, each) for each in self._shrunk]
            active = list({each.program: each for each in best.values()}.values())

    @property
    def failures(self) -> list[Failure]:
        """One for each cause. Before `shrink`, the shortest that were seen."""
        return one_for_each_cause(self._most_telling() if self._shrunk is None else self._shrunk)

    def _most_telling(self) -> list[Failure]:
        """Some of each promise, those with the fewest traits first, so that no cause crowds out the rest."""
        ranks: Counter[str] = Counter()
        ranked = []
        for failure in sorted(self._shortest.values(), key=lambda each: (len(each.traits), each.size)):
            ranks[failure.promise] += 1
            ranked.append((ranks[failure.promise], failure))
        ranked.sort(key=lambda pair: pair[0])
        return [failure for rank, failure in ranked if rank <= FOR_A_PROMISE][:_MOST_SHRUNK]

    def _run(self, programs: Sequence[tuple[Modelled, int]], run_plan: RunPlan) -> list[list[int]]:
        """Takes each program with its number of tries. Gives the line that failed in each valid try, or 0."""
        outcomes: list[list[int]] = [[] for _ in programs]
        if not programs:
            return outcomes
        boot = run_plan(list(plan_lines(programs, self.pmu)))
        for core in boot.cores:
            for trial in (each for check in core.checks for each in measure_trials(check, core)):
                own = outcomes[int(trial.group.fields["p"])]
                own += (attempt.numbers[0] for attempt in trial.tries for _ in range(attempt.times))
        return outcomes


def plan_lines(programs: Sequence[tuple[Modelled, int]], pmu: PmuLayout) -> Iterator[str]:
    """Without the scripts' text, which would double the bytes on the wire."""
    yield from blob_lines([special_kernels()["cpuid"]])
    yield plan_line("check", {"id": "programs", "cpus": pmu.name}, {})
    for number, ((program, lines), tries) in enumerate(programs):
        fields = {
            "kernel": program.kernel,
            "event": 0,
            "counter": pmu.counters[0] or None,
            "ring": program.ring or None,
            "turns": program.turns,
            "repeats": tries,
            "witness": 0,
            "measure": "script",
            "script": compile_script(script_of(lines, pmu), pmu.driver),
        }
        yield plan_line("group", fields, {"p": number})


def _recurring(modelled: Modelled, outcomes: list[int]) -> Failure | None:
    failed = [line for line, times in Counter(outcomes).items() if line and times >= _LEAST_FAILING]
    return cut(*modelled, failed[0])._replace(is_intermittent=0 in outcomes) if failed else None
