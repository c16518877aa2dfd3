"""What the model promises of a few programs, and what holds of every program that is drawn."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pmuvet.plan.scripts import compile_script
from pmuvet.processors.catalogue import find_processor
from pmuvet.programs import actions as a
from pmuvet.programs.actions import Program, Read, Register, RunLoop, Write
from pmuvet.programs.generator import draw
from pmuvet.programs.model import Unsound, expectations
from pmuvet.programs.pmu import PmuLayout
from pmuvet.programs.promises import promises_of
from pmuvet.programs.shrinker import candidates, cut
from pmuvet.programs.source_text import script_of


def pmu(name, version, counters, *features):
    processor, events = find_processor(name), ((0xC0, "instructions"), (0xC4, "branches"))
    promises = promises_of(processor, features)
    return PmuLayout(name, processor.driver, version, 48, 48, counters, frozenset(features), promises, events)


SKYLAKE = pmu("skylake", 4, (0, 2, 3, 32), "global", "full-width", "wide-fixed", "freeze", "status-set")
PMUS = [
    SKYLAKE,
    pmu("core2", 2, (0, 1, 32, 33, 34), "global", "narrow-fixed", "freeze"),
    pmu("arrowlake", 5, tuple(range(10)), "global", "full-width"),
    pmu("lunarlake", 6, (*range(10), 32), "global", "full-width", "wide-fixed"),
    pmu("zen4", 2, tuple(range(6)), "global", "core-extension", "svm", "status-set"),
    pmu("k10", 0, tuple(range(4))),
]
COUNT, SELECT, TOP = Register("A_PMC", 0), Register("PERFEVTSEL", 0), 1 << 48
USER = 0xC0 | a.USR | a.EN
INTERRUPTS, STATUS = Read(Register(a.INTERRUPTS)), Read(Register(a.STATUS))


def last_line(*actions, ring=3):
    """The loop has 600 instructions."""
    lines = expectations(Program(actions, ring=ring), SKYLAKE)
    return script_of(lines[-1:], SKYLAKE).splitlines()[0] if len(lines) == len(actions) else None


@pytest.mark.parametrize(
    ("actions", "line"),
    [
        ([Write(Register("PMC", 0), 0x1_8000_0000), Read(COUNT)], "expect A_PMC[0] == 0xffff80000000"),
        ([Write(COUNT, TOP)], "refuses A_PMC[0] = 0x1000000000000"),
        ([Write(SELECT, USER), RunLoop(), Read(COUNT)], "expect 584 <= A_PMC[0] <= 700"),
        (
            [Write(SELECT, USER), Write(Register(a.GLOBAL_CONTROL), 0), RunLoop(), Read(COUNT)],
            "expect A_PMC[0] == 0",
        ),
        ([Write(SELECT, 0xC4 | a.USR | a.EN | 15 << 24), RunLoop(), Read(COUNT)], "expect A_PMC[0] == 0"),
        (
            [Write(COUNT, TOP - 20), RunLoop(Write(SELECT, USER)), STATUS],
            "expect GLOBAL_STATUS & 0x10000000d == 0x1",
        ),
        (
            [Write(COUNT, TOP - 20), RunLoop(Write(SELECT, USER | a.INT)), INTERRUPTS],
            "expect interrupts(1) >= 1",
        ),
        ([Write(COUNT, TOP - 20), RunLoop(Write(SELECT, USER)), INTERRUPTS], "expect interrupts(0) == 0"),
    ],
)
def test_what_is_promised(actions, line):
    assert last_line(*actions) == line


def test_an_overflow_that_may_or_may_not_come_allows_both():
    near = Write(COUNT, TOP - 600), RunLoop(Write(SELECT, USER | a.INT))
    assert last_line(*near, Read(COUNT)) is None
    assert last_line(*near, INTERRUPTS) == "expect interrupts(0) <= 1"
    assert last_line(*near, STATUS) == "expect GLOBAL_STATUS & 0x10000000c == 0"


def test_the_scripts_own_instructions_may_overflow_a_counter_of_ring_0():
    armed = Write(COUNT, TOP - 1000), Write(SELECT, 0xC0 | a.OS | a.EN | a.INT)
    assert last_line(*armed, INTERRUPTS) == "expect interrupts(0) <= 1"


def test_no_counter_runs_from_a_value_that_the_program_did_not_set():
    with pytest.raises(Unsound):
        last_line(Write(Register("PERFEVTSEL", 2), USER), Write(Register(a.GLOBAL_CONTROL), 4), RunLoop())


@pytest.mark.parametrize("own", PMUS, ids=lambda each: each.name)
def test_every_promise_is_exercised(own):
    lines = (line for number in range(300) for line in draw(own, 1, number)[1])
    assert {line.promise for line in lines if line.can_fail} == own.promises


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.sampled_from(PMUS), st.integers(0, 1 << 63), st.integers(0, 10**9))
def test_a_program_and_its_smaller_forms_are_scripts_on_free_counters(own, seed, number):
    program, lines = draw(own, seed, number)
    assert (program, lines) == draw(own, seed, number) and lines == expectations(program, own)
    for each, its_lines in [(program, lines), *candidates(cut(program, lines, len(lines)), own, 0)]:
        assert compile_script(script_of(its_lines, own), own.driver)
        accesses = filter(
            None, (action.gate if isinstance(action, RunLoop) else action for action in each.actions)
        )
        used = {access.register.counter for access in accesses if access.register.name != a.BAD_RDPMC}
        assert used <= {*own.counters, None}
