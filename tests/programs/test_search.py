"""`discover --programs` on the simulator."""

import re
import tomllib
from pathlib import Path

import pytest
from stick import boot_image

from pmuvet.judge.hypervisors.faults import match_faults
from pmuvet.log.model import Boot
from pmuvet.log.program_counts import unaccounted_programs
from pmuvet.log.source import Hypervisor
from pmuvet.programs.search import Search
from pmuvet.run import discovery
from pmuvet.run.collecting import set_up
from pmuvet.targets.options import RunOptions

STORED = Path(__file__).parents[2] / "results/simulated"


@pytest.fixture
def discover(simulate):
    def run(cpu, number, *faults):
        return simulate(
            "discover", cpu, "--without=all", f"--programs={number}", *(f"--inject={each}" for each in faults)
        )

    return run


def test_a_sound_chip_keeps_every_promise(discover):
    result = discover("zen4", 300, "noise=1", "firmware-counters=1")
    programs = result.run["programs"]
    assert (result.status, programs["ran"], programs["deviated"]) == (0, 300, 0)
    assert all(programs["exercised"].values())
    assert result.verdicts == {f"program-{name}": "holds" for name in programs["exercised"]}
    assert "--programs 300 --seed 1" in re.sub(r"[\s\\]+", " ", (result.folder / "summary.txt").read_text())


def test_each_of_several_faults_is_found_once_and_shrunk(discover, boot):
    faults = ("short-rdpmc=1", "no-freeze=1", "no-counter-mask=1")
    result = discover("skylake", 400, *faults)
    files = {each["check"]: result.folder / each["experiment"] for each in result.run["deviations"]}
    assert (result.status, files.keys()) == (1, {"program-rdpmc", "program-freeze", "program-counter-mask"})
    assert len(tomllib.loads(files["program-rdpmc"].read_text())["script"].splitlines()) == 2
    assert "Freezing LBR and Performance Counters on PMI" in result.check("program-freeze")["source"]
    experiments = [f"--experiment={path}" for path in files.values()]
    sound = boot("skylake", *experiments)
    assert set(sound.verdicts.values()) == {"holds"}


def test_a_bit_that_sticks_is_found_though_it_fails_later_programs_too(discover):
    result = discover("skylake", 600, "stuck-fixed=1")
    assert (result.status, result.verdicts["program-control-readback"]) == (1, "violated")


def test_an_erratum_that_strikes_now_and_then_is_found_and_named(simulate):
    result = simulate("discover", "nehalem", "--programs=200")
    assert result.status == 1 and all(each["resembles"] == ["AAJ91"] for each in result.run["findings"])


@pytest.mark.parametrize(("deviated", "problems"), [(2, 0), (30, 1)])
def test_many_deviations_that_do_not_come_again_clear_no_chip(deviated, problems):
    boot = Boot("1", begin={"programs": "900", "seed": "1", "ran": "900", "deviated": str(deviated)})
    assert len(unaccounted_programs(boot)) == problems


@pytest.mark.parametrize(("faults", "violated"), [((), set()), (("short-rdpmc=1",), {"program-rdpmc"})])
def test_a_stick_runs_programs_with_no_host(discover, pmuvet, tmp_path, faults, violated):
    like = discover("zen4", 300, "noise=1", "firmware-counters=1").folder
    image = tmp_path / "stick.img"
    made = pmuvet("image", "--programs=150", "--like", like, "--listen=0", "--hold=0", output=image)
    assert made.status == 0
    booted = boot_image(image, "zen4", boot="bios", inject=["firmware-counters=1", *faults])
    (tmp_path / "serial.log").write_bytes(booted.serial)
    result = pmuvet("report", tmp_path / "serial.log", output=tmp_path / "out")
    assert result.status == bool(faults) and len(result.verdicts) > 12
    assert violated <= {check for check, verdict in result.verdicts.items() if verdict != "holds"}
    for check in violated:
        saved = tomllib.loads((result.folder / f"findings/{check}.toml").read_text())
        assert len(saved["script"].splitlines()) <= 4


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--programs=5"], "needs --like"),
        (["--seed=5"], "--seed is for --programs"),
        (["--programs=5", "--like", STORED / "prescott"], "this has neither"),
        (["--programs=5", "--format=linux"], "need the stick"),
    ],
)
def test_a_stick_that_cannot_work_is_refused(pmuvet, tmp_path, options, words):
    result = pmuvet("image", *options, output=tmp_path / "stick.img")
    assert result.status == 2 and words in result.stderr


def test_ctrl_c_keeps_what_was_found(monkeypatch, emulator):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Search, "shrink", interrupted)
    setup = set_up(RunOptions(sim="k10", boot="bios", inject=("short-rdpmc=1",)))
    _, plan = discovery.discover_programs(setup, 60, 1)
    assert 'stopped="the run was interrupted"' in plan and "check id=program-rdpmc " in plan


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--local", "--programs=5"], "need the stick"),
        (["--sim=zen4", "--seed=2"], "--seed is for --programs"),
        (["--sim=zen4", "--programs=5", "--soak=1s"], "--soak is not for --programs"),
    ],
)
def test_what_cannot_work_is_refused(pmuvet, tmp_path, options, words):
    result = pmuvet("discover", *options, output=tmp_path)
    assert result.status == 2 and words in result.stderr


@pytest.mark.parametrize(("needs", "is_known"), [("CMASK, CPUID", True), ("CMASK", False)])
def test_a_known_fault_is_named_only_for_programs_that_need_what_it_does(needs, is_known):
    kvm = Hypervisor("kvm", "6.12.43", [])
    (match,) = match_faults(kvm, "AuthenticAMD", "program-counter-mask-2", {needs: ["wrong"]})
    assert (match.fault is not None) == is_known
