"""Says whether a rule that is violated in a guest is a known fault of its hypervisor."""

from dataclasses import asdict
from typing import Any

from pmuvet.judge.hypervisors.faults import FaultMatch, Fix, State
from pmuvet.judge.hypervisors.matching import matches
from pmuvet.judge.model import JudgedCheck, Run
from pmuvet.log.source import Hypervisor, hypervisor_of


def known_faults(run: Run, judged: JudgedCheck) -> list[dict[str, Any]]:
    """As report.json has them. Empty unless the check is a rule that is violated in a guest."""
    if not (hypervisor := hypervisor_of(run.boot)):
        return []
    found = matches(run, judged)
    groups = {group for match in found for group in match.groups}
    return [
        {
            "state": match.state,
            "groups": match.groups,
            "description": match.fault and match.fault.description,
            "fix": asdict(match.fault.fix) if match.fault and match.fault.fix else None,
            "text": _describe(match, hypervisor, is_whole=set(match.groups) == groups),
        }
        for match in found
    ]


def describe_known_faults(run: Run, judged: JudgedCheck) -> list[str]:
    return [each["text"] for each in known_faults(run, judged)]


def _describe(match: FaultMatch, hypervisor: Hypervisor, is_whole: bool) -> str:
    subject = "This" if is_whole else f"The deviation in {', '.join(map(repr, match.groups))}"
    if not match.fault:
        return f"{subject} is not a known fault of {hypervisor.title}."
    fault = f"{subject} matches a known fault of {hypervisor.title}: {match.fault.description}."
    if not (fix := match.fault.fix):
        return f"{fault} No fix is known."
    text = f"{fault} {_describe_fix(fix)}"
    if match.state == State.REGRESSION:
        return f"{text} {hypervisor} should have that fix, so this may be a regression."
    if match.state == State.NEEDS_ARGUMENT:
        return f"{text} {hypervisor} should have that fix, but the log does not show that argument."
    return text


def _describe_fix(fix: Fix) -> str:
    backports = f" (and {', '.join(fix.backports)})" if fix.backports else ""
    argument = f", which needs {fix.argument}" if fix.argument else ""
    return f'Fixed in {fix.release}{backports} by commit {fix.commit} ("{fix.subject}"){argument}.'
