"""Adds a `trial` record to its group."""

import functools
import sys
from collections import Counter
from collections.abc import Mapping
from typing import TypeVar

from pmuvet.fields import parse_number, parse_series, parse_tally
from pmuvet.log.model import ANY_COUNTER, Fields, Group, Outcome, Point, Trial
from pmuvet.log.records import Record
from pmuvet.measures import MEASURES
from pmuvet.measures.spacing import tally_of_tries

_Key = TypeVar("_Key")


def add_trial(
    group: Group, record: Record, threads: tuple[int, ...] = (), shared: tuple[int, ...] | None = None
) -> None:
    """Raises ValueError, and leaves the group as it was, if the record makes no sense.

    `threads` are the APIC IDs of its core, and `shared` those of the processors that share the record.
    """
    measure = MEASURES.get(group.measure)
    if measure is None:
        # A later version wrote it, and any of its fields may mean something else.
        return
    fields = record.fields
    point = _point(group.fields | fields)
    number = _optional(fields, "n")
    if fields.get("fault") == "reset":
        group.trials[record.sequence] = Trial(point, record.line, record.text, fault="reset", number=number)
        return
    expected, base, witness = (_optional(fields, key) for key in ("exp", "base", "witness"))
    blind, late_ns = (_optional(fields, key) for key in ("blind", "late_ns"))
    if (per_turn := _optional(group.fields, "per_turn")) is not None and point.turns:
        expected = per_turn * point.turns
    outcomes: Counter[Outcome] = Counter()
    for text, times in tally_of_tries(group.fields | fields).items():
        if times > 0:
            outcomes[Outcome(measure.parse(text), expected, base)] += times
    positions = {int(text): times for text, times in parse_tally(fields.get("at", "")).items()}
    totals: dict[str, int] = {key: int(fields[key]) for key in ("seen", "wrapped", "late") if key in fields}
    redone, invalid = (parse_tally(fields.get(key, "")) for key in ("redone", "invalid"))

    if (pieces := parse_number(fields.get("pieces", "1"))) < 1:
        raise ValueError(f"a window cannot have {pieces} pieces")
    for key in fields.keys() & {"armed", "counted", "hist"}:
        parse_series(fields[key])

    cpus = _one_of(threads, point.thread) if shared is None else shared
    first = Trial(point, record.line, record.text, number=number, cpus=cpus)
    trial = group.trials.setdefault(point if shared is None else (point, shared), first)
    trial.outcomes = _sum(trial.outcomes, outcomes)
    trial.positions = _sum(trial.positions, positions)
    trial.totals = _sum(trial.totals, totals)
    trial.redone = _sum(trial.redone, redone)
    trial.invalid = _sum(trial.invalid, invalid)
    trial.pieces = max(trial.pieces, pieces)
    trial.smi_blind_us = max(trial.smi_blind_us, blind or 0)
    if late_ns is not None:
        trial.late_ns = max(trial.late_ns or 0, late_ns)
    trial.fault = trial.fault or fields.get("fault")
    if witness is not None:
        weakest = max if point.sibling == "halt" else min
        trial.witness = witness if trial.witness is None else weakest(trial.witness, witness)


@functools.lru_cache
def _one_of(threads: tuple[int, ...], thread: int) -> tuple[int, ...]:
    return threads[thread : thread + 1]


def _sum(tally: Counter[_Key], more: Mapping[_Key, int]) -> Counter[_Key]:
    return Counter({**tally, **{key: tally[key] + times for key, times in more.items()}}) if more else tally


def _optional(fields: Fields, key: str) -> int | None:
    return parse_number(fields[key]) if key in fields else None


def _point(fields: Fields) -> Point:
    return Point(
        counter=_counter(fields.get("counter", "0")),
        thread=parse_number(fields.get("thread", "0")),
        sibling=sys.intern(fields.get("sibling", "halt")),
        mode=fields.get("mode", "any"),
        period=_optional(fields, "period"),
        turns=_optional(fields, "turns"),
        share=_optional(fields, "share"),
        preload=_optional(fields, "preload"),
        filter=None if fields.get("filter") == "event" else _optional(fields, "filter"),
    )


def _counter(text: str) -> str:
    if text == ANY_COUNTER:
        return ANY_COUNTER
    return f"f{int(text[1:])}" if text.startswith("f") else str(parse_number(text))
