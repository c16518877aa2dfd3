"""Puts a table's events on counters, within the processor's constraints."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pmuvet.base.fields import format_numbers
from pmuvet.plan.trials import Trials
from pmuvet.plan.unsupported import Absent, Unsupported
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.constraints import is_merged
from pmuvet.processors.generic import Event, escr_of, escr_value

_FORCE = "force = true runs it all the same"


class Placement(NamedTuple):
    swept: list[str]
    """The counters that take the measured event in turn."""
    also: tuple[str, ...]


@dataclass(frozen=True)
class _Slot:
    event: Event
    owner: str
    pebs: bool


def format_counters(counters: Sequence[str]) -> str:
    general = format_numbers(sorted(int(counter) for counter in counters if counter.isdigit()))
    return ",".join(filter(None, [general, *sorted(name for name in counters if not name.isdigit())]))


def exists(counter: str, processor: Processor, smt: bool = False) -> bool:
    if counter.isdigit():
        return int(counter) < (processor.general if smt else processor.general_without_smt)
    return int(counter[1:]) < processor.fixed


class Scheduler:
    def __init__(
        self, trials: Trials, processor: Processor, event: Event, also: Sequence[Event], smt: bool
    ) -> None:
        """`smt` says that the table needs SMT to be on."""
        self._trials, self._processor, self._smt = trials, processor, smt
        self._main = _Slot(event, "self", trials.measurement.uses_pebs)
        self._also = [
            _Slot(other, extra.owner, bool(extra.period))
            for other, extra in zip(also, trials.also, strict=True)
        ]
        self._clash = "there are too few counters that can count them"

    def place(self) -> list[Placement]:
        """One placement, unless `also` must move aside as the measured event goes from counter to counter."""
        trials = self._trials
        self._check_pebs()
        named = [item for item in trials.counters if item[-1].isdigit()]
        for counter in named:
            if cause := self._objection(self._main, counter):
                raise self._refusal("counters", cause)
        able = self._able(self._main)
        wanted = [
            counter
            for counter in able
            if {"all", "general" if counter.isdigit() else "fixed"} & set(trials.counters)
            and (not self._also or exists(counter, self._processor, smt=True))
        ]
        if "first" in trials.counters:
            present = [counter for counter in able if exists(counter, self._processor, self._smt)]
            wanted += next(
                ([counter] for counter in present if self._match(counter) is not None), present[:1]
            )
        if not named and not wanted:
            cause = f"no such counter of {self._processor.name} can take {self._main.event.name}"
            raise trials.table.error("counters", cause, Absent)

        placements: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for counter in dict.fromkeys(named + wanted):
            if (also := self._match(counter)) is not None:
                placements[also].append(counter)
            elif counter in named:
                raise self._refusal("also", self._clash)
        if not placements:
            raise self._refusal("also", self._clash)
        return [Placement(swept, also) for also, swept in placements.items()]

    def _refusal(self, key: str, cause: str) -> Exception:
        hint = "" if self._trials.forced else f" ({_FORCE})"
        return self._trials.table.error(key, f"on {self._processor.name}, {cause}{hint}", Unsupported)

    def _check_pebs(self) -> None:
        for slot in self._main, *self._also:
            key = "events" if slot is self._main else "also"
            if slot.pebs and self._processor.driver != "intel":
                where = "NetBurst" if self._processor.driver == "netburst" else "AMD"
                raise self._trials.table.error(key, f"pmuvet has no PEBS on {where}", Absent)
            if slot.pebs and not slot.event.precise and not self._trials.forced:
                if not self._processor.makers_events:
                    raise self._refusal(key, f"no table says whether {slot.event.name} can do PEBS")
                raise self._refusal(key, f"{slot.event.name} cannot do PEBS")

    def _able(self, slot: _Slot) -> list[str]:
        """The counters that the event allows, whether or not this processor has them."""
        event = slot.event
        fixed = [] if event.fixed is None or (slot.pebs and event.general) else [f"f{event.fixed}"]
        general = [n for n in event.general if not slot.pebs or self._processor.can_do_pebs(event, n)]
        return [*map(str, general), *fixed]

    def _objection(self, slot: _Slot, counter: str) -> str | None:
        processor = self._processor
        if self._trials.forced:
            return None
        if not exists(counter, processor):
            return f"there is no counter {counter}"
        if counter not in (able := self._able(slot)):
            choices = format_counters([other for other in able if exists(other, processor)]) or "none"
            what = slot.event.name + (" with PEBS" if slot.pebs else "")
            if is_merged(processor, slot.event.code):
                choices = "an even counter, with Merge on the next"
            return f"counter {counter} cannot take {what}; it needs {choices}"
        if not exists(counter, processor, self._smt):
            return f"counter {counter} exists only with SMT off, and this table needs SMT"
        return None

    def _match(self, counter: str) -> tuple[str, ...] | None:
        options = []
        for slot, extra in zip(self._also, self._trials.also, strict=True):
            if extra.counter is None:
                options.append([c for c in self._able(slot) if exists(c, self._processor, self._smt)])
                continue
            own = counter if extra.counter == "same" else extra.counter
            if cause := self._objection(slot, own):
                self._clash = cause
                return None
            options.append([own])
        order = sorted(range(len(options)), key=lambda index: len(options[index]))
        found = self._search([(self._main, counter)], [(index, options[index]) for index in order])
        if found is None:
            return None
        return tuple(
            "same" if extra.counter == "same" else found[i] for i, extra in enumerate(self._trials.also)
        )

    def _search(
        self, taken: list[tuple[_Slot, str]], rest: list[tuple[int, list[str]]]
    ) -> dict[int, str] | None:
        if not rest:
            return {}
        (index, options), slot = rest[0], self._also[rest[0][0]]
        for counter in options:
            clash = next(filter(None, (self._conflict(slot, counter, *other) for other in taken)), None)
            if clash and not (self._trials.forced and self._trials.also[index].counter):
                self._clash = clash
            elif (found := self._search([*taken, (slot, counter)], rest[1:])) is not None:
                return found | {index: counter}
        return None

    def _conflict(self, slot: _Slot, counter: str, other: _Slot, its: str) -> str | None:
        # NetBurst's siblings share one set of counters.
        netburst = self._processor.driver == "netburst"
        both = f"{other.event.name} and {slot.event.name}"
        if counter.isdigit() and its.isdigit() and not self._trials.forced:
            for event in slot.event, other.event:
                if event.alone:
                    return f"{event.name} must be alone on the general counters"
        if (counter + its).isdigit() and slot.owner == other.owner:
            for event, own, theirs in (slot.event, counter, its), (other.event, its, counter):
                if int(theirs) == int(own) + 1 and is_merged(self._processor, event.code):
                    return f"{event.name} on counter {own} needs counter {theirs} for Merge"
        if counter == its and (netburst or slot.owner == other.owner):
            return f"{both} both need counter {counter}, and no other is free"
        alike = (escr_value(slot.event.code), slot.owner) == (escr_value(other.event.code), other.owner)
        if not netburst or alike or not (counter + its).isdigit():
            return None
        if escr_of(slot.event.code, int(counter)) == escr_of(other.event.code, int(its)):
            return f"{both} need the same ESCR on counters {its} and {counter}"
        return None
