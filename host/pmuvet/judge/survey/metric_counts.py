"""The counts that metrics are worked out from: on paper, and as they were measured."""

import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import median

from pmuvet.judge.survey.counted import Counted, counts_of
from pmuvet.judge.survey_results import MetricMiss
from pmuvet.log.scans import Item
from pmuvet.metrics.answers import Answer
from pmuvet.metrics.expressions import Node
from pmuvet.metrics.model import Metric, Term
from pmuvet.metrics.situations import (
    BUSY,
    HALTED,
    ON_PAPER,
    SMT_OFF,
    UNDECLARED,
    Mode,
    Situation,
    made_up,
    situation,
)
from pmuvet.metrics.values import Evaluator, Value, Values

_STEADY, _FEW = 0.02, 20
"""An event is steady if its tries differ by no more than this share, or this number."""


class OnPaper:
    """Each event counts what its encoding selects."""

    def __init__(self, kernels: Sequence[Item], terms: Mapping[str, Term], has_smt: bool) -> None:
        self.terms, self._has_smt = terms, has_smt
        self.situations = list(self._situations(kernels))
        size = len(self.situations)
        self.value = Evaluator(size, self._term)
        self.as_named = Evaluator(size, self._claim)
        self._right = Evaluator(size, self._quantity)

    def _situations(self, kernels: Sequence[Item]) -> Iterator[Situation]:
        modes = ON_PAPER if self._has_smt else [SMT_OFF]
        for kernel in kernels:
            own = _declared(kernel)
            yield from (situation(kernel.name, mode, made_up(own["instructions"]) | own) for mode in modes)

    def _quantity(self, quantity: str) -> Values:
        return [each.value_of(quantity) for each in self.situations]

    def _term(self, name: str) -> Values:
        return self._quantity(self.terms[name].counts)

    def _claim(self, name: str) -> Values:
        return self._quantity(self.terms[name].claims or self.terms[name].counts)

    def _at(self, name: str, at: int) -> Value:
        return self.situations[at].value_of(self.terms[name].counts)

    def uses(self, formula: Node, *quantities: str) -> bool:
        return any(self.terms[name].counts in quantities for name in formula.names)

    def values(self, formula: Node) -> dict[str, Value]:
        """By kernel, with the core to itself."""
        pairs = zip(self.situations, self.value(formula), strict=True)
        return {
            each.kernel: _plain(value)
            for each, value in pairs
            if each.mode in (SMT_OFF, HALTED) and value is not None
        }

    def compared(self, metric: Metric, formula: Node, answer: Answer) -> dict[int, tuple[float, float]]:
        """By situation: its value and the right one. Only a formula with `#core_wide` is for one thread."""
        knows_scope = self.uses(formula, "core_wide")
        scale = 100 if metric.is_percent and not answer.text.startswith("100 ") else 1
        rows = zip(self.situations, self.value(formula), self._right(answer.formula), strict=True)
        return {
            at: (value, scale * right)
            for at, (each, value, right) in enumerate(rows)
            if value is not None and right is not None and (knows_scope or each.mode.is_core_wide)
        }

    def misses(self, formula: Node, wrong: Mapping[int, tuple[Value, Value]]) -> list[MetricMiss]:
        """The first on each kernel."""
        events = sorted(name for name in formula.names if self.terms[name].event)
        misses: dict[str, MetricMiss] = {}
        for at, (value, right) in sorted(wrong.items()):
            kernel, mode, _ = self.situations[at]
            if kernel not in misses:
                counts = {
                    name: round(count, 1) for name in events if (count := self._at(name, at)) is not None
                }
                misses[kernel] = MetricMiss(kernel, mode.words, _plain(value), _plain(right), counts)
        return list(misses.values())


class AsMeasured(OnPaper):
    """As if both siblings were counted: a busy one counts the same, and a halted one what is the core's."""

    def __init__(
        self, kernels: Sequence[Item], terms: Mapping[str, Term], events: Sequence[Counted], smt_on: bool
    ) -> None:
        self._modes = (HALTED, BUSY) if smt_on else (SMT_OFF,)
        self._tries = {
            (event.record.name, kernel, mode): counts
            for event in events
            if not event.never_counted or event.counter in event.silent
            for mode in self._modes
            for kernel, counts in _counts_in(mode, event)
            if len(counts) > 1
        }
        self._sources = {each.counts: each.event for each in terms.values() if each.counts in UNDECLARED}
        super().__init__(kernels, terms, smt_on)

    def _situations(self, kernels: Sequence[Item]) -> Iterator[Situation]:
        """What no kernel fixes is taken from the event that counts it."""
        counted = {(kernel, mode) for _, kernel, mode in self._tries}
        for kernel in kernels:
            for mode in (each for each in self._modes if (kernel.name, each) in counted):
                own = {
                    quantity: median(tries)
                    for quantity, event in self._sources.items()
                    if (tries := self._tries.get((event, kernel.name, mode)))
                }
                yield situation(kernel.name, mode, own | _declared(kernel))

    def _term(self, name: str) -> Values:
        return [self._at(name, at) for at in range(len(self.situations))]

    def _at(self, name: str, at: int) -> Value:
        term, (kernel, mode, _) = self.terms[name], self.situations[at]
        if not term.event:
            return super()._at(name, at)
        tries = self._tries.get((term.event, kernel, mode))
        return median(tries) * _watchers(term, mode) if tries else None

    def is_steady(self, formula: Node, at: int) -> bool:
        """Its events were counted in different windows, which can be compared only if they ran alike."""
        kernel, mode, _ = self.situations[at]
        events = {self._sources.get("cycles", ""), *(self.terms[name].event for name in formula.names)}
        tries = filter(None, (self._tries.get((event, kernel, mode)) for event in events))
        return all(each[-1] - each[0] <= max(_STEADY * each[-1], _FEW) for each in tries)


def _counts_in(mode: Mode, event: Counted) -> list[tuple[str, Sequence[int]]]:
    """By kernel."""
    if mode == BUSY:
        return [(trial.kernel, counts_of(trial)) for trial in event.in_test("busy")]
    return [(item.name, counts) for item, counts in event.readings]


def _declared(kernel: Item) -> dict[str, int]:
    return {name: count * kernel.turns for name, count in kernel.declared.items()}


def _watchers(term: Term, mode: Mode) -> int:
    return 2 if mode == BUSY or (mode.smt_on and term.scope == "core") else 1


def _plain(value: Value) -> Value:
    """As JSON can hold it."""
    return float(f"{value:.6g}") if value is not None and math.isfinite(value) else None
