"""Writes the plan: one text for every processor."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from pmuvet.base.errors import UsageError
from pmuvet.base.fields import format_fields, format_numbers
from pmuvet.base.mistakes import MistakeList
from pmuvet.plan.checks import SHIPPED, CheckFile
from pmuvet.plan.fitting import Fit, fit_check, fit_shipped, standard_fits
from pmuvet.plan.groups import PlannedGroup
from pmuvet.plan.own_kernels import kernel_lines
from pmuvet.plan.settings import Settings
from pmuvet.plan.trials import MOST_TRIALS
from pmuvet.processors.catalogue import Processor, load_processors
from pmuvet.processors.revisions import format_revisions
from pmuvet.processors.signature import Match

FORMAT = 1
_LONGEST_LINE = 3500
_ROOM_FOR_CPUS = 1000
_MICROCODE_BYTES_PER_LINE = 950
_DEFAULTS = Settings()

GroupLines = list[tuple[int, str]]
"""Each group's text, after the number of its `[[trials]]` table."""


def compile_plan(
    checks: Sequence[CheckFile],
    processors: Sequence[Processor],
    end: str = "poweroff",
    settings: Settings = _DEFAULTS,
    chip: str | None = None,
) -> str:
    """Given a processor's name as `chip`, the shipped checks get only its groups, which is far quicker."""
    named = [each for each in processors if each.name == chip]
    wanted = {
        n
        for each in processors
        if named and each.chip == named[0].chip
        for n in (each.name, each.variant_of)
        if n
    }
    lines = kernel_lines((check.file, kernel) for check in checks for kernel in check.own_kernels)
    mistakes = MistakeList()
    trials: Counter[str] = Counter()
    fitted: dict[CheckFile, dict[str, GroupLines]] = {}
    for check in checks:
        with mistakes.catching():
            fits = _fits(check, processors, wanted)
            for cpu, fit in fits.items():
                trials[cpu] += sum(group.points * group.passes for _, group in fit.groups)
            cpu, most = max(trials.items(), key=lambda item: item[1], default=("", 0))
            if most > MOST_TRIALS:
                trials.clear()
                raise check.file.error(
                    "trials", f"the plan has {most:,} on {cpu}; the limit is {MOST_TRIALS:,}"
                )
            fitted[check] = {cpu: _group_lines(check, fit) for cpu, fit in fits.items() if fit.groups}
    names = _plan_names(processors, fitted.values())
    for check, groups in fitted.items():
        with mistakes.catching():
            lines += _check_lines(check, {cpu: each for cpu, each in groups.items() if names[cpu] == cpu})
    mistakes.raise_any()
    return plan_text(lines, processors, end, settings, names)


def fitted_lines(check: CheckFile, fits: Mapping[str, Fit]) -> list[str]:
    """One check's, for a plan that `plan_text` puts together."""
    return _check_lines(check, {cpu: _group_lines(check, fit) for cpu, fit in fits.items() if fit.groups})


def _fits(check: CheckFile, processors: Sequence[Processor], wanted: Collection[str]) -> Mapping[str, Fit]:
    if check.file.path.parent != SHIPPED:
        return fit_check(check, processors)
    if wanted:
        return fit_shipped(check, processors, wanted)
    return standard_fits(check.id) if processors == load_processors() else fit_check(check, processors)


def plan_text(
    lines: Sequence[str],
    processors: Sequence[Processor],
    end: str,
    settings: Settings,
    names: Mapping[str, str] | None = None,
) -> str:
    """Puts the head of a plan before its kernels and checks. `names` may rename the processors."""
    cpus = [
        _cpu_line(names[each.name] if names else each.name, match)
        for each in processors
        for match in each.matches
    ]
    body = "".join(f"{line}\n" for line in [*cpus, *_microcode_lines(settings.microcode), *lines])
    fields = {
        "format": FORMAT,
        "id": f"{zlib.crc32((body + (settings.cores or '')).encode()):08x}",
        "end": end,
        "uart": None if settings.uart == "auto" else settings.uart,
        "baud": settings.baud,
        "listen": settings.listen or None,
        "cores": settings.cores,
        "hold": settings.hold or None,
    }
    return f"{plan_line('plan', fields, settings.notes)}\n{body}"


def _microcode_lines(data: bytes) -> list[str]:
    step = _MICROCODE_BYTES_PER_LINE
    return [f"microcode hex={data[start : start + step].hex()}" for start in range(0, len(data), step)]


def plan_line(word: str, fields: Mapping[str, object], notes: Mapping[str, object]) -> str:
    return " -- ".join(filter(None, [f"{word} {format_fields(fields)}", format_fields(notes)]))


def _cpu_line(name: str, match: Match) -> str:
    fields = {
        "name": name,
        "vendor": match.vendor,
        "family": match.family,
        "models": format_numbers(match.models),
        "steppings": format_numbers(match.steppings),
        "core": ",".join(map(hex, match.cores)),
        "native": match.native,
    }
    return plan_line("cpu", fields, {"label": match.label})


def _group_lines(check: CheckFile, fit: Fit) -> GroupLines:
    groups = [*fit.groups, *((len(check.trials), control) for control in fit.controls)]
    return [(index, _group_line(group)) for index, group in groups]


def _group_line(group: PlannedGroup) -> str:
    """A kernel's source is the first to go where room is short."""
    line = plan_line("", group.fields, group.notes)
    is_short = len(line) <= _LONGEST_LINE - _ROOM_FOR_CPUS
    return line if is_short else plan_line("", group.fields, group.notes | {"code": None})


def _plan_names(
    processors: Sequence[Processor], fitted: Collection[Mapping[str, GroupLines]]
) -> dict[str, str]:
    """A server model goes by the name of its client model, unless some check gives them different groups."""
    names = {each.name: each.name for each in processors}
    for each in processors:
        client = each.variant_of
        if client and client in names and all(fits.get(each.name) == fits.get(client) for fits in fitted):
            names[each.name] = client
    return names


def _check_lines(check: CheckFile, fits: Mapping[str, GroupLines]) -> list[str]:
    # Processors whose groups come out equal share a line.
    sharers: dict[tuple[int, str], list[str]] = defaultdict(list)
    for cpu, groups in fits.items():
        for group in groups:
            sharers[group].append(cpu)

    fields = {
        "id": check.id,
        "cpus": ",".join(fits) or "none",
        "needs": ",".join(check.needs),
        "soak": check.soak or None,
        "on": "all" if check.every_cpu else None,
    }
    notes = {
        "kind": check.kind,
        "aliases": ",".join(check.aliases),
        "title": check.title,
        "source": check.source,
        "source_amd": check.source_amd,
        "prediction": check.prediction,
        "predicts": check.predicts,
        **check.bounds,
        "guessed": 1 if check.guessed else None,
        "asked": 1 if check.asked else None,
        "origin": "own" if check.file.path.parent != SHIPPED else "shipped" if check.asked else None,
        "resembles": check.resembles,
        "resemblance": check.resemblance,
        "method": check.method,
        "narrows": check.narrows,
        "applies": check.applies,
        "affects": format_revisions(check.affects),
    }
    in_order = sorted(sharers.items(), key=lambda item: item[0][0])
    lines = [plan_line("check", fields, notes)]
    lines += [f"group cpus={','.join(names)}{rest}" for (_, rest), names in in_order]
    if max(map(len, lines)) > _LONGEST_LINE:
        cause = f"a line of its plan is over {_LONGEST_LINE} characters long"
        raise UsageError(f"{check.file.path}: {cause}; shorten its texts, or write long lists as ranges")
    return lines
