"""What a narrowing experiment's trials are taken to show, and the command that follows from it."""

import pytest
from host.synthetic import Log, reports

from pmuvet.base.fields import format_fields
from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.plan.settings import Settings
from pmuvet.run.narrow import narrow

KEY = "exact/instructions/instructions/loop/0"
RIGHT, WRONG = (10000, 0), (9000, 0)


def deviation(*variants, first=(WRONG,) * 5, further=True, **machine):
    """Each variant is a table's name, a counter and its tries."""

    def begin(**keys):
        return Log(name="skylake", **machine, **keys)

    group = "event=0x200c0 counts=instructions turns=5000"
    log = begin().check("exact").group(group).count(*first).end()
    later = begin(boot="aaaaaa", begin="narrows=3fa2c1").check("narrow", notes=f"narrows={KEY}")
    for name, counter, tries in variants:
        later.group(group, notes=f'label="{name}"').count(*tries, counter=counter)
    (run,) = reports(log.bytes() + (later.end().bytes() if further else b""))
    assert run["status"] == 1
    return run["deviations"][0]


def test_a_deviation_that_does_not_come_back_rules_nothing_out():
    found = deviation(("as it was", 0, [RIGHT] * 5), ("other counters", 1, [RIGHT] * 5))
    assert not (found["narrowing"]["came_back"] or found["narrowing"]["follows"])
    assert "--soak" in found["next"]["command"]


@pytest.mark.parametrize(("tries", "follows"), [(5, False), (60, True)])
def test_a_rare_deviation_needs_more_clean_tries_elsewhere(tries, follows):
    rare = [WRONG] * 6 + [RIGHT] * 54
    found = deviation(("as it was", 0, rare), ("other counters", 1, [RIGHT] * tries), first=rare)
    assert bool(found["narrowing"]["follows"]) == follows
    assert ("another counter" in found["narrowing"]["untried"]) != follows


def test_a_deviation_in_the_other_direction_is_not_the_same_one():
    found = deviation(("as it was", 0, [WRONG] * 5), ("other counters", 1, [(11000, 0)] * 5))
    assert "another counter" in found["narrowing"]["untried"]


@pytest.mark.parametrize(
    ("machine", "further", "command"),
    [
        ({"hypervisor": ""}, False, "pmuvet image --experiment findings/exact.narrow.toml"),
        ({"hypervisor": ""}, True, "pmuvet run --local --experiment findings/exact.toml"),
        (
            {"hypervisor": "", "runner": "linux"},
            False,
            "pmuvet run --local --experiment findings/exact.narrow",
        ),
        ({"hypervisor": "", "runner": "linux"}, True, "pmuvet image --experiment findings/exact.toml"),
        ({"hypervisor": "KVMKVMKVM"}, True, "pmuvet image --experiment findings/exact.toml"),
    ],
)
def test_the_next_command_removes_the_next_suspect(machine, further, command):
    found = deviation(("as it was", 0, [WRONG] * 5), further=further, **machine)
    assert found["next"]["command"].startswith(command)


@pytest.mark.parametrize("was_sent", [True, False])
def test_only_code_that_the_host_sent_is_assembled(tmp_path, was_sent):
    code = format_fields({"code": '%include "kernel.inc"\nkernel "own", 5000, ""\nbody\nend_body'})
    log = Log(name="skylake").check("own").group("event=0x200c0 counts=instructions turns=5000", notes=code)
    (boot,) = read_log(log.count(*[WRONG] * 5).end().bytes())
    plans = []

    def collect(plan, path):
        plans.append(plan)
        path.touch()

    narrow(judge(boot, "log"), code if was_sent else "", Settings(), "poweroff", tmp_path / "log", collect)
    assert len(plans) == was_sent
