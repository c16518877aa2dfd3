"""`discover --programs` on the simulator."""

import re
import tomllib

import pytest

from pmuvet.judge.hypervisors.faults import match_faults
from pmuvet.log.source import Hypervisor
from pmuvet.programs.search import Search
from pmuvet.run import discovery
from pmuvet.run.collecting import set_up
from pmuvet.targets.options import RunOptions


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
