"""Which of a processor's catalogued errata a finding looks like."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pmuvet.base.fields import parse_number, parse_range
from pmuvet.judge.erratum import PREDICTED
from pmuvet.judge.model import JudgedTrial
from pmuvet.log.model import Core
from pmuvet.log.scans import ANY_COUNTER
from pmuvet.measures import MEASURES
from pmuvet.plan.checks import CheckFile, shipped_checks
from pmuvet.plan.fitting import fit_check
from pmuvet.processors.catalogue import load_processors
from pmuvet.processors.census import unchecked_errata
from pmuvet.processors.generic import LEVELS, Event, is_netburst_code

_DEFAULTS = {"thread": "0", "sibling": "halt", "preload": "0", "counter": "0", "unmask": "late"}
_DEFAULTS |= {"gate": "global", "write": "safe", "kernel": "", "steps": "", "also": "", "prime": ""}
_SWEPT = ("thread", "sibling", "preload", "counter")
_TRIALS_FOR_A_MISS = 10

Features = dict[str, set[str]]
"""For each condition of a trial, the values that a group gives it."""


class _Model(NamedTuple):
    check: CheckFile
    triggers: list[Features]
    others: list[Features]


def resembled(trials: Sequence[JudgedTrial], core: Core) -> list[CheckFile]:
    """The errata whose trigger is in nine of ten of the trials, and not what their controls change."""
    own = {trial.check.id for trial in trials}
    other_smt = "no-smt" if core.fields.get("smt") == "on" else "smt"
    return [
        model.check
        for model in _models(core.fields.get("name", ""))
        if model.check.id not in own
        and other_smt not in model.check.needs
        and sum(not _fits(model, trial) for trial in trials) * _TRIALS_FOR_A_MISS < len(trials)
    ]


def name_errata(errata: Sequence[CheckFile], trials: Sequence[JudgedTrial]) -> str:
    if not errata:
        return ""
    names = " or ".join(f"{check.id} ({check.title})" for check in errata)
    unsure = any("declared" in trial.group.fields for trial in trials)
    return f" {'If the kernel holds its trigger, it' if unsure else 'It'} looks like the erratum {names}."


def name_unchecked(trials: Sequence[JudgedTrial], core: Core) -> str:
    """Names the published errata with no check that concern all the trials' events, or their one rule."""
    codes = (parse_number(trial.group.fields.get("event", "0")) for trial in trials)
    selects = {(code & 0xFF | code >> 24 & 0xF00) % (1 << core.facts.event_number_bits) for code in codes}
    rules = {trial.check.id for trial in trials}
    errata = unchecked_errata(core.fields.get("name", ""))
    names = [each.id for each in errata if selects <= each.events or rules == {each.rule}]
    return f" It may be a published erratum that has no check: {', '.join(names)}." if names else ""


@functools.cache
def _models(name: str) -> list[_Model]:
    processors = load_processors()
    models = []
    for check in shipped_checks():
        fit = check.kind == "erratum" and fit_check(check, processors).get(name)
        if fit and fit.groups:
            roles = [(group.trials.role, _features(group.fields)) for _, group in fit.groups]
            triggers = [each for role, each in roles if role == "trigger"]
            others = [each for role, each in roles if role in ("control", "workaround")]
            models.append(_Model(check, triggers, others))
    return models


def _features(fields: Mapping[str, object]) -> Features:
    texts = {key: str(fields.get(key) or default) for key, default in _DEFAULTS.items()}
    features = {key: _values(text) if key in _SWEPT else {text} for key, text in texts.items()}
    measure, code = MEASURES[str(fields.get("measure", "count"))], parse_number(str(fields.get("event", 0)))
    driver = "netburst" if is_netburst_code(code) else "intel"
    kind = "count" if measure.counts_events else "records" if measure.uses_pebs else "interrupts"
    if measure.takes_script:  # Two scripts have no trigger in common.
        kind = str(fields.get("script", ""))
    return features | {"event": {f"{kind} {code | Event('', 0).encode(driver, LEVELS)}"}}


def _values(text: str) -> set[str]:
    items = [parse_range(item) if item[0].isdigit() else [item] for item in text.split(",")]
    return {str(value) for item in items for value in item}


def _fits(model: _Model, trial: JudgedTrial) -> bool:
    check, point = model.check, trial.trial.point
    if check.program.is_seen_by(trial.check.id):
        return check.program.shows_in(trial.group.name)
    directions = [attempt.effects for attempt in trial.tries if attempt.recurs]
    if not directions or not all(each <= PREDICTED[check.predicts or "any"] for each in directions):
        return False
    if point.period and (
        point.period >= check.bounds.get("sound_from", point.period + 1)
        or point.period % check.bounds.get("sound_multiples", point.period + 1) == 0
    ):
        return False
    features = _features({**trial.group.fields, **{key: getattr(point, key) for key in _SWEPT}})
    unknown = {"kernel": "declared" in trial.group.fields, "counter": point.counter == ANY_COUNTER}

    def has(trigger: Features) -> bool:
        shared = {key for key in trigger if features[key] & trigger[key] or unknown.get(key)}
        changes = ({key for key in trigger if not trigger[key] & other[key]} for other in model.others)
        return "event" in shared and all(not changed or changed & shared for changed in changes)

    return any(map(has, model.triggers))
