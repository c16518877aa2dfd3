"""Every form of report says which runner measured, and what the Linux one cannot vouch for."""

import html
import json
import re
import subprocess
from importlib.resources import files

import jsonschema
import pytest
from host.synthetic import EXACT, Log

from pmuvet.plan.checks import shipped_checks

ALWAYS = ["Linux 6.1.0-41-amd64", "own workarounds", "ran in ring 3", "cannot be proved halted"]
SOMETIMES = ["interrupts could not be seen", "outside the allowed CPUs", "Linux chose it"]


def linux_log(hypervisor="", core="", counter=0, fields=""):
    log = Log()
    log.lines.clear()
    log.add("begin format=1 build=1 plan=2 id=3 runner=linux")
    log.add(
        f'machine vendor=GenuineIntel boot=linux linux="6.1.0-41-amd64" paranoid=2 hypervisor={hypervisor}'
    )
    log.add(f"core name=test smt=on driver=intel busy=f1 {core} -- label=Test")
    return log.check("exact-count").group("ring=3").count(*EXACT, counter=counter, fields=fields).end()


@pytest.fixture
def report(pmuvet, tmp_path):
    def judge(log):
        (tmp_path / "log").write_bytes(log.bytes())
        result = pmuvet("report", tmp_path / "log", "--verbose", output=tmp_path)
        texts = [(tmp_path / name).read_text() for name in ("summary.txt", "report.html", "junit.xml")]
        return result, [result.words, *(" ".join(html.unescape(text).split()) for text in texts)]

    return judge


def test_the_linux_runner_is_named_with_its_limits(report):
    fields = "pieces=4 given=0,1 redone=interrupt*3,page-fault"
    result, forms = report(linux_log("KVMKVMKVM", "interrupts=unseen barred=1", "any", fields))
    for text in forms:
        assert [words for words in (*ALWAYS, *SOMETIMES, "KVMKVMKVM") if words not in text] == []
        assert "firmware" not in text.lower()
    assert "3 because of interrupts, 1 because of page faults" in result.words
    (trial,) = result.trials(counter="any")
    assert {"pieces": "4", "given": "0,1"}.items() <= trial["evidence"].items()
    assert (result.run["runner"], len(result.run["caveats"])) == ("linux", 6)
    schema = json.loads((files("pmuvet") / "report/report.schema.json").read_text())
    jsonschema.validate({"format": 1, "runs": result.runs}, schema)


@pytest.mark.parametrize(
    ("hypervisor", "target"),
    [("", "--local"), ("KVMKVMKVM", "--local"), ("pmuvet-sim", "--sim test --smt on --boot linux")],
)
def test_limits_that_do_not_apply_are_left_out(report, hypervisor, target):
    result, forms = report(linux_log(hypervisor, "interrupts=seen"))
    for text in forms:
        assert [words for words in (*ALWAYS, *SOMETIMES) if words in text] == ALWAYS
    summary = (result.folder / "summary.txt").read_text().replace("\\\n    ", "")
    assert f"pmuvet run {target} --only exact-count -o again" in summary


def test_the_firmware_has_none_of_them(report):
    result, forms = report(Log().check("exact-count").group().count(*EXACT).end())
    assert (result.run["runner"], result.run["caveats"]) == ("firmware", [])
    assert [trial["repeatability"] for trial in result.trials()] == ["exact"]
    assert all("firmware" in text and "Linux" not in text for text in forms)


def test_the_shell_reads_a_long_repeat_command_as_it_was_meant(report):
    name = " ".join(["a long name"] * 8)
    result, _ = report(Log().check(f'"{name}"').group().count(*EXACT).end())
    command = (result.folder / "summary.txt").read_text().split("To repeat it:\n  pmuvet")[1]
    words = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {command}"], text=True).splitlines()
    assert words[-4:] == ["--experiment", f"{name}.toml", "-o", "again"]


def test_a_long_list_of_checks_fits_a_mail(report):
    ids, log = [check.id for check in shipped_checks()][:20], Log()
    for name in ids:
        log.check(name).group().count(*EXACT)
    command = (report(log.end())[0].folder / "summary.txt").read_text().partition("To repeat it:")[2]
    assert max(map(len, command.splitlines())) <= 72
    assert ",".join(re.findall(r"--only (\S+)", command)) == ",".join(ids)
