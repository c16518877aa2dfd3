"""The method `replay`, on what real chips may do and the simulator does not."""

import pytest
from host.synthetic import Log


def judged(counts="instructions", calls=(0,), faults=0, ticks=100, late=0, skipped=""):
    """`calls` and `faults` are by how much the tries of those tests are out."""
    log = Log().check("replay", notes="method=replay")
    tests = {
        "plain code": ("branches", [0]),
        "system calls": ("system-calls", calls),
        "page faults": ("page-faults", [faults]),
        "timer interrupts": ("ticks", [0]),
        "locks": ("locked", [0]),
    }
    for name, (kernel, errors) in tests.items():
        tries = ",".join(f"{1000 + each}/{2000 + 2 * each}*10" for each in errors)
        log.group(f"kernel={kernel} counts={counts} ring=3 turns=100 counter=0", notes=f'label="{name}"')
        log.trial(tries, f"exp=1000 ticks={ticks}")
    fields = f"kernel=loop measure=overflow counts={counts} ring=3 period=100 counter=0"
    if skipped:
        log.group(f"{fields} skip={skipped}", notes="label=overflows", trials=0)
    else:
        log.group(fields, notes="label=overflows")
        log.trial("0*10", f"exp=1 seen=10 wrapped=10 late={late} at=105*9,140")
    (check,) = log.judged()["checks"]
    return check


@pytest.mark.parametrize(
    ("given", "verdict"),
    [
        ({}, "holds"),
        ({"calls": [-100], "faults": -200}, "holds"),
        ({"calls": [100], "faults": 200}, "holds"),
        ({"calls": [100], "faults": 300}, "violated"),
        ({"calls": [100, 0], "faults": 200}, "violated"),
        ({"calls": [200], "faults": 400}, "violated"),
        ({"calls": [100], "faults": 200, "counts": "conditional"}, "violated"),
        ({"ticks": 9}, "inconclusive"),
        ({"late": 1}, "inconclusive"),
        ({"skipped": "sample-rate"}, "inconclusive"),
    ],
)
def test_verdict(given, verdict):
    assert judged(**given)["verdict"] == verdict


def test_a_late_interrupt_leaves_no_allowance():
    assert [judged(late=each)["analysis"]["allowance"] for each in (0, 1)] == [100, None]
