"""Whether Linux's workarounds are still needed, and sweeps of MSR steps."""

import re
from pathlib import Path

import pytest
from host.synthetic import Log, erratum

from pmuvet.base.errors import UsageError
from pmuvet.judge.needed import needs
from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.plan.checks import load_check, shipped_headings
from pmuvet.processors.catalogue import select
from pmuvet.processors.workarounds import linux_workarounds

PAGE = Path(__file__).parents[2] / "docs/drivers.md"


def answers(result):
    return {each["name"]: each["answer"] for each in result.run["workarounds"]}


def test_each_workaround_has_a_test_or_a_reason():
    errata = {each.id for each in shipped_headings() if each.kind == "erratum"}
    for each in linux_workarounds():
        assert sum(map(bool, (each.checks, each.late, each.untested))) == 1, each.name
        assert set(each.checks) <= errata and all(map(select, each.cpus))


@pytest.mark.parametrize(
    ("cpu", "options", "name", "answer"),
    [
        ("nehalem", ["--only=irq-loop"], "nhm_limit_period", "still needed"),
        ("nehalem", ["--only=irq-loop", "--without=all"], "nhm_limit_period", "no evidence"),
        ("nehalem", ["--only=irq-loop", "--inject=period-align=64"], "nhm_limit_period", "undecided"),
        ("haswell", ["--only=irq-loop", "--without=all"], "hsw_limit_period", "undecided"),
        ("skylake", ["--only=early-unmask"], "late_ack", "no evidence"),
        ("zen4", ["--only=overflow-period"], "amd_pmu_wait_on_overflow", "no evidence"),
        (
            "zen4",
            ["--only=overflow-period", "--inject=skid=20000"],
            "amd_pmu_wait_on_overflow",
            "still needed",
        ),
    ],
)
def test_each_answer(boot, cpu, options, name, answer):
    assert answers(boot(cpu, *options)) == {name: answer}


@pytest.mark.parametrize(("control", "answer"), [("0*30", "not enough"), ("1*30", "undecided")])
def test_only_a_clean_control_shows_that_it_is_not_enough(control, answer):
    log = erratum(Log(name="nehalem"), control=control, workaround="1*30", name="irq-loop")
    assert [each.answer for each in needs(judge(*read_log(log.end().bytes()), "log"))] == [answer]


def test_there_is_no_answer_where_linux_has_the_counters(boot):
    assert answers(boot("zen4", "--only=overflow-period", "--boot=linux")) == {}


def test_the_manuals_sweep_shows_the_one_bit_that_mends_it(emulator, pmuvet, tmp_path):
    (tmp_path / "a.toml").write_text(re.search(r"```toml\n([^`]*)", PAGE.read_text())[1])
    options = "--sim=zen4", "--boot=bios", "--no-narrow", f"--experiment={tmp_path}/a.toml"
    result = pmuvet("run", *options, output=tmp_path / "out")
    clean = [
        each["group"] for each in result.run["trials"] if each["role"] == "rule" and not each["deviation"]
    ]
    assert (result.status, clean) == (1, ["set:0xc0011020:0x40000000000000"])


@pytest.mark.parametrize("steps", ['[[], "set:1:1"]', str([[]] * 65), '[["frob"]]'])
def test_a_bad_sweep_is_refused(tmp_path, steps):
    (tmp_path / "a.toml").write_text(f'events = "branches"\nkernels = "loop"\nsteps = {steps}')
    with pytest.raises(UsageError, match="steps"):
        load_check(tmp_path / "a.toml")
