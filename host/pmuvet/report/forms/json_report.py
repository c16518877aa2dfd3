"""report.json (docs/commands.md)."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pmuvet.findings.deviations import Deviation, list_deviations
from pmuvet.judge.model import Finding, JudgedCheck, JudgedTrial, Run
from pmuvet.judge.needed import needs
from pmuvet.judge.statistics import SIGNIFICANCE
from pmuvet.log.model import EVIDENCE, Core, Cpu
from pmuvet.log.program_counts import programs_of
from pmuvet.measures.tries import Try
from pmuvet.report.forms.finding_files import deviation_entry
from pmuvet.report.words import machine
from pmuvet.report.words.companions import companion_counts, registers
from pmuvet.report.words.disturbances import late_events, storms
from pmuvet.report.words.headlines import headline
from pmuvet.report.words.known_faults import known_faults
from pmuvet.report.words.resets import describe_reset, resets
from pmuvet.report.words.standing import standing_json
from pmuvet.report.words.survey_text import survey_json
from pmuvet.report.words.traps import describe_fault
from pmuvet.report.words.warnings import answer, warnings
from pmuvet.report.words.wording import caveats

FORMAT = 1
Json = dict[str, Any]


def write_json(runs: Iterable[Iterable[str]], path: Path) -> None:
    """Takes what `run_json` gives for each."""
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{{"format": {FORMAT}, "runs": [')
        for index, pieces in enumerate(runs):
            file.write("," if index else "")
            file.writelines(pieces)
        file.write("]}\n")


def run_json(run: Run) -> Iterator[str]:
    """In pieces, with a line for each event and each trial, so that they are never all in memory."""
    document = _run(run, list_deviations([run]))
    long = {key: value for key, value in document.items() if isinstance(value, Iterator)}
    head = {key: value for key, value in document.items() if key not in long}
    yield json.dumps(head, indent=1).removesuffix("\n}")
    for key, entries in long.items():
        yield f',\n "{key}": ['
        yield from (f"{',' if number else ''}\n  {json.dumps(each)}" for number, each in enumerate(entries))
        yield "\n ]"
    yield "\n}"


def _run(run: Run, deviations: Sequence[Deviation]) -> Json:
    boot, found = run.boot, warnings(run)
    entries = list(map(deviation_entry, deviations))
    experiments = {
        id(each.finding): entry["experiment"] for each, entry in zip(deviations, entries, strict=True)
    }
    return {
        "name": run.name,
        "source": machine.source(boot),
        "hypervisor": machine.hypervisor(boot),
        "runner": machine.runner(boot),
        "caveats": caveats(run),
        "complete": run.complete,
        "status": int(run.status),
        "conclusion": answer(run, found),
        "warnings": [warning._asdict() for warning in found],
        "required": run.required,
        "unmet": run.unmet,
        "expected": run.expected,
        "log": run.log,
        "boot": boot.id,
        "build": boot.begin.get("build"),
        "plan": boot.begin.get("plan"),
        "run_id": boot.begin.get("run"),
        "resumes": boot.resumes,
        "stopped_in": boot.stopped_in,
        "resets": [_reset(trial) for trial in resets(run)],
        "cpu": machine.cpu(boot),
        "coverage": {"cpus": machine.cpu_count(boot), "measured": run.measured},
        "processors": [_processor(cpu) for cpu in boot.cpus],
        "microcode": machine.microcode(boot),
        "machine": boot.machine,
        "cores": [core.fields for core in boot.cores],
        "problems": [{"line": problem.line, "text": problem.text} for problem in boot.problems],
        "notes": boot.notes,
        "checks": [_check(run, check) for check in run.checks],
        "findings": [_finding(run, finding, experiments.get(id(finding))) for finding in run.findings],
        "deviations": entries,
        "workarounds": [each._asdict() for each in needs(run)],
        **({"programs": programs._asdict()} if (programs := programs_of(boot)) else {}),
        **survey_json(run),
        "trials": (trial_entry(trial, check.core) for check in run.checks for trial in check.trials),
    }


def _processor(cpu: Cpu) -> Json:
    return {key: getattr(cpu, key) for key in ("apic_id", "socket", "core", "os_number")}


def _reset(judged: JudgedTrial) -> Json:
    return {
        "n": judged.trial.number,
        "check": judged.check.id,
        "group": judged.group.name,
        "line": judged.trial.line,
        "text": describe_reset(judged),
    }


def _check(run: Run, judged: JudgedCheck) -> Json:
    check, decision = judged.check, judged.decision
    roles: dict[str, dict[str, int]] = {}
    for trial in judged.trials:
        tally = roles.setdefault(trial.group.role, {"tries": 0, "deviating": 0})
        tally["tries"] += trial.total
        tally["deviating"] += trial.deviating
    test = None
    if decision.p_value is not None:
        test = {"name": "Fisher's exact test, one-sided", "p": decision.p_value, "level": SIGNIFICANCE}
    return {
        "id": check.id,
        "verdict": decision.verdict,
        "headline": headline(judged),
        "reason": decision.reason,
        "expectation": run.expectation(judged),
        "known_faults": known_faults(run, judged),
        "standing": standing_json(judged),
        "kind": check.kind,
        "aliases": list(filter(None, check.fields.get("aliases", "").split(","))),
        **{key: check.fields.get(key) for key in ("title", "source", "prediction")},
        "core": judged.core.fields.get("name"),
        "cpus": judged.cpus,
        "roles": roles,
        "test": test,
        "rate": decision.rate and asdict(decision.rate),
        "resembles": decision.resembles,
        "analysis": {"text": judged.analysis.text, **judged.analysis.data} if judged.analysis.text else None,
    }


def _finding(run: Run, finding: Finding, experiment: str | None) -> Json:
    return {
        "kind": finding.kind,
        "value": finding.value,
        "range": _span(finding.bounds or []),
        "text": finding.text,
        "evidence": finding.evidence,
        "expected": run.expects(finding),
        "cpus": finding.cpus,
        "resembles": finding.resembles,
        "interference": finding.interference,
        "scope": finding.scope or None,
        "limit": finding.limit and {"minimum": finding.limit.minimum, "align": finding.limit.align},
        "smallest": finding.smallest.trial.line,
        "experiment": experiment,
        "checks": list(dict.fromkeys(trial.check.id for trial in finding.trials)),
        "lines": [trial.trial.line for trial in finding.trials],
    }


def trial_entry(judged: JudgedTrial, core: Core) -> Json:
    group, trial, typical = judged.group, judged.trial, judged.typical
    point = trial.point
    fields = trial.details
    return {
        "check": judged.check.id,
        "core": core.fields.get("name"),
        "n": trial.number,
        "cpus": trial.cpus,
        "role": group.role,
        "group": group.name,
        "measure": group.measure,
        "kernel": group.fields.get("kernel"),
        "event": group.event,
        "decoded": group.decoded,
        "also": [
            companion._asdict() | {"spread": _span(companion_counts([judged], index))}
            for index, companion in enumerate(group.companions_in(trial))
        ],
        "ring": group.ring,
        **point._asdict(),
        "counter": int(point.counter) if point.counter.isdigit() else point.counter,
        "mode": point.mode if core.facts.has_thread_modes else None,
        "valid": judged.valid,
        "expected": typical and typical.expected,
        "observed": typical and typical.observed,
        "deviation": typical and typical.deviation,
        "intercept": typical and typical.intercept,
        "state": judged.state,
        "repeatability": judged.repeatability,
        "tries": [_try(attempt) for attempt in judged.tries],
        "spread": _span([attempt.observed for attempt in judged.tries if attempt.observed is not None]),
        "skid": _span(judged.skids),
        **trial.totals,
        "late_events": late_events(trial) or None,
        "late_ns": trial.late_ns,
        "storms": storms(judged),
        "registers": registers(fields),
        "witness": trial.witness,
        "smi": _smi(judged, core),
        "smi_blind_us": trial.smi_blind_us,
        "redone": trial.redone,
        "invalid": trial.invalid,
        "fault": trial.fault,
        "fault_text": trial.fault and describe_fault(trial.fault),
        "evidence": {key: fields[key] for key in EVIDENCE if key in fields},
        "line": trial.line,
    }


def _try(attempt: Try) -> Json:
    return {
        "times": attempt.times,
        "outcome": attempt.numbers,
        "observed": attempt.observed,
        "deviation": attempt.deviation,
        "intercept": attempt.intercept,
        "effects": sorted(attempt.effects),
        "recurs": attempt.recurs,
        "doubt": attempt.other_cause or None,
    }


def _smi(judged: JudgedTrial, core: Core) -> str:
    """Whether an SMI came in the tries that count, or in those given up if none does."""
    if not judged.valid and judged.trial.invalid["smi"]:
        return "yes"
    noticed_by = judged.trial.details.get("smi") or core.fields.get("smi")
    return "no" if noticed_by in ("counter", "event") else "unknown"


def _span(values: Sequence[int]) -> list[int] | None:
    return [min(values), max(values)] if values else None
