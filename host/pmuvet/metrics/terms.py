"""What each name in a formula is on one processor: a constant, an event, or neither."""

import functools
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from pmuvet.events.encoder import encode_on
from pmuvet.events.model import Encoding, EventError
from pmuvet.metrics.answers import load_names
from pmuvet.metrics.model import LONGEST_NAME, Term
from pmuvet.metrics.tables import LIKWID, MetricTable
from pmuvet.processors.aliases import alias_name, generic_events
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.event_files import CORE_UNITS
from pmuvet.processors.event_lists import table_key
from pmuvet.processors.meanings import listed_meanings
from pmuvet.processors.registers import INTEL

_OF_A_PMU = re.compile(r"([\w.]+)@(.*)@(\w*)")
_CLOCKS = ("cycles", "ref-tsc")
_LIKWID_OPTIONS = {"EDGEDETECT": "e=1", "INVERT": "i=1", "ANYTHREAD": "t=1", "THRESHOLD": "c"}


class Terms:
    def __init__(self, processor: Processor, tables: Iterable[MetricTable]) -> None:
        self._processor = processor
        self._encodings = {name: text for table in tables for name, text in table.encodings.items()}
        self._others = {name for table in tables for name in table.other_events}
        self.known: dict[str, Term] = {}
        self.encodings: dict[str, Encoding] = {}
        """By a term's `event`."""

    def __getitem__(self, name: str) -> Term:
        if name not in self.known:
            self.known[name] = self._term(name)
        return self.known[name]

    def has_event(self, name: str) -> bool:
        return not self[name].problem

    def _term(self, name: str) -> Term:
        names = load_names()
        if len(name.encode()) > LONGEST_NAME:
            return Term(name[:20], problem="a name is too long")
        for pattern, quantity in names.constants.items():
            if _matches(pattern, name):
                return Term(name, counts=quantity)
        if name.startswith("#"):
            return Term(name, problem=f"perf has no literal {name}")
        if self._is_elsewhere(name) or name.upper() in self._others or _matches(names.outside, name):
            return Term(name, obstacle="is not counted by a core's counter")
        try:
            return self._event(name, self._encode(self._spelling(name)))
        except EventError as error:
            if name.startswith(LIKWID):
                return Term(name, obstacle="is a name of likwid's that the maker's list lacks")
            return Term(name, problem=str(error).split("; ")[0])

    def _is_elsewhere(self, name: str) -> bool:
        """Before `@...@` stands a PMU, or an event that takes the terms."""
        if not (of_pmu := _OF_A_PMU.fullmatch(name)):
            return False
        head, unit = of_pmu[1], self._processor.unit
        is_own = head in (CORE_UNITS if unit == "cpu" else ("cpu", unit)) or self._is_event(head)
        return not is_own or of_pmu[3] == "R"

    def _is_event(self, head: str) -> bool:
        return table_key(head) in self._processor.events_table or bool(alias_name(head))

    def _encode(self, text: str) -> Encoding:
        """The maker's list comes first, which is far quicker."""
        try:
            return encode_on(replace(self._processor, pmu=None), text, "u")
        except EventError:
            return encode_on(self._processor, text, "u")

    def _spelling(self, name: str) -> str:
        if name.startswith(LIKWID):
            event, *options = name.removeprefix(LIKWID).split(":")
            parts = (option.partition("=") for option in options)
            modifiers = (_LIKWID_OPTIONS.get(key, key) + sign + value for key, sign, value in parts)
            event = load_names().likwid_events.get(event) or _underscored(self._processor).get(event, event)
            return ":".join([event, *modifiers])
        if of_pmu := _OF_A_PMU.fullmatch(name):
            head, event, letters = of_pmu.groups()
            event = f"{head},{event}" if self._is_event(head) else event
            return f"cpu/{event}/{letters}" if re.search("[,=]", event) else f"{event}:{letters}".rstrip(":")
        # `perf list` gives no counters, so its encoding is used only where the maker's list has another.
        if (theirs := self._encodings.get(name.upper())) and self._differs(name, theirs):
            return theirs
        return name

    def _differs(self, name: str, theirs: str) -> bool:
        try:
            ours = self._encode(name)
        except EventError:
            return True
        with suppress(EventError):
            return ours.fixed is None and ours.plan_value != self._encode(theirs).plan_value
        return False

    def _event(self, name: str, encoding: Encoding) -> Term:
        processor, layout = self._processor, self._processor.layout
        if not layout.counts_at(encoding.value, "u"):
            return Term(name, obstacle="counts only in ring 0, and the kernels run in ring 3")
        if encoding.general == () and encoding.fixed is None:
            return Term(name, problem=f"no counter of {processor.name} can count {name}")
        if encoding.general == () and encoding.fixed in (0, 1):
            # As perf does, since Linux's watchdog may hold the fixed counter (jevents.py, real_event).
            both = ":t=1" * INTEL.get(encoding.value, "any")
            encoding = self._encode(("instructions", "cycles")[encoding.fixed] + both)
        code = layout.without_levels(encoding.value)
        own = name if name.upper() in self._encodings else encoding.name.replace(":", ".")
        counts, claims = listed_meanings(processor, own, code)
        twins = [each.name for each in processor.makers_events.with_code(layout.code(code)).get(code, [])]
        generic = (*_CLOCKS, *filter(None, [encoding.alias]))
        twins += [
            each for each in generic if (event := generic_events(processor).get(each)) and event.code == code
        ]
        quantities = (each for each, names in load_names().quantities.items() if _any_matches(names, twins))
        key = code, encoding.extra, encoding.fixed
        alike = (typed for typed, each in self.encodings.items() if _key(processor, each) == key)
        counted = next(alike, encoding.typed)
        self.encodings.setdefault(counted, encoding)
        return Term(
            name,
            counted,
            counts or encoding.counts or next(quantities, ""),
            claims or "",
            "core" if layout is INTEL and INTEL.get(code, "any") else "",
            "slots" if _any_matches(load_names().slots, [*twins, own]) else "",
        )


def _key(processor: Processor, encoding: Encoding) -> object:
    return processor.layout.without_levels(encoding.value), encoding.extra, encoding.fixed


def _matches(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(pattern, name, re.IGNORECASE))


def _any_matches(pattern: str, names: Iterable[str]) -> bool:
    return any(_matches(pattern, name) for name in names)


@functools.cache
def _underscored(processor: Processor) -> dict[str, str]:
    return {each.name.upper().replace(".", "_"): each.name for each in processor.events_table.values()}
