"""Adds a `trial` record to its group."""

from collections import Counter

from pmuvet.base.fields import parse_number, parse_series, parse_tally
from pmuvet.log.model import DETAILS, Fields, Group, Outcome, Point, Trial
from pmuvet.log.outcomes import SHAPES, parse_outcome
from pmuvet.log.records import Record
from pmuvet.log.scans import ANY_COUNTER
from pmuvet.log.spacings import tally_of_tries


def add_trial(
    group: Group, record: Record, threads: tuple[int, ...] = (), shared: tuple[int, ...] | None = None
) -> None:
    """Raises ValueError, and leaves the group as it was, if the record makes no sense.

    `threads` are the APIC IDs of its core, and `shared` those of the processors that share the record.
    """
    if group.measure not in SHAPES:
        # A later version wrote it, and any of its fields may mean something else.
        return
    fields = record.fields
    point = _point(group.fields | fields)
    details = {key: fields[key] for key in DETAILS if key in fields}
    trial = Trial(point, record.line, record.text, details=details)
    trial.number, trial.fault = _number(fields.get("n")), fields.get("fault")
    if trial.was_reset:
        group.trials[record.sequence] = trial
        return
    trial.cpus = threads[point.thread : point.thread + 1] if shared is None else shared
    _read_results(trial, group, fields)
    first = group.trials.setdefault(point if shared is None else (point, shared), trial)
    if first is not trial:
        _add_pass(first, trial)


def _read_results(trial: Trial, group: Group, fields: Fields) -> None:
    expected, base, blind, late_ns = (_number(fields.get(key)) for key in ("exp", "base", "blind", "late_ns"))
    if (per_turn := _number(group.fields.get("per_turn"))) is not None and trial.point.turns:
        expected = per_turn * trial.point.turns
    trial.outcomes = Counter()
    for text, times in tally_of_tries(group.fields | fields).items():
        if times > 0:
            trial.outcomes[Outcome(parse_outcome(group.measure, text), expected, base)] += times
    if totals := {key: int(fields[key]) for key in ("seen", "wrapped", "late", "ticks") if key in fields}:
        trial.totals = Counter(totals)
    if "redone" in fields:
        trial.redone = Counter(parse_tally(fields["redone"]))
    if "invalid" in fields:
        trial.invalid = Counter(parse_tally(fields["invalid"]))
    if "at" in fields:
        trial.positions = Counter({int(text): times for text, times in parse_tally(fields["at"]).items()})
    trial.witness, trial.pieces = _number(fields.get("witness")), parse_number(fields.get("pieces", "1"))
    trial.smi_blind_us, trial.late_ns = max(blind or 0, 0), late_ns and max(late_ns, 0)
    if trial.pieces < 1:
        raise ValueError(f"a window cannot have {trial.pieces} pieces")
    for key in fields.keys() & {"armed", "counted", "hist"}:
        parse_series(fields[key])


def _add_pass(trial: Trial, more: Trial) -> None:
    for name in "outcomes", "totals", "redone", "invalid", "positions":
        tally = getattr(trial, name).copy()
        tally.update(getattr(more, name))  # Unlike a sum, it keeps a tally of 0.
        setattr(trial, name, tally)
    trial.pieces = max(trial.pieces, more.pieces)
    trial.smi_blind_us = max(trial.smi_blind_us, more.smi_blind_us)
    if more.late_ns is not None:
        trial.late_ns = max(trial.late_ns or 0, more.late_ns)
    trial.fault = trial.fault or more.fault
    if more.witness is not None:
        weakest = max if trial.point.sibling == "halt" else min
        trial.witness = more.witness if trial.witness is None else weakest(trial.witness, more.witness)


def _number(text: str | None) -> int | None:
    return None if text is None else parse_number(text)


def _point(fields: Fields) -> Point:
    return Point(
        counter=_counter(fields.get("counter", "0")),
        thread=parse_number(fields.get("thread", "0")),
        sibling=fields.get("sibling", "halt"),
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
