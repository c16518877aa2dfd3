"""A kind of measurement is known through one interface, or not at all."""

import csv
import re
from pathlib import Path

import pytest
from host.synthetic import EXACT, Log, erratum, findings, verdicts
from rich.console import Console

import pmuvet
from pmuvet.base.errors import UsageError
from pmuvet.judge.pipeline import judge
from pmuvet.log.outcomes import SHAPES
from pmuvet.log.reader import read_log
from pmuvet.measures import MEASURES
from pmuvet.measures.measure import Measure
from pmuvet.measures.tries import Try, direction
from pmuvet.plan.checks import load_check
from pmuvet.plan.compiler import compile_plan
from pmuvet.processors.catalogue import load_processors
from pmuvet.report.diff.changes import changes_between
from pmuvet.report.diff.snapshot import read_report
from pmuvet.report.folder.files import write_reports
from pmuvet.report.terminal.details import print_run


class Register(Measure):
    """An outcome is a register's value, which no shipped kind would take."""

    name = "register"

    def judge(self, group, trial, gated):
        return [
            Try(times, (value,), due, value, value - due, direction(value - due))
            for ((value,), due, _), times in trial.outcomes.items()
        ]


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setitem(MEASURES, Register.name, Register())
    monkeypatch.setitem(SHAPES, Register.name, tuple)


def register_log(value):
    return Log().check("r").group("measure=register").trial(f"{value}*20", "exp=255")


def report(log, folder):
    (boot,) = read_log(log.end().bytes())
    run = judge(boot, "log")
    folder.mkdir()
    write_reports([run], folder)
    console = Console(record=True, width=120)
    print_run(console, run)
    return " ".join(console.export_text().split())


@pytest.mark.parametrize(("value", "verdict", "deviating"), [("255", "holds", 0), ("254", "violated", 20)])
def test_a_new_kind_gets_through_the_reader_the_judge_and_the_reports(
    registered, tmp_path, value, verdict, deviating
):
    terminal = report(register_log(value), tmp_path / "out")
    assert f"r {verdict}" in terminal
    assert f"instructions register 0 20 {deviating} 255 {value}" in terminal
    assert "interrupts" not in terminal
    (row,) = csv.DictReader((tmp_path / "out/trials.csv").read_text().splitlines())
    assert (row["measure"], row["observed"], row["repeatability"]) == ("register", value, "")
    assert "measure register" in (tmp_path / "out/report.html").read_text()


def test_a_new_kind_is_compared_by_its_verdicts_and_rates(registered, tmp_path):
    for value in "255", "254":
        report(register_log(value), tmp_path / value)
    (old,), (new,) = (read_report(tmp_path / value) for value in ("255", "254"))
    assert [change.kind for change in changes_between(old, new)] == ["verdict", "finding", "rate"]


def experiment(tmp_path, more=""):
    path = tmp_path / "mine.toml"
    path.write_text(f'measure = "register"\nevents = "instructions"\nkernels = "loop"\n{more}')
    return load_check(path)


def test_a_new_kind_can_be_planned(registered, tmp_path):
    assert " measure=register" in compile_plan([experiment(tmp_path)], load_processors())
    with pytest.raises(UsageError, match='no period; set measure to "overflow", "sample" or "pebs"'):
        experiment(tmp_path, "periods = 100")


def test_an_unknown_kind_cannot_be_planned(tmp_path):
    with pytest.raises(UsageError, match="register"):
        experiment(tmp_path)


@pytest.mark.parametrize("tries", ["0", "1", "ff"])
def test_an_unknown_kind_makes_only_its_own_check_inconclusive(tries):
    run = register_log(tries).check("exact").group().count(*EXACT).judged()
    assert (verdicts(run), findings(run), run["complete"]) == (
        {"r": "inconclusive", "exact": "holds"},
        [],
        True,
    )
    assert "lacks the measure register" in run["checks"][0]["reason"]


def test_an_unknown_control_leaves_no_trigger_unexplained():
    run = erratum(Log()).group("measure=register", "control").trial("0*30").judged()
    assert (verdicts(run), findings(run)) == ({"E1": "inconclusive"}, [])


def test_an_unknown_kind_that_was_skipped_is_no_obstacle():
    run = erratum(Log()).group("measure=register skip=smt", "control", trials=0).judged()
    assert verdicts(run) == {"E1": "reproduced"}


def test_no_other_file_compares_the_name_of_a_kind():
    package = Path(pmuvet.__file__).parent
    comparison = re.compile(r"""\bmeasure["'\]]* (==|!=|(not )?in) ["'(\[{]""")
    assert [path.name for path in package.rglob("*.py") if comparison.search(path.read_text())] == []
