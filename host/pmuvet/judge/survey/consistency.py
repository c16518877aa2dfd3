"""The tests of an event that need no model of what it counts."""

import functools
import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pmuvet.judge.model import JudgedTrial, Trials
from pmuvet.judge.survey.counted import Counted, counts_of
from pmuvet.judge.survey.dues import with_slack
from pmuvet.judge.survey.obstacles import is_wrong
from pmuvet.judge.survey_results import JudgedEvent, Test
from pmuvet.log.model import Core
from pmuvet.log.scans import LIBRARY, Scanned

_UNIT_MASK_SHIFT = 8


def own_tests(event: Counted, core: Core) -> Iterator[Test]:
    """One that could not have come out otherwise is left out."""
    trials = _held(event, "counters")
    if len(trials) > 1 and not _is_out_alone(trials, event, core) and (result := _result(trials, core)):
        counts = ", ".join(f"{_span(each)} on {each.trial.point.counter}" for each in trials)
        wrong = f"It depends on the counter: on {trials[0].kernel} it reads {counts}."
        yield Test(
            "counters",
            result,
            f"It reads the same on {len(trials)} counters." if result == "holds" else wrong,
        )
    yield from _sibling(event, core)
    trials = _held(event, "ring3-both", "ring0-both")
    if (result := _result(trials, core)) == "holds":
        yield Test("rings", result, "Its counts in user mode and in kernel mode add up to its count in both.")
    elif result:
        worst = max(trials, key=lambda each: each.deviating)
        text = (
            f"On a loop in ring {worst.group.ring}, it reads {_span(worst)} for user and kernel mode "
            "together, which is not the sum of the two counted apart."
        )
        yield Test("rings", result, text)


def _is_out_alone(trials: Trials, event: Counted, core: Core) -> bool:
    """An event that is out in the library and in all these trials alike shows nothing new in them."""
    library = [each for each in event.in_test(LIBRARY) if each.kernel == trials[0].kernel]
    return all(each.deviating for each in [*library, *trials]) and any(
        is_wrong(each, core) for each in event.in_test(LIBRARY)
    )


def _held(event: Counted, *tests: str) -> list[JudgedTrial]:
    """The trials of those tests that were held to something."""
    return [each for each in event.in_test(*tests) if each.has_expectation]


def _result(trials: Trials, core: Core) -> str | None:
    if any(is_wrong(each, core) for each in trials):
        return "fails"
    if any(each.deviating == each.total and not any(a.known for a in each.tries) for each in trials):
        return "differs"
    return "holds" if any(any(counts_of(each)) for each in trials) else None


def _span(trial: JudgedTrial) -> str:
    counts = sorted(attempt.observed or 0 for attempt in trial.tries)
    return str(counts[0]) if counts[0] == counts[-1] else f"{counts[0]}..{counts[-1]}"


def _sibling(event: Counted, core: Core) -> Iterator[Test]:
    """A busy sibling really does change some events. That it counts, too, should change none."""
    busy = (_held(event, "paired") or _held(event, "busy"))[:1]  # Only the stick can pair the two.
    mirrored, alone = _held(event, "mirrored"), [each for each in event.in_test("alone") if each.valid]
    if not (busy and alone and not _is_out_alone(alone, event, core) and (result := _result(busy, core))):
        return
    leak = _result(mirrored, core)
    if result != "fails" and leak in ("fails", "differs"):
        text = (
            f"it reads {_span(busy[0])} beside a busy sibling, "
            f"and {_span(mirrored[0])} when the sibling counts the same event."
        )
        yield Test(
            "sibling", leak, f"It {'leaks' if leak == 'fails' else 'may leak'} between siblings: {text}"
        )
    elif result == "holds":
        yield Test("sibling", result, "A busy sibling does not change it.")
    elif _span(alone[0]) != _span(busy[0]):
        yield Test(
            "sibling",
            result,
            f"It reads {_span(alone[0])} alone, and {_span(busy[0])} beside a busy sibling.",
        )


def union_tests(records: Sequence[Scanned], events: Sequence[JudgedEvent]) -> list[list[Test]]:
    """For each event: holds its unit mask against its single bits, if all are events of its name and code.

    No manual promises that bits add up. Where each has a meaning, each is held to that, so this never fails.
    """
    families: dict[tuple[str, int], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, (record, event) in enumerate(zip(records, events, strict=True)):
        if record.mask is not None and event.readings:
            family = families[event.name.partition(".")[0], record.code ^ record.mask << _UNIT_MASK_SHIFT]
            family[record.mask].append(index)
    tests: list[list[Test]] = [[] for _ in events]
    for family in families.values():
        for mask, unions in family.items():
            bits = [bit for bit in family if bit.bit_count() == 1 and bit & mask]
            if len(bits) > 1 and functools.reduce(operator.or_, bits) == mask:
                for index in unions:
                    tests[index] += _union(events[index], [events[family[bit][0]] for bit in bits])
    return tests


def _union(union: JudgedEvent, parts: Sequence[JudgedEvent]) -> Iterator[Test]:
    """Parts cannot overlap on a kernel that raises only one, nor if they count different quantities."""
    counts = [{reading.item.name: reading.steady for reading in part.readings} for part in parts]
    quantities = [part.quantity for part in parts]
    are_apart = (
        all(quantities) and union.quantity is not None and set(union.quantity.split("+")) == set(quantities)
    )
    names, tested = " + ".join(part.name.partition(".")[2] for part in parts), 0
    for reading in union.readings:
        kernel, whole = reading.item.name, reading.steady
        own = [count for each in counts if (count := each.get(kernel)) is not None]
        if whole is None or len(own) < len(parts) or not (are_apart or sum(map(bool, own)) <= 1):
            continue
        due = with_slack(sum(own), sum(own))
        if not due.least <= whole <= due.most:
            text = (
                f"On {kernel} it reads {whole}, but {names} is {sum(own)}. "
                "Its unit mask may select one case, and not be a set of bits."
            )
            yield Test("union", "differs", text)
            return
        tested += bool(whole)
    if tested:
        yield Test("union", "holds", f"It equals {names} on {tested} kernels where they cannot overlap.")
