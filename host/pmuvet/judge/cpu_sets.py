"""Splits a run into sets of processors that are judged apart, and joins what was found in them.

A set is a core that ran the plan, or the other processors that had the same results in the checks that run
on every one. A fault of one set is thus never weighed against the sound trials of another.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pmuvet.judge.measured import measure_trials
from pmuvet.judge.model import GRAVITY, Finding, JudgedCheck, JudgedTrial, Verdict, cpus_of
from pmuvet.judge.survey.cells import cell_trials
from pmuvet.log.model import Boot, Check, Core, Trial
from pmuvet.log.topology import name_cpus


@dataclass(frozen=True)
class CpuSet:
    core: Core
    """For processors that have no `core` record, that of their kind."""
    trials: dict[Check, list[JudgedTrial]]
    peers: int
    """The sets like it, which share the significance."""
    cpus: frozenset[int]


def cpu_sets(cores: Sequence[Core]) -> Iterator[CpuSet]:
    """Takes cores of one kind."""
    for core in cores:
        shared = [check for check in core.checks if check.is_on_every_cpu]
        had: dict[int, list[Trial]] = defaultdict(list)
        for trial in _trials(shared):
            for cpu in trial.cpus:
                had[cpu].append(trial)
        alike: dict[frozenset[Trial], set[int]] = defaultdict(set)
        for cpu, trials in had.items():
            alike[frozenset(trials)].add(cpu)
        others = {trials: cpus for trials, cpus in alike.items() if cpus.isdisjoint(core.cpus)}
        at_home = {trial for trials in alike.keys() - others.keys() for trial in trials}
        at_home |= {trial for trial in _trials(shared) if not trial.cpus}
        own = {
            check: measure_trials(check, core, at_home if check in shared else None)
            + cell_trials(check, core)
            for check in core.checks
        }
        yield CpuSet(core, own, len(cores), frozenset({*core.cpus, *had}.difference(*others.values())))
        for theirs, cpus in others.items():
            measured = {check: measure_trials(check, core, theirs) for check in shared}
            yield CpuSet(core, measured, len(had), frozenset(cpus))


def _trials(checks: Sequence[Check]) -> Iterator[Trial]:
    return (trial for check in checks for group in check.groups.values() for trial in group.trials.values())


def join_checks(boot: Boot, judged: Sequence[JudgedCheck]) -> list[JudgedCheck]:
    """Takes those of one kind of core. Each check gets the gravest verdict of its sets."""
    parts: dict[tuple[str, int], list[JudgedCheck]] = defaultdict(list)
    for each in judged:
        namesakes = [check for check in each.core.checks if check.id == each.check.id]
        parts[each.check.id, namesakes.index(each.check)].append(each)
    return [_joined(boot, own) for own in parts.values()]


def _joined(boot: Boot, parts: Sequence[JudgedCheck]) -> JudgedCheck:
    by_verdict: dict[Verdict, list[JudgedCheck]] = defaultdict(list)
    for part in sorted(parts, key=lambda each: GRAVITY.index(each.decision.verdict)):
        by_verdict[part.decision.verdict].append(part)
    where = {verdict: sorted({c for p in own for c in p.cpus}) for verdict, own in by_verdict.items()}
    gravest = next(iter(by_verdict.values()))[0]
    decision, cpus = gravest.decision, where[gravest.decision.verdict]
    if cpus and (len(parts) > 1 or gravest.check.is_on_every_cpu):
        words = [f"{v.replace('_', ' ')} on {name_cpus(boot, own)}" for v, own in where.items() if own]
        decision = replace(decision, reason=f"{decision.reason} Verdict: {'; '.join(words)}.")
    trials = _each_once([trial for part in parts for trial in part.trials])
    return replace(gravest, trials=trials, decision=decision, cpus=tuple(cpus))


def _each_once(trials: Sequence[JudgedTrial]) -> list[JudgedTrial]:
    """A record that several sets share is judged in each. The one in which it recurs stands for all."""
    kept: dict[Trial, JudgedTrial] = {}
    for each in trials:
        known = kept.setdefault(each.trial, each)
        if known is not each and each.recurs and not known.recurs:
            kept[each.trial] = each
    return list(kept.values())


def verdict_cpus(cpu_set: CpuSet, trials: Sequence[JudgedTrial]) -> tuple[int, ...]:
    return tuple(cpu for cpu in cpus_of(trials) if cpu in cpu_set.cpus)


def join_findings(boot: Boot, found: Sequence[tuple[str, Finding]]) -> list[Finding]:
    """Takes each with the label of its kind of core. A fault that several sets have is one finding."""
    alike: dict[tuple[object, ...], list[tuple[str, Finding]]] = defaultdict(list)
    for label, each in found:
        nature = (
            (each.value, each.bounds, each.scope, each.limit)
            if each.value is not None
            else (label, each.text)
        )
        alike[each.kind, *nature].append((label, each))
    findings = []
    for own in alike.values():
        first, *others = dict.fromkeys(label for label, _ in own)
        finding = own[0][1]
        text = (
            (f"{first}: " if len(boot.kinds) > 1 else "")
            + finding.text
            + "".join(f" {n}: the same." for n in others)
        )
        finding = replace(finding, text=text, trials=_each_once([t for _, each in own for t in each.trials]))
        findings.append(replace(finding, where=name_cpus(boot, finding.cpus) if finding.cpus else ""))
    return findings
