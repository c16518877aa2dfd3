"""Reads the trials of a narrowing experiment, and says what the deviation follows. It sets no verdict."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from pmuvet.base.fields import format_numbers
from pmuvet.findings.deviations import Deviation
from pmuvet.findings.variants import Variant
from pmuvet.judge.model import JudgedCheck, JudgedTrial, Trials, cpus_of
from pmuvet.log.model import Boot
from pmuvet.log.scans import ANY_COUNTER
from pmuvet.log.topology import name_cpus

_CHANCE = 0.01
"""A trial is clean only if the deviation, at its rate, would have missed it less often than this."""
_SIBLINGS = {"halt": "halted", "spin": "spinning", "kernel": "running the loop too"}


@dataclass
class Narrowing:
    trial: JudgedTrial | None = None
    """In which the deviation came back, if it did."""
    tries: int = 0
    """That could have shown it again."""
    follows: list[str] = field(default_factory=list)
    ruled_out: list[str] = field(default_factory=list)
    untried: list[str] = field(default_factory=list)
    size: str = ""
    """How it changes with the length of the window."""
    is_expectation_sound: bool = False
    """The same event on the same code was right on another counter or processor."""

    def sentences(self) -> list[str]:
        if not self.tries:
            return ["It could not be narrowed down: none of the further tries was valid."]
        if not self.trial:
            return [
                f"It did not come back in {self.tries} more tries on their own. "
                "It may be rare, or depend on what ran before it."
            ]
        lines = [f"It depends on {each}." for each in self.follows]
        if self.is_expectation_sound:
            lines.append("The same loop gives the expected result elsewhere, so that expectation is sound.")
        elif self.follows:
            lines.append(
                "So either the chip is at fault, or pmuvet expects the wrong result in just that case."
            )
        elif len(self.ruled_out) > 1:  # The first is chance, for which nothing is changed.
            lines.append(
                "No change made it go away. Either the chip is at fault, or pmuvet expects the wrong result."
            )
        if self.size:
            lines.append(self.size)
        lines += (f"Ruled out: {each}." for each in self.ruled_out)
        return [*lines, f"Not tried: {', '.join(self.untried)}."] if self.untried else lines


def narrowing_key(trial: JudgedTrial) -> str:
    """By which a narrowing experiment names the trial that it starts from."""
    point = trial.trial.point
    parts = trial.check.id, trial.group.name, trial.group.event, trial.kernel, point.counter, point.period
    return "/".join(str(each) for each in (*parts, *trial.trial.cpus[:1]) if each is not None)


def find_narrowing(deviation: Deviation) -> Narrowing | None:
    """From a further boot of its run, or from its own check if that is a narrowing experiment."""
    if "narrows" in deviation.judged.check.fields:
        return _read(deviation.judged, deviation)
    further = [each for run in deviation.run.narrowings for each in run.checks if each.trials]
    keys = set(map(narrowing_key, deviation.trials)) if further else set()
    name = deviation.judged.core.fields.get("name")
    for judged in further:
        if judged.check.fields.get("narrows") in keys and judged.core.fields.get("name") == name:
            return _read(judged, deviation)
    return None


def _read(judged: JudgedCheck, deviation: Deviation) -> Narrowing:
    effects = {effect for attempt in deviation.smallest.tries for effect in attempt.effects}
    variants: dict[str, list[JudgedTrial]] = defaultdict(list)
    for trial in (each for each in judged.trials if each.valid and each.decides):
        variants[trial.group.name].append(trial)

    def shows(trial: JudgedTrial) -> bool:
        return any(attempt.recurs and attempt.effects & effects for attempt in trial.tries)

    same = variants[Variant.SAME]
    found = Narrowing(tries=sum(each.total for each in same))
    if not (showing := list(filter(shows, same))):
        return found
    first = found.trial = next((each for each in showing if "writes" in each.trial.details), showing[0])
    rate = first.deviating / first.total

    def is_clean(trial: JudgedTrial) -> bool:
        is_quiet = not any(attempt.recurs or attempt.is_claimed for attempt in trial.tries)
        return is_quiet and 4 * trial.deviating < rate * trial.total and (1 - rate) ** trial.total < _CHANCE

    def split(variant: Variant) -> tuple[Trials, Trials]:
        """On the processor where it came back."""
        own = [each for each in variants[variant] if set(each.trial.cpus) >= set(first.trial.cpus[:1])]
        return list(filter(shows, own)), list(filter(is_clean, own))

    found.ruled_out.append(f"chance, as it came back in {first.deviating} of {first.total} more tries")
    _by_counter(found, first, *split(Variant.COUNTER))
    _by_processor(found, deviation.run.boot, cpus_of(showing), cpus_of(filter(is_clean, same)))
    found.is_expectation_sound = bool(found.follows)
    for variant in Variant.EVENT, Variant.KERNEL, Variant.PERIOD, Variant.SIBLING:
        still, clean = split(variant)
        if still or clean:
            other = (still or clean)[0]
            what, here, there = *_difference(variant, first), _difference(variant, other)[1]
            if still:
                found.ruled_out.append(f"{what}, as it also shows {there}")
            else:
                found.follows.append(f"{what}: it shows {here}, and not {there}")
        elif variant == Variant.KERNEL or (variant == Variant.PERIOD and first.measure.has_period):
            found.untried.append(variant.value)
    _by_length(found, first, *split(Variant.LENGTH))
    return found


def _difference(variant: Variant, trial: JudgedTrial) -> tuple[str, str]:
    point = trial.trial.point
    return {
        Variant.EVENT: ("the event", f"with {trial.group.event}"),
        Variant.KERNEL: ("the code", f"in the kernel {trial.kernel.lstrip('_')}"),
        Variant.PERIOD: ("the period", f"at period {point.period or 0:,}"),
        Variant.SIBLING: ("the sibling", f"with it {_SIBLINGS.get(point.sibling, point.sibling)}"),
    }[variant]


def _by_counter(found: Narrowing, first: JudgedTrial, still: Trials, clean: Trials) -> None:
    own = first.trial.point.counter
    wrong = {own, *(each.trial.point.counter for each in still)}
    right = {each.trial.point.counter for each in clean} - wrong
    if ANY_COUNTER in wrong or (len(wrong) == 1 and not right):
        found.untried.append("another counter")
    elif right:
        found.follows.append(f"the counter: it shows on {_counters(wrong)}, and not on {_counters(right)}")
    else:
        found.ruled_out.append(f"one counter, as it shows on {_counters(wrong)}")


def _counters(names: Iterable[str]) -> str:
    """Such as `counters 0..3 and fixed counter 0`."""
    general = sorted(int(each) for each in names if each.isdigit())
    fixed = sorted(int(each[1:]) for each in names if not each.isdigit())
    return " and ".join(
        f"{noun}{'s' if len(numbers) > 1 else ''} {format_numbers(numbers)}"
        for noun, numbers in (("counter", general), ("fixed counter", fixed))
        if numbers
    )


def _by_processor(found: Narrowing, boot: Boot, wrong: list[int], right: list[int]) -> None:
    cores = {cpu.apic_id: cpu.core for cpu in boot.cpus}
    if right:
        where = f"it shows on {name_cpus(boot, wrong)}, and not on {name_cpus(boot, right)}"
        found.follows.append(f"the processor: {where}")
    elif len({cores.get(each) for each in wrong}) > 1:
        found.ruled_out.append(f"one core, as it shows on {name_cpus(boot, wrong)}")
    else:
        if len(wrong) > 1:
            found.ruled_out.append("one thread, as it shows on both of the core's")
        found.untried.append("another core")


def _by_length(found: Narrowing, first: JudgedTrial, still: Trials, clean: Trials) -> None:
    turns = first.trial.point.turns or 0
    if clean:
        other = clean[0].trial.point.turns or 0
        found.follows.append(f"the length: it shows in {turns:,} turns, and not in {other:,}")
    elif still and all(sizes := [_size(first), _size(still[0])]):
        (short, small), (long, large) = sorted(
            zip((turns, still[0].trial.point.turns or 0), sizes, strict=True)
        )
        both = f"{small:+,} in {short:,} turns, and {large:+,} in {long:,}"
        if large / small >= 2:
            found.size = f"It grows with the length of the window: {both}."
        else:
            found.size = f"It does not grow with the length of the window: {both}."


def _size(trial: JudgedTrial) -> int:
    """By how much the window of `turns` turns is out."""
    attempt = trial.typical
    if not attempt:
        return 0
    return attempt.deviation or next(filter(None, attempt.out_by), 0)
