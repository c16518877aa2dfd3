"""`survey --replay`: fit on a sound chip under every runner, and not fit under each fault that matters."""

import pytest

SKYLAKE, ZEN4 = ("skylake", "--without=all"), ("zen4", "--without=all")


@pytest.fixture
def replay(simulate):
    return lambda cpu, *options: simulate("survey", cpu, "--replay", "--no-narrow", *options)


def data(result):
    return result.check("replay")["analysis"]


def failed(result):
    return {each["name"] for each in data(result)["tests"] if each["fails"]}


def answers(result):
    return result.status, [each["replay"] for each in result.run["events"]]


@pytest.mark.parametrize(
    "target",
    [
        SKYLAKE,
        (*SKYLAKE, "--boot=uefi", "--inject=x2apic=1"),
        (*SKYLAKE, "--boot=linux"),
        (*ZEN4, "--inject=noise=3"),
        (*ZEN4, "--hypervisor=kvm", "--events=r5100d1"),
    ],
    ids=["stick", "x2apic", "linux", "noise", "kvm"],
)
def test_a_sound_chip_is_fit(replay, target):
    result = replay(*target)
    assert answers(result) == (0, [True])
    assert not failed(result) and data(result)["ticks"] >= 10
    assert data(result)["allowance"] > 2 * result.run["events"][0]["max_skid"]


@pytest.mark.parametrize(
    ("target", "tests"),
    [
        ((*SKYLAKE, "--inject=counted-interrupts=1"), {"timer interrupts"}),
        ((*SKYLAKE, "--inject=min-period=100"), {"overflows"}),
        ((*SKYLAKE, "--inject=period-align=64"), {"overflows"}),
        ((*SKYLAKE, "--inject=skid=230000"), {"overflows"}),
        (
            (*SKYLAKE, "--inject=no-ring-filter=1", "--events=instructions"),
            {"page faults", "timer interrupts"},
        ),
        ((*SKYLAKE, "--inject=dead-counter=0"), {"plain code", "a busy sibling", "overflows"}),
        (("skylake", "--events=instructions"), {"page faults"}),
        (("zen4",), {"SpecLockMap", "contended locks"}),
        (("zen4", "--smt=off"), {"SpecLockMap"}),
    ],
    ids=lambda each: each[-1] if isinstance(each, tuple) else "",
)
def test_each_fault_makes_it_not_fit(replay, target, tests):
    result = replay(*target)
    assert answers(result) == (1, [False])
    assert tests <= failed(result)
    assert "is not fit for record and replay" in result.words


def test_the_greatest_skid_is_in_the_events_own_units(replay):
    result = replay(*SKYLAKE, "--inject=skid=600", "--events=conditional,instructions")
    skids = {each["name"]: each["max_skid"] for each in result.run["events"]}
    assert skids == {"conditional": pytest.approx(300, abs=2), "instructions": pytest.approx(600, abs=2)}
    assert answers(result) == (0, [True, True])


def test_an_event_of_unknown_meaning_convicts_nobody(replay):
    result = replay(*SKYLAKE, "--events=cycles")
    assert answers(result) == (3, [False])
    assert "does not count conditional branches" in result.words
    assert not result.run["findings"]


def test_a_plain_survey_calls_nothing_fit(simulate):
    (event,) = simulate("survey", *SKYLAKE, "--events=conditional").run["events"]
    assert (event["class"], event["replay"], event["max_skid"]) == ("exact", False, None)


@pytest.mark.parametrize(
    ("option", "cause"),
    [("--events=loads", "counts loads"), ("--events=br_*", "up to 8 events"), ("--opcodes", "leave out")],
)
def test_refusals(pmuvet, tmp_path, option, cause):
    result = pmuvet("survey", "--replay", "--exec=true", "--cpu=skylake", option, output=tmp_path)
    assert result.status == 2 and cause in result.stderr
