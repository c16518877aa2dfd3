"""The answer of `survey --replay`."""

from collections.abc import Iterator

from pmuvet.base.fields import parse_number
from pmuvet.judge.fitness import Fitness
from pmuvet.judge.methods.replay import LOCK_MAP, LOCK_MAP_OFF, OVERFLOWS, TICKS
from pmuvet.judge.model import Verdict
from pmuvet.report.words.headlines import headline
from pmuvet.report.words.survey_text import evidence

_NOT_IN_A_RAW_CODE = 0x530000
"""USR, OS, INT and EN, which Linux sets itself."""


def replay_rows(fitness: Fitness) -> Iterator[tuple[str, str]]:
    """Each with its label."""
    event, judged = fitness
    data = judged.analysis.data
    tests = {each["name"]: each for each in data.get("tests", ())}
    lock_map, lock_map_off = tests.pop(LOCK_MAP, None), tests.pop(LOCK_MAP_OFF, None)
    yield from (("Why", each) for each in _reasons(fitness))
    if judged.core.fields.get("driver") != "netburst":
        code = parse_number(judged.check.own_groups[0].fields.get("event", "0"))
        yield "Raw code", f"r{code & ~_NOT_IN_A_RAW_CODE:04x}, to be counted in user mode"
    yield "Survey", f"{event.category}, on {len(event.readings)} kernels"
    overflows = tests.pop(OVERFLOWS, None)
    ticks = f"{data.get('ticks', 0):,} {TICKS}"
    for label, fails in ("Exact with", False), ("Wrong with", True):
        if names := [ticks if name == TICKS else name for name in tests if tests[name]["fails"] == fails]:
            yield label, ", ".join(names)
    if untried := [group.name for group in judged.check.own_groups if group.skip == "smt"]:
        yield "Not tried", f"{' and '.join(untried)}, since SMT is off or absent"
    if overflows:
        sound = overflows["tries"] - overflows["deviating"]
        periods = f"at periods from {data['shortest_period']}"
        yield "Overflows", f"{sound} of {overflows['tries']} gave one interrupt in time, {periods}"
    if data.get("max_skid") is not None:
        bins = (f"{each['interrupts']} {_span(each['least'], each['most'])}" for each in data["skids"])
        yield "Skid", f"{judged.analysis.text} Of them, {', '.join(bins)}."
    if data.get("allowance") and overflows and not overflows["fails"]:
        yield "Allowance", f"{data['allowance']:,} events, which is over twice the greatest skid"
    if lock_map:
        off = "Setting bit 54 of MSR C0011020 on every thread turns it off, as rr's zen_workaround.py does"
        seen = "Only the stick can try that"
        if lock_map_off:
            seen = "Here that did not work" if lock_map_off["fails"] else "That worked here"
        yield LOCK_MAP, f"on. {off}. {seen}." if lock_map["fails"] else "off"


def _span(least: int, most: int) -> str:
    return f"at {least:,}" if least == most else f"from {least:,} to {most:,}"


def _reasons(fitness: Fitness) -> Iterator[str]:
    event, judged = fitness
    failed = [each["name"] for each in judged.analysis.data.get("tests", ()) if each["fails"]]
    if LOCK_MAP in failed:
        yield "SpecLockMap is on, so locked instructions can add to the count."
    elif judged.decision.verdict != Verdict.HOLDS:
        yield headline(judged)
    if event.is_faulty:
        yield evidence(event)
