"""Writes trials of a log as a `[[trials]]` table that runs them again (docs/check-files.md)."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any

from pmuvet.base.errors import UsageError
from pmuvet.base.fields import format_numbers, parse_number
from pmuvet.base.toml_table import Table
from pmuvet.findings.own_code import own_code, shipped_kernel
from pmuvet.judge.model import JudgedTrial, Trials
from pmuvet.kernels.declarations import QUANTITIES, shipped_kernels, special_kernels
from pmuvet.log.model import Fields
from pmuvet.log.scans import ANY_COUNTER
from pmuvet.plan.groups import PlannedGroup, build_groups
from pmuvet.plan.trials import read_trials
from pmuvet.processors.catalogue import Processor
from pmuvet.processors.generic import levels_in, mode_of
from pmuvet.processors.netburst import MODES

Keys = dict[str, Any]

_WORDS = ("gate", "write", "reload", "pmi", "unmask", "sibling_kernel")
_NUMBERS = ("sibling_turns", "learn", "series")
_NEEDS = ("no-smt", "anythread", "stick")
"""Those that the other keys may not imply."""
_NO_WORKAROUND = {"prime": [], "gate": "global", "write": "safe"}
_LEAST_TRIES, _MOST_TRIES, _HITS = 5, 500, 10
_BAND = 0.1


def repeats_for(trial: JudgedTrial) -> int:
    """Enough tries for a deviation that comes only at times to recur."""
    if not trial.deviating or trial.deviating == trial.total:
        return _LEAST_TRIES
    return min(math.ceil(_HITS * trial.total / trial.deviating), _MOST_TRIES)


def table_of(trials: Trials, processor: Processor, kernel_file: str) -> Keys | None:
    """Takes trials of one group. None if the log does not hold all that it takes to run them.

    The table is compiled, and must give the logged event. So a name is used only where it means that here.
    """
    first = trials[0]
    fields = _logged_fields(first)
    try:
        code = parse_number(fields["event"])
        keys = _settings(first, fields, processor, code) | _sweeps(trials)
    except (LookupError, ValueError):
        return None
    if own := own_code(first):
        keys["turns"] = own.turns or keys["turns"]
    elif not shipped_kernel(first.kernel):
        return None
    keys = {"kernels": kernel_file if own else first.kernel} | keys
    steps = [step for step in fields.get("steps", "").split(",") if step]
    for name, force in product((fields.get("what", ""), hex(code)), (None, True)):
        table = without_blanks({"events": name, **keys, "force": force})
        group = next(iter(compile_table(table, processor)), None)
        if group and group.fields["event"] == hex(code):
            brought = str(group.fields["steps"]).split(",")
            table["steps"] = [step for step in steps if step not in brought] or None
            # An erratum's trigger switches off the workarounds that its event brings.
            table |= {key: off for key, off in _NO_WORKAROUND.items() if key in group.fields.keys() - fields}
            return without_blanks(table)
    return None


def compile_table(table: Mapping[str, Any], processor: Processor) -> list[PlannedGroup]:
    """Empty if the processor cannot run it. A shipped kernel stands in for one in a file."""
    kernels = shipped_kernels() | special_kernels()
    kernels.setdefault(table["kernels"], kernels["loop"])
    try:
        trials = read_trials(Table(table, Path(), {}), "rule", kernels, [])
        return list(build_groups(trials, trials.events[0], processor, ()))
    except UsageError:
        return []


def without_blanks(keys: Mapping[str, Any]) -> Keys:
    return {key: value for key, value in keys.items() if value not in (None, "")}


def _logged_fields(trial: JudgedTrial) -> Fields:
    """A scan's cell has its group's, and those of its event's record."""
    records = (each for each in trial.check.scans.events if each.line == trial.trial.line)
    return next((each.fields for each in records), {}) | trial.group.fields


def _settings(trial: JudgedTrial, fields: Fields, processor: Processor, code: int) -> Keys:
    group, needs = trial.group, f"{fields.get('needs')},{trial.check.fields.get('needs')}".split(",")
    levels = levels_in(code, processor.driver)
    minimum, _, align = fields.get("limit", "").partition(":")
    also = list(_companions(trial, fields, processor))
    per = fields.get("per", "")
    if per and per != "tsc":
        per = also.pop()["event"]
    return {
        "levels": None if levels == ["user" if group.ring else "kernel"] else levels,
        "measure": None if trial.measure.counts_events or trial.measure.takes_script else group.measure,
        "ring": group.ring or None,
        "expect": _expectation(trial, per),
        "judge": "unflagged" if group.judges("unflagged") else None,
        "needs": [need for need in _NEEDS if need in needs] or None,
        **{key: fields.get(key) for key in _WORDS},
        **{key: parse_number(fields[key]) for key in _NUMBERS if key in fields},
        **{key: fields[key] == "1" for key in ("histogram", "witness") if key in fields},
        "limit": {"minimum": int(minimum), "align": int(align)} if align else None,
        "prime": [parse_number(each) for each in fields.get("prime", "").split(",") if each] or None,
        "also": also or None,
        "script": "".join(f"{line}\n" for line in fields.get("says", "").split(";") if line),
    }


def _sweeps(trials: Trials) -> Keys:
    def swept(axis: str, *usual: object) -> object:
        values = list(dict.fromkeys(getattr(each.trial.point, axis) for each in trials))
        if all(value is None or value in usual for value in values):
            return None
        if len(values) > 3 and all(isinstance(value, int) for value in values):
            return format_numbers(values).split(",")
        return values if len(values) > 1 else values[0]

    counters = [each for trial in trials for each in (trial.trial.point.counter, trial.reference)]
    named = [int(each) if each.isdigit() else each for each in dict.fromkeys(counters) if each]
    return {
        "counters": None if ANY_COUNTER in named else named if len(named) > 1 else named[0],
        "turns": swept("turns"),
        "periods": swept("period"),
        "threads": swept("thread", 0),
        "siblings": swept("sibling", "halt", "none"),
        "shares": swept("share"),
        "modes": swept("mode", "any"),
        "filters": swept("filter"),
        "preloads": swept("preload", 0),
    }


def _companions(trial: JudgedTrial, fields: Fields, processor: Processor) -> Iterator[Keys]:
    if trial.trial.item and trial.group.name == "mirrored":
        yield {"event": fields["event"], "owner": "sibling", "counter": "same"}
    items = [item.split(":") for item in fields.get("also", "").split(",") if item]
    for (owner, _, event, *period), given in zip(items, trial.group.companions_in(trial.trial), strict=True):
        counter = int(given.counter) if given.counter.isdigit() else given.counter
        mode = MODES[mode_of(parse_number(event))] if processor.driver == "netburst" else "any"
        yield without_blanks(
            {
                "event": event,
                "owner": None if owner == "self" else owner,
                "counter": None if counter == ANY_COUNTER else counter,
                "period": parse_number(period[0]) if period else None,
                "mode": None if mode == "any" else mode,
            }
        )


def _expectation(trial: JudgedTrial, per: str) -> object:
    group = trial.group
    if trial.measure.takes_script:
        return None
    if group.judges("nonzero"):
        return "nonzero"
    if trial.trial.item:
        return _of_cell(trial)
    if group.band:
        return without_blanks({"least": group.band[0], "most": group.band[1], "per": per})
    if "per_turn" in group.fields:
        return parse_number(group.fields["per_turn"])
    return group.fields.get("counts", "unknown")


def _of_cell(trial: JudgedTrial) -> object:
    """An event of unknown meaning was held to a band, of which the try has only the edge that it passed."""
    if (own := own_code(trial)) and own.per_turn is not None:
        return own.per_turn
    attempt, turns = trial.typical, trial.trial.point.turns or 1
    due, quantity = (attempt and attempt.expected) or 0, trial.group.fields["counts"]
    kernel = shipped_kernel(trial.kernel)
    if kernel and quantity in QUANTITIES and due == kernel.per_turn.get(quantity, 0) * turns:
        return quantity
    if own or (quantity != "unknown" and due % turns == 0):
        return round(due / turns)
    edge = max(due / turns, 0)
    if attempt and (attempt.deviation or 0) > 0:
        return {"least": round(edge * (1 - _BAND), 4), "most": edge}
    return {"least": edge, "most": round(edge * (1 + _BAND), 4)}
