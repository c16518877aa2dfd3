"""The experiment files of a deviation: the smallest that shows it, and one that narrows it down."""

import functools
from typing import NamedTuple

import tomli_w

from pmuvet.findings.deviations import Deviation
from pmuvet.findings.narrowing import narrowing_key
from pmuvet.findings.own_code import own_code
from pmuvet.findings.trial_tables import Keys, repeats_for, table_of, without_blanks
from pmuvet.findings.variants import variant_tables
from pmuvet.judge.model import JudgedCheck, JudgedTrial
from pmuvet.measures.tries import Effect
from pmuvet.processors.catalogue import Processor, find_processor

SMALLEST, NARROWING, KERNEL = ".toml", ".narrow.toml", ".asm"
"""The endings of its files."""
_LONGEST_ID, _LONGEST_TITLE = 31, 200


class _Tables(NamedTuple):
    smallest: list[Keys]
    narrowing: list[Keys]


def experiment_files(deviation: Deviation, source: str = "") -> dict[str, str]:
    """The texts by their endings. There are none if the log does not hold the kernel's code.

    `source` says what the deviation was seen on.
    """
    trial, judged = deviation.smallest, deviation.judged
    if not (tables := _tables(trial, judged, deviation.name + KERNEL)).smallest:
        return {}
    heading = {
        "id": _id("see", deviation.name),
        "title": _title(deviation),
        "source": f"pmuvet, in {trial.check.id} ({source})",
        "cpus": judged.core.fields["name"],
    }
    if _needs_method(trial):
        files = {SMALLEST: _toml(heading | {"method": trial.check.method, "trials": tables.smallest})}
    else:
        # Where only another core showed it, the first core alone would not.
        everywhere = bool(trial.trial.cpus) and not set(trial.trial.cpus) & set(_first_core(deviation))
        (table,) = tables.smallest
        if everywhere:
            table = without_blanks(table | {"threads": None, "every_cpu": True})
        narrowing = {"id": _id("narrow", deviation.name), "narrows": narrowing_key(trial), "every_cpu": True}
        files = {
            SMALLEST: _toml(heading | table),
            NARROWING: _toml(heading | narrowing | {"trials": tables.narrowing}),
        }
    if own := own_code(trial):
        files[KERNEL] = f"{own.source}\n"
    return files


def _id(prefix: str, name: str) -> str:
    """Names that are too long keep their ends, in which they differ."""
    return f"{prefix}-{name[len(prefix) + 1 - _LONGEST_ID :]}"


def _title(deviation: Deviation) -> str:
    title = deviation.text if deviation.finding and deviation.finding.kind != "unexplained" else ""
    if not title and not deviation.judged.survey:
        title = deviation.judged.check.fields.get("title", "")
    return (title or deviation.text)[:_LONGEST_TITLE]


def _first_core(deviation: Deviation) -> tuple[int, ...]:
    boot, kind = deviation.run.boot, deviation.judged.core.kind
    cpus = [cpu for cpu in boot.cpus if cpu.kind == kind]
    return tuple(cpu.apic_id for cpu in cpus if cpu.core == cpus[0].core) or deviation.judged.core.cpus


def _needs_method(trial: JudgedTrial) -> bool:
    """Only the check's method calls it wrong, by holding it against the check's other trials."""
    is_wrong = any(Effect.WRONG in attempt.effects for attempt in trial.tries)
    return is_wrong and not trial.measure.takes_script


@functools.lru_cache(1024)
def _tables(trial: JudgedTrial, judged: JudgedCheck, kernel_file: str) -> _Tables:
    if not (processor := find_processor(judged.core.fields.get("name", ""))):
        return _Tables([], [])
    if _needs_method(trial):
        return _Tables(_whole_check(trial, judged, processor, kernel_file), [])
    if not (table := table_of([trial], processor, kernel_file)):
        return _Tables([], [])
    table["repeats"] = repeats_for(trial)
    return _Tables([table], variant_tables(trial, table, processor))


def _whole_check(
    trial: JudgedTrial, judged: JudgedCheck, processor: Processor, kernel_file: str
) -> list[Keys]:
    tables = []
    for group in trial.check.own_groups:
        if trials := [each for each in judged.trials if each.group is group]:
            if not (table := table_of(trials, processor, kernel_file)):
                return []
            role = "probe" if group.role == "probe" else None
            repeats = max(each.total for each in trials)
            tables.append(
                without_blanks({"name": group.name, "role": role, **table, "repeats": repeats or None})
            )
    return tables


def _toml(keys: Keys) -> str:
    return tomli_w.dumps(keys, multiline_strings=True)
