"""The ways in which a metric can be shown to be wrong."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pmuvet.judge.survey import top_down
from pmuvet.judge.survey.metric_counts import AsMeasured, OnPaper
from pmuvet.judge.survey.top_down import Family, Tested
from pmuvet.judge.survey_results import JudgedEvent, MetricMiss
from pmuvet.metrics.answers import Answer
from pmuvet.metrics.expressions import Node
from pmuvet.metrics.model import Metric
from pmuvet.metrics.situations import BUSY, HALTED, ONE_THREAD_HALTED, SMT_OFF
from pmuvet.metrics.values import differs, show

_FAR, _FAR_SHARE, _LEAST_KERNELS = 0.1, 0.2, 2
"""Where neither the paper nor an event shows why, it must be so far out, on most kernels and on so many."""


class Fault(NamedTuple):
    where: str
    text: str
    misses: Sequence[MetricMiss]


def is_far(value: float, right: float, answer: Answer) -> bool:
    return abs(value - right) > _FAR_SHARE if answer.text == "both_active" else differs(value, right, _FAR)


class Faults:
    def __init__(
        self,
        paper: OnPaper,
        measured: AsMeasured | None,
        events: Mapping[str, JudgedEvent],
        families: Sequence[Family],
        knows_sibling: bool,
    ) -> None:
        self._paper, self._measured, self._terms = paper, measured, paper.terms
        self._events, self._knows_sibling = events, knows_sibling
        self._register = top_down.register_breaches(measured) if measured else {}
        self._tested: dict[tuple[OnPaper, str, str], list[Tested]] = defaultdict(list)
        for counts in filter(None, (paper, measured)):
            for test in (each for family in families for each in top_down.identities(family, counts)):
                for member in test.members:
                    self._tested[counts, member.metric.table, member.metric.name].append(test)

    def identities(self, metric: Metric, counts: OnPaper) -> list[Tested]:
        return self._tested[counts, metric.table, metric.name]

    def of(self, metric: Metric, formula: Node, answer: Answer | None) -> Iterator[Fault]:
        """The surest first."""
        if answer:
            yield from self._on_paper(metric, formula, answer)
        yield from self._branches(formula)
        yield from self._breaches(metric, formula, self._paper)
        if measured := self._measured:
            yield from self._counters(metric, formula, answer, measured)
            yield from self._breaches(metric, formula, measured)
        if measured and answer and (self._knows_sibling or not measured.uses(formula, "smt_on")):
            yield from self._as_measured(metric, formula, answer, measured)

    def _on_paper(self, metric: Metric, formula: Node, answer: Answer) -> Iterator[Fault]:
        compared = self._paper.compared(metric, formula, answer)
        if not (wrong := {at: pair for at, pair in compared.items() if differs(*pair)}):
            return
        misses, as_named = self._paper.misses(formula, wrong), self._paper.as_named(formula)
        if measured := self._measured:
            pairs = measured.compared(metric, formula, answer)
            seen = measured.misses(formula, {at: pair for at, pair in pairs.items() if differs(*pair, 0.01)})
            seen = [each for each in seen if any(each.kernel == miss.kernel for miss in misses)]
            rest = (each for each in misses if all(each.kernel != miss.kernel for miss in seen))
            misses = [*seen, *(each._replace(mode=f"{each.mode}, on paper") for each in rest)]
        if any(
            (value := as_named[at]) is None or differs(value, right) for at, (_, right) in compared.items()
        ):
            yield _out("formula", misses, "Its formula is at fault.")
        else:
            causes = (
                f"{term.name} is encoded to count {term.counts}, where its name says {term.claims}"
                for name in sorted(formula.names)
                if (term := self._terms[name]).claims
            )
            yield _out("encoding", misses, f"Its formula is sound, but {'; '.join(causes)}.")

    def _branches(self, formula: Node) -> Iterator[Fault]:
        """A thread whose sibling is halted has the core to itself, whichever branch of a formula is taken."""
        paper = self._paper
        for choice in _choices(formula, set()):
            test, *branches = choice.parts
            is_about_smt = {self._terms[name].counts for name in test.names} <= {"smt_on", "core_wide"}
            if not is_about_smt or not all(
                any(self._terms[name].event for name in each.names) for each in branches
            ):
                continue
            alike = (HALTED, ONE_THREAD_HALTED) if paper.uses(choice, "core_wide") else (HALTED,)
            pairs = list(zip(paper.situations, paper.value(choice), strict=True))
            alone = {each.kernel: value for each, value in pairs if each.mode == SMT_OFF}
            wrong = {
                at: (value, right)
                for at, (each, value) in enumerate(pairs)
                if each.mode in alike and value is not None
                if (right := alone[each.kernel]) is not None and differs(value, right)
            }
            if misses := paper.misses(choice, wrong):
                first = misses[0]
                text = f"On {first.kernel}, a part of it gives {show(first.value)} with {first.mode}"
                yield Fault(
                    "formula",
                    f"The cases of its `if` disagree. {text}, and {show(first.right)} with SMT off.",
                    misses,
                )

    def _breaches(self, metric: Metric, formula: Node, counts: OnPaper) -> Iterator[Fault]:
        broken = {each.at: each.breach for each in self.identities(metric, counts) if each.breach}
        where, cause = "formula", "A formula is at fault."
        if isinstance(counts, AsMeasured):
            where, cause = "unknown", "Either a formula or a counter is at fault."
            if counts.uses(formula, *top_down.FIELDS) and 2 * len(self._register) > len(counts.situations):
                broken = {at: text for at, text in self._register.items() if counts.is_steady(formula, at)}
                where, cause = "counter", "The counter is at fault."
        values = counts.value(formula)
        if len(misses := counts.misses(formula, {at: (values[at], None) for at in broken})) >= _LEAST_KERNELS:
            yield Fault(
                where, f"{broken[min(broken)]}, on {misses[0].kernel} with {misses[0].mode}. {cause}", misses
            )

    def _counters(
        self, metric: Metric, formula: Node, answer: Answer | None, measured: AsMeasured
    ) -> Iterator[Fault]:
        events = (self._events.get(self._terms[name].event) for name in sorted(formula.names))
        if not (faulty := [each for each in events if each and each.is_faulty]):
            return
        event = faulty[0]
        why = event.evidence if event.category == "miscounts" else event.failed[0].text
        cause = f"The counter is at fault: {event.name} miscounts. {why}"
        if answer:
            pairs = measured.compared(metric, formula, answer)
            if misses := measured.misses(formula, {at: pair for at, pair in pairs.items() if differs(*pair)}):
                yield _out("counter", misses, cause)
            return
        kernels = {miss.kernel for each in faulty for miss in each.misses}
        rows = enumerate(zip(measured.situations, measured.value(formula), strict=True))
        wrong = {
            at: (value, None) for at, (each, value) in rows if each.kernel in kernels and value is not None
        }
        if misses := measured.misses(formula, wrong):
            yield Fault("counter", cause, misses)

    def _as_measured(
        self, metric: Metric, formula: Node, answer: Answer, measured: AsMeasured
    ) -> Iterator[Fault]:
        compared = measured.compared(metric, formula, answer)
        for mode in SMT_OFF, HALTED, BUSY:
            telling = {
                at: pair
                for at, pair in compared.items()
                if measured.situations[at].mode == mode and measured.is_steady(formula, at)
                if any(each and not math.isnan(each) for each in pair)
            }
            wrong = {at: pair for at, pair in telling.items() if is_far(*pair, answer)}
            if len(wrong) < max(_LEAST_KERNELS, len(telling) / 2):
                continue
            misses = measured.misses(formula, wrong)
            if self._paper.compared(metric, formula, answer):
                yield _out("counter", misses, "On paper it is right, so a counter is at fault.")
            else:
                yield _out(
                    "unknown",
                    misses,
                    "Either its formula is at fault, or an event whose meaning is not known.",
                )


def _out(where: str, misses: Sequence[MetricMiss], cause: str) -> Fault:
    first = misses[0]
    text = f"On {first.kernel}, with {first.mode}, it gives {show(first.value)}, not {show(first.right)}."
    return Fault(where, f"{text} {cause}", misses)


def _choices(node: Node, seen: set[Node]) -> Iterator[Node]:
    if node not in seen:
        seen.add(node)
        if node.kind == "if":
            yield node
        for part in node.parts:
            yield from _choices(part, seen)
