"""The machine as sockets, cores and threads, and what became of each."""

from typing import NamedTuple

from pmuvet.judge.model import FAILING, JudgedCheck, Run, Verdict, cpus_of

STATES = {
    "finding": ("\N{HEAVY BALLOT X}", "a finding, or a violated rule"),
    "open": ("?", "a check could not be decided"),
    "measured": ("\N{CHECK MARK}", "measured, with no finding"),
    "unmeasured": ("\N{EN DASH}", "not measured"),
}
"""Each with its sign and its meaning. The gravest comes first."""


class ThreadCell(NamedTuple):
    apic_id: int
    state: str
    sign: str
    meaning: str


def sockets(run: Run) -> dict[int, dict[int, list[ThreadCell]]]:
    """By the numbers of the sockets, and then of the cores."""
    failed = [each for each in run.checks if each.decision.verdict in FAILING]
    members = {
        "finding": {cpu for finding in run.findings for cpu in finding.cpus}
        | {cpu for each in failed if each.decision.verdict != Verdict.INCONCLUSIVE for cpu in _struck(each)},
        "open": {
            cpu for each in failed if each.decision.verdict == Verdict.INCONCLUSIVE for cpu in each.cpus
        },
        "measured": set(run.measured),
    }
    found: dict[int, dict[int, list[ThreadCell]]] = {}
    for cpu in run.boot.cpus:
        state = next((name for name, own in members.items() if cpu.apic_id in own), "unmeasured")
        thread = ThreadCell(cpu.apic_id, state, *STATES[state])
        found.setdefault(cpu.socket, {}).setdefault(cpu.core, []).append(thread)
    return found


def _struck(judged: JudgedCheck) -> list[int]:
    return cpus_of(trial for trial in judged.trials if trial.recurs)
