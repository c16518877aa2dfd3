"""The check of `metrics`: a table's formulas for the judge, and a survey of their events."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from pmuvet.base.errors import UsageError
from pmuvet.kernels.declarations import BANDS, FURTHER_QUANTITIES, QUANTITIES, Kernel, special_kernels
from pmuvet.kernels.quantities import terms_of
from pmuvet.metrics.expressions import BadFormula
from pmuvet.metrics.linking import Linker
from pmuvet.metrics.model import Metric, Term, as_records
from pmuvet.metrics.scheduling import misfit, misplaced
from pmuvet.metrics.tables import MetricTable
from pmuvet.metrics.terms import Terms
from pmuvet.plan.compiler import plan_line
from pmuvet.plan.own_kernels import blob_lines
from pmuvet.plan.resolve import resolve_event
from pmuvet.plan.subjects import event_lines, subject
from pmuvet.plan.surveys import can_lead, check_line, library, scans
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.event_files import CORE_UNITS, added_to, units_for
from pmuvet.processors.event_lists import ListedEvent, table_key
from pmuvet.processors.generic import Event

_OWN_KERNELS = (
    *("adds", "jump-chain", "wide-moves", "late-aliases"),
    *(f"fp-{width}-half" for width in ("scalar", 128, 256, 512)),
)
_CLOCKS = ("cycles", "ref-tsc", "slots")
"""Known answers and identities need these, whether or not the formulas do."""


class ChosenMetrics:
    """Those that are to be checked on one kind of core."""

    def __init__(self, processor: Processor, tables: Sequence[MetricTable], patterns: Sequence[str]) -> None:
        self.processor = processor = _with_events(processor, tables)
        self._terms = Terms(processor, tables)
        own = [each for table in tables for each in table.metrics]
        linker = Linker(own, self._terms.has_event)
        self._counted: dict[str, Term] = {}
        chosen = {
            (each.table, each.name): self._placed(each, linker)
            for each in own
            if not patterns or any(is_named(each, pattern) for pattern in patterns)
        }
        self.metrics = [
            chosen.get((each.table, each.name), each._replace(is_chosen=False))
            for each in own
            if (each.table, each.name) in linker.needed
        ]
        self._count([self._terms[name] for name in _CLOCKS])

    def _placed(self, metric: Metric, linker: Linker) -> Metric:
        try:
            formula = linker.link(metric)
        except BadFormula:  # The judge says why.
            return metric
        terms = [self._terms[name] for name in sorted(formula.names)]
        if any(term.problem or term.obstacle for term in terms):
            return metric
        self._count(terms)
        events = {term.name: self._terms.encodings[term.event] for term in terms if term.event}
        return metric._replace(
            problem=misplaced(metric.counters, events, self.processor),
            remark=misfit(formula, self._terms, self.processor) if metric.is_grouped else "",
        )

    def _count(self, terms: Sequence[Term]) -> None:
        self._counted |= {term.event: term for term in terms if term.event}

    def about_lines(self) -> Iterator[str]:
        for fields in as_records(self.metrics, self._terms.known.values()):
            yield plan_line("about", {"cpus": self.processor.name}, fields)

    def subjects(self, for_stick: Collection[int]) -> list[str]:
        """The most constrained come first."""
        events = {name: resolve_event(name, self.processor, ["user"]) for name in self._counted}
        return [
            subject(
                event, self.processor, for_stick, name=name, claims=None, quantity=self._quantity(name, event)
            )
            for name, event in sorted(events.items(), key=lambda item: len(item[1].general))
        ]

    def _quantity(self, name: str, event: Event) -> str | None:
        """The chip is held to what the event's code selects."""
        counts = self._counted[name].counts
        is_declared = counts and terms_of(counts).keys() <= {*QUANTITIES, *FURTHER_QUANTITIES, *BANDS}
        return counts if is_declared and self.processor.counts_without_pebs(event) else None


def is_named(metric: Metric, pattern: str) -> bool:
    """A pattern without wildcards matches any part of a name. likwid's names have brackets."""
    name, wanted = metric.name.lower(), pattern.strip().lower()
    return fnmatchcase(name, wanted.replace("[", "[[]")) if set(wanted) & set("*?") else wanted in name


def choose_metrics(
    processors: Sequence[Processor], tables: Sequence[MetricTable], patterns: Sequence[str]
) -> list[ChosenMetrics]:
    for pattern in patterns:
        if not any(is_named(each, pattern) for table in tables for each in table.metrics):
            raise UsageError(f"no metric matches {pattern!r}")
    # A table that names no kind of core is for a hybrid chip's P-cores, unless another core was named.
    usual = min(processors, key=lambda each: each.unit not in ("cpu", "cpu_core"))
    own = (
        ChosenMetrics(each, [_for_core(table, each, each == usual) for table in tables], patterns)
        for each in processors
    )
    if not (chosen := [each for each in own if each.metrics]):
        raise UsageError(f"these metrics are for another kind of core than {processors[0].label}")
    return chosen


def _for_core(table: MetricTable, processor: Processor, is_usual: bool) -> MetricTable:
    def is_for(metric: Metric) -> bool:
        return metric.unit in units_for(processor) if metric.unit in CORE_UNITS[1:] else is_usual

    return replace(table, metrics=list(filter(is_for, table.metrics)))


def _with_events(processor: Processor, tables: Sequence[MetricTable]) -> Processor:
    """perf uses its own events' codes. Where they agree, the maker's list knows more of the counters."""

    def is_new(event: ListedEvent) -> bool:
        listed = processor.events_table.get(table_key(event.name))
        return not listed or (
            listed.fixed is None and (listed.value, listed.msr_value) != (event.value, event.msr_value)
        )

    units = units_for(processor)
    events = [
        (unit, event) for table in tables for unit, event in table.events if unit in units and is_new(event)
    ]
    table = added_to(processor.events_table, processor.layout, events, units)
    return processor if table is processor.events_table else replace(processor, users_events=table)


def paper_lines(chosen: ChosenMetrics) -> list[str]:
    return [_heading(), *chosen.about_lines(), *scans(_kernels([chosen]), "library")]


def metric_survey(chosen: Sequence[ChosenMetrics], for_stick: Collection[int] = ()) -> list[str]:
    return [
        *blob_lines(special_kernels()[name] for name in _OWN_KERNELS),
        _heading(),
        *(line for each in chosen for line in each.about_lines()),
        *scans(_kernels(chosen), "library"),
        *scans(filter(can_lead, _kernels(chosen)), "busy", sibling="kernel"),
        *event_lines({each.processor.name: each.subjects(for_stick) for each in chosen}),
    ]


def _heading() -> str:
    return check_line("metrics", "Each metric gives what it claims")


def _kernels(chosen: Sequence[ChosenMetrics]) -> list[Kernel]:
    """Less the floating point that the cores lack: a maker's list has events for all that its core has."""
    names = " ".join(
        name for each in chosen for name in each.processor.makers_events if name.startswith("FP_ARITH")
    )
    lacking = ["half"] * ("_HALF" not in names) + ["512"] * (bool(names) and "512B" not in names)
    kernels = [*library(), *(special_kernels()[name] for name in _OWN_KERNELS)]
    return [each for each in kernels if set(each.name.split("-")).isdisjoint(lacking)]
