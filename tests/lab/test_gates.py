"""Expected verdicts and skipped checks, in a lab and under pytest."""

import json

import pytest
from host.synthetic import EXACT
from reports.guests import WRONG, guest, rule

from pmuvet.base.errors import UsageError
from pmuvet.lab.labfile import load_lab


def capture(path, **checks):
    log = guest(host="kvm", host_version="6.1")
    for name, tries in checks.items():
        rule(log, name, a=tries)
    path.write_bytes(log.end().bytes())


@pytest.fixture
def lab(pmuvet, tmp_path):
    def run(text, *options):
        (tmp_path / "lab.toml").write_text(text)
        return pmuvet("lab", tmp_path / "lab.toml", *options, output=tmp_path / "out")

    return run


def test_one_file_serves_machines_with_different_checks(lab, tmp_path):
    capture(tmp_path / "a.log", one=WRONG)
    capture(tmp_path / "b.log", two=WRONG)
    (tmp_path / "x.toml").write_text('one = "violated"\ntwo = "violated"')
    machines = '[machines.a]\nlog = "a.log"\n[machines.b]\nlog = "b.log"\n'
    assert [run["status"] for run in lab(machines + 'expect = "x.toml"').runs] == [1, 0]
    done = lab(machines, "--expect", tmp_path / "x.toml")
    assert done.status == 0 and "Expected failures" in done.stdout
    assert json.loads((tmp_path / "out/a/report.json").read_text())["runs"][0]["status"] == 0
    assert lab(machines + '[defaults]\nexpect = "kvm"').status == 1
    (tmp_path / "x.toml").write_text('three = "violated"')
    for refused in lab(machines + 'expect = "x.toml"'), lab(machines, "--expect", tmp_path / "x.toml"):
        assert refused.status == 2 and "unknown check 'three'" in refused.stderr


def test_a_listed_change_is_shown_and_raises_no_alarm(lab, tmp_path):
    def night(**checks):
        capture(tmp_path / "a.log", **checks)
        return lab('[machines.a]\nlog = "a.log"\nexpect = "x.toml"', "--baseline", tmp_path / "out")

    (tmp_path / "x.toml").write_text('one = "violated"')
    assert night(one=EXACT, two=EXACT).status == 0
    broken, mended = night(one=WRONG, two=EXACT), night(one=EXACT, two=EXACT)
    assert broken.status == 0 and "holds -> violated (expected)" in broken.words
    assert mended.status == 0 and "a: one: unexpected pass" in mended.words
    assert night(one=EXACT, two=WRONG).status == 1


def test_a_labs_skips_add_up(emulator, lab):
    machine = '[machines.a]\nsim = "zen4"\nboot = "bios"\nonly = ["wra?", "rdpmc", "ring-*"]\nskip = "rd*"'
    assert lab(machine, "--skip=ring-*").verdicts == {"wrap": "holds"}
    refused = lab(machine, "--skip=ring-*,wrap")
    assert refused.status == 2 and "leaves no check" in refused.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('skip = "zz*"', "lab.toml:3: machines a: skip: no check matches"),
        ('require = "wra?"', "require: unknown check"),
        ('expect = "none.toml"', "expect: .*none.toml: No such file"),
        ("expect = 3", "3 is not a string"),
    ],
)
def test_a_bad_key_is_refused(tmp_path, line, message):
    (tmp_path / "lab.toml").write_text(f'[machines.a]\nsim = "zen4"\n{line}')
    with pytest.raises(UsageError, match=message):
        load_lab(tmp_path / "lab.toml")


def test_pytest_marks_an_expected_failure(run_pytest, tmp_path):
    capture(tmp_path / "a.log", rdpmc=WRONG, wrap=EXACT)
    (tmp_path / "x.toml").write_text('rdpmc = "violated"\nwrap = "violated"')
    options = ("--pmuvet-target=log:a.log", "--pmuvet-only=rdpm?,wrap,ring-filter", "--pmuvet-skip=ring-*")
    assert "2 failed, 1 passed in" in run_pytest(tmp_path, *options).stdout
    done = run_pytest(tmp_path, *options, "--pmuvet-expect=x.toml")
    assert done.returncode == 0 and "2 passed, 1 xfailed in" in done.stdout
    assert "rdpmc  violated (KVM 6.1 on a simulated chip)" in done.stdout
    assert "wrap: unexpected pass" in done.stdout
    refused = run_pytest(tmp_path, *options, "--pmuvet-expect=a.log.toml")
    assert refused.returncode == pytest.ExitCode.USAGE_ERROR and "No such file" in refused.stderr


def test_pytest_boots_no_experiment_that_is_not_selected(emulator, run_pytest, tmp_path):
    (tmp_path / "mine.toml").write_text('events = "instructions"\nkernels = "loop"')
    (tmp_path / "x.toml").write_text('mine = "violated"')
    options = ("--pmuvet-target=sim:zen4", "--pmuvet-option=--boot=bios", "--pmuvet-experiment=mine.toml")
    done = run_pytest(tmp_path, *options, "--pmuvet-expect=x.toml", "--pmuvet-output=out", "-k", "wrap")
    (run,) = json.loads((tmp_path / "out/report.json").read_text())["runs"]
    assert done.returncode == 0 and [check["id"] for check in run["checks"]] == ["wrap"]
