"""Writes the plan: one text for every processor."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from pmuvet.errors import UsageError, unknown
from pmuvet.fields import format_fields
from pmuvet.plan.checks import Check
from pmuvet.plan.events import resolve_event
from pmuvet.plan.groups import KEYS, Group, build_groups
from pmuvet.plan.processors import DRIVERS, Processor
from pmuvet.plan.table import Table

FORMAT = 1
_LONGEST_LINE = 2000
_MOST_GROUPS = 64
_ROLES = {"rule": ("rule",), "erratum": ("trigger", "control", "workaround")}


def compile_plan(
    checks: Sequence[Check], processors: Sequence[Processor], kernels: Collection[str], end: str = "poweroff"
) -> str:
    lines = [_cpu_line(processor) for processor in processors]
    for check in checks:
        lines += _check_lines(check, processors, kernels)
    body = "".join(f"{line}\n" for line in lines)
    header = _line("plan", {"format": FORMAT, "id": f"{zlib.crc32(body.encode()):08x}", "end": end}, {})
    return f"{header}\n{body}"


def _line(word: str, fields: Mapping[str, object], notes: Mapping[str, object]) -> str:
    return " -- ".join(filter(None, [f"{word} {format_fields(fields)}", format_fields(notes)]))


def _cpu_line(processor: Processor) -> str:
    fields = {
        "name": processor.name,
        "vendor": processor.vendor,
        "family": processor.family,
        "models": ",".join(map(hex, processor.models)),
        "core": None if processor.core is None else hex(processor.core),
    }
    return _line("cpu", fields, {"label": processor.label})


def _check_lines(check: Check, processors: Sequence[Processor], kernels: Collection[str]) -> list[str]:
    cpu_names = [*(processor.name for processor in processors), *DRIVERS]
    for trial in check.trials:
        _validate(trial, processors)

    # Processors whose groups come out equal share a line.
    sharers: dict[tuple[int, str], list[str]] = defaultdict(list)
    for processor in processors:
        if processor.is_among(check.file.choices("cpus", cpu_names)):
            for index, group in _groups(check, processor, cpu_names, kernels):
                sharers[index, _line("", group.fields, group.notes)].append(processor.name)
    groups_per_cpu = Counter(name for names in sharers.values() for name in names)
    if not groups_per_cpu:
        raise check.file.error("trials", "no processor can run them")
    if max(groups_per_cpu.values()) > _MOST_GROUPS:
        raise check.file.error("trials", f"they make more than {_MOST_GROUPS} groups for one processor")

    fields = {
        "id": check.id,
        "cpus": ",".join(groups_per_cpu),
        "needs": ",".join(check.needs),
        "soak": check.soak or None,
    }
    notes = {
        "kind": check.kind,
        "aliases": ",".join(check.aliases),
        "title": check.title,
        "source": check.source,
        "prediction": check.prediction,
        "predicts": check.predicts,
    }
    in_order = sorted(sharers.items(), key=lambda item: item[0][0])
    lines = [_line("check", fields, notes)]
    lines += [f"group cpus={','.join(names)}{rest}" for (_, rest), names in in_order]
    if max(map(len, lines)) > _LONGEST_LINE:
        raise UsageError(f"{check.file.place}: a line of its plan is over {_LONGEST_LINE} characters long")
    return lines


def _validate(trial: Table, processors: Sequence[Processor]) -> None:
    trial.allow(KEYS)
    for key in "events", "kernels":
        if not trial.items(key):
            raise trial.error(key, "is missing")
    generic = {name: event for processor in processors for name, event in processor.events.items()}
    for name in trial.strings("events") + [extra.get("event", str) for extra in trial.tables("also")]:
        if resolve_event(name, generic) is None:
            raise trial.error("events", unknown("event", name, sorted(generic)))


def _groups(
    check: Check, processor: Processor, cpu_names: Collection[str], kernels: Collection[str]
) -> list[tuple[int, Group]]:
    """The check's groups on one processor, each with the number of its `[[trials]]` table."""
    groups = []
    for index, trial in enumerate(check.trials):
        role = trial.choice("role", _ROLES[check.kind], "rule" if check.kind == "rule" else None)
        if processor.is_among(trial.choices("cpus", cpu_names)):
            groups += [(index, group) for group in build_groups(trial, role, processor, kernels)]
    roles = {group.role for _, group in groups}
    if check.kind == "erratum":
        if "trigger" not in roles:
            return []
        if "control" not in roles:
            raise check.file.error("trials", f"an erratum needs a control, and {processor.name} gets none")
        _equalise([group for _, group in groups])
    return groups


def _equalise(groups: Sequence[Group]) -> None:
    """Gives each control and workaround at least the triggers' tries, unless it sets its own passes."""
    wanted = sum(
        group.tries * int(str(group.fields.get("passes", 1))) for group in groups if group.role == "trigger"
    )
    for group in groups:
        if group.role != "trigger" and group.tries < wanted:
            group.fields.setdefault("passes", -(-wanted // group.tries))
