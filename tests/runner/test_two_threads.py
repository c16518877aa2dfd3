"""The portable runner and its handshake on two real threads, under ThreadSanitizer."""

import subprocess
from pathlib import Path

import pytest

from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log

PROGRAM = Path(__file__).parents[2] / "build/tests/runner/two_threads"
STATES = "halt,spin,kernel,paired,part"
OWN, BOTH = "0x200c0", "0x2200c0"


def run(*groups, flaw=""):
    lines = [f"group kernel=loop counts=instructions turns=200 thread=0,1 {group}" for group in groups]
    plan = "\n".join(["plan format=1", "check id=threads", *lines])
    # ThreadSanitizer cannot cope with the address randomisation of newer kernels.
    command = ["setarch", "--addr-no-randomize", PROGRAM, plan, flaw]
    done = subprocess.run(command, capture_output=True, timeout=300)
    (boot,) = read_log(done.stdout)
    return done.returncode, done.stderr.decode(), judge(boot, "log")


def test_every_state_of_the_sibling_is_free_of_races():
    status, stderr, judged = run(
        f"event={OWN} sibling={STATES} repeats=40", f"event={BOTH} sibling=halt,paired repeats=40"
    )
    assert status == 0 and "ThreadSanitizer" not in stderr, stderr
    assert judged.complete and [trial.total for trial in judged.trials] == [40] * 14
    assert [check.decision.verdict for check in judged.checks] == ["holds"]
    paired = [trial for trial in judged.trials if trial.trial.point.sibling == "paired"]
    assert sorted(trial.typical.observed for trial in paired) == [400, 400, 10_400, 10_400]


def test_a_read_that_no_handshake_orders_is_a_race():
    status, stderr, _ = run(f"event={BOTH} sibling=kernel repeats=40")
    assert status != 0 and "ThreadSanitizer: data race" in stderr


@pytest.mark.parametrize("flaw", ["sibling-faults", "measurer-faults"])
def test_a_fault_on_either_thread_ends_the_trial_and_frees_the_other(flaw):
    status, stderr, judged = run(f"event={OWN} sibling={STATES}", flaw=flaw)
    assert status == 0 and "ThreadSanitizer" not in stderr, stderr
    assert judged.complete and [trial.trial.fault for trial in judged.trials] == ["6:0x0"] * 10


def test_a_sibling_that_is_late_makes_the_try_invalid_and_is_not_left_parked():
    status, stderr, judged = run(f"event={OWN} sibling=halt repeats=1", flaw="sibling-is-late")
    assert status == 0 and "ThreadSanitizer" not in stderr, stderr
    assert [trial.trial.invalid for trial in judged.trials] == [{"sibling": 1}] * 2


def test_tries_are_taken_back_when_a_quicker_window_shows_that_they_held_smis():
    status, stderr, judged = run(f"event={OWN} repeats=5", flaw="smis-at-first")
    assert status == 0 and "ThreadSanitizer" not in stderr, stderr
    first, second = (trial.trial for trial in judged.trials)
    assert (first.redone, second.redone) == ({"gap": 3}, {})
    assert first.outcomes == second.outcomes and first.outcomes.total() == 5
