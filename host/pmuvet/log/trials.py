"""Adds a `trial` record to its group."""

import functools
import sys
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from pmuvet.fields import parse_number, parse_series, parse_tally
from pmuvet.log.model import ANY_COUNTER, DETAILS, NOTHING, Fields, Group, Outcome, Point, Trial
from pmuvet.log.records import Record
from pmuvet.measures import MEASURES
from pmuvet.measures.spacing import tally_of_tries

_Key = TypeVar("_Key")
_REMEMBERED = 1024


class _Result(NamedTuple):
    """What a record says, but for its number, period and positions. Those of a sweep mostly agree in it."""

    point: Point
    details: Fields
    outcomes: Counter[Outcome]
    totals: Counter[str]
    redone: Counter[str]
    invalid: Counter[str]
    witness: int | None
    pieces: int
    blind: int
    late_ns: int | None


def add_trial(
    group: Group, record: Record, threads: tuple[int, ...] = (), shared: tuple[int, ...] | None = None
) -> None:
    """Raises ValueError, and leaves the group as it was, if the record makes no sense.

    `threads` are the APIC IDs of its core, and `shared` those of the processors that share the record.
    """
    if group.measure not in MEASURES:
        # A later version wrote it, and any of its fields may mean something else.
        return
    fields = record.fields.copy()
    number, at = _number(fields.pop("n", None)), fields.pop("at", "")
    if fields.get("fault") == "reset":
        point = _point(group.fields | fields)
        hung = Trial(point, record.line, record.text, fault="reset", number=number, details=_details(fields))
        group.trials[record.sequence] = hung
        return
    period = _number(fields.get("period"))
    if period and "spacings" not in fields:
        fields["period"] = "1"
    result = _read(group, tuple(fields), tuple(fields.values()))
    point = result.point if period is None else Point(*result.point[:4], period, *result.point[5:])
    positions = {int(text): times for text, times in parse_tally(at).items()} if at else {}

    key = point if shared is None else (point, shared)
    if (trial := group.trials.get(key)) is None:
        cpus = _one_of(threads, point.thread) if shared is None else shared
        trial = Trial(point, record.line, record.text, number=number, cpus=cpus, details=result.details)
        trial.outcomes, trial.totals = result.outcomes, result.totals
        trial.redone, trial.invalid = result.redone, result.invalid
        trial.witness, trial.late_ns, trial.fault = result.witness, result.late_ns, fields.get("fault")
        trial.pieces, trial.smi_blind_us = result.pieces, result.blind
        group.trials[key] = trial
    else:
        _add_pass(trial, result)
    trial.positions = _sum(trial.positions, positions)


def _add_pass(trial: Trial, result: _Result) -> None:
    trial.outcomes = _sum(trial.outcomes, result.outcomes)
    trial.totals = _sum(trial.totals, result.totals)
    trial.redone = _sum(trial.redone, result.redone)
    trial.invalid = _sum(trial.invalid, result.invalid)
    trial.pieces = max(trial.pieces, result.pieces)
    trial.smi_blind_us = max(trial.smi_blind_us, result.blind)
    if result.late_ns is not None:
        trial.late_ns = max(trial.late_ns or 0, result.late_ns)
    trial.fault = trial.fault or result.details.get("fault")
    if result.witness is not None:
        weakest = max if trial.point.sibling == "halt" else min
        trial.witness = result.witness if trial.witness is None else weakest(trial.witness, result.witness)


@functools.lru_cache(_REMEMBERED)
def _read(group: Group, keys: tuple[str, ...], values: tuple[str, ...]) -> _Result:
    fields = dict(zip(keys, values, strict=True))
    point = _point(group.fields | fields)
    expected, base, witness, blind, late_ns = (
        _number(fields.get(key)) for key in ("exp", "base", "witness", "blind", "late_ns")
    )
    if (per_turn := _number(group.fields.get("per_turn"))) is not None and point.turns:
        expected = per_turn * point.turns
    outcomes: Counter[Outcome] = Counter()
    for text, times in tally_of_tries(group.fields | fields).items():
        if times > 0:
            outcomes[Outcome(MEASURES[group.measure].parse(text), expected, base)] += times
    totals = _sum(NOTHING, {key: int(fields[key]) for key in ("seen", "wrapped", "late") if key in fields})
    redone, invalid = (_sum(NOTHING, parse_tally(fields.get(key, ""))) for key in ("redone", "invalid"))
    if (pieces := parse_number(fields.get("pieces", "1"))) < 1:
        raise ValueError(f"a window cannot have {pieces} pieces")
    for key in fields.keys() & {"armed", "counted", "hist"}:
        parse_series(fields[key])
    details = _details(fields)
    late_ns = late_ns and max(late_ns, 0)
    return _Result(
        point, details, outcomes, totals, redone, invalid, witness, pieces, max(blind or 0, 0), late_ns
    )


def _details(fields: Fields) -> Fields:
    return _shared(tuple((key, fields[key]) for key in DETAILS if key in fields))


@functools.lru_cache(_REMEMBERED)
def _shared(items: tuple[tuple[str, str], ...]) -> Fields:
    return dict(items)


@functools.lru_cache
def _one_of(threads: tuple[int, ...], thread: int) -> tuple[int, ...]:
    return threads[thread : thread + 1]


def _sum(tally: Counter[_Key], more: Mapping[_Key, int]) -> Counter[_Key]:
    if not more:
        return tally
    total: Counter[_Key] = Counter.__new__(Counter)  # Its own constructor is several times slower.
    dict.update(
        total, {**tally, **{key: tally[key] + times for key, times in more.items()}} if tally else more
    )
    return total


def _number(text: str | None) -> int | None:
    return None if text is None else parse_number(text)


def _point(fields: Fields) -> Point:
    return Point(
        counter=_counter(fields.get("counter", "0")),
        thread=parse_number(fields.get("thread", "0")),
        sibling=sys.intern(fields.get("sibling", "halt")),
        mode=fields.get("mode", "any"),
        period=_number(fields.get("period")),
        turns=_number(fields.get("turns")),
        share=_number(fields.get("share")),
        preload=_number(fields.get("preload")),
        filter=None if fields.get("filter") == "event" else _number(fields.get("filter")),
    )


def _counter(text: str) -> str:
    if text == ANY_COUNTER:
        return ANY_COUNTER
    return f"f{int(text[1:])}" if text.startswith("f") else str(parse_number(text))
