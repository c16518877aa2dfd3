import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

CHECK = "netburst-active-thread"


def test_only_the_selected_check_is_booted(prescott):
    folder, done = prescott
    assert done.returncode == 0, done.stdout
    assert "2 passed" in done.stdout
    assert f"{CHECK}  holds (simulated)" in done.stdout
    (run,) = json.loads((folder / "out/report.json").read_text())["runs"]
    assert [check["id"] for check in run["checks"]] == [CHECK]
    case = ElementTree.parse(folder / "junit.xml").find(f".//testcase[@name='test_check[{CHECK}]']")
    properties = {item.get("name"): item.get("value") for item in case.iter("property")}
    assert (properties["verdict"], properties["source"]) == ("holds", "simulated")


def test_without_a_target_the_tests_skip(run_pytest, tmp_path):
    (tmp_path / "mine.toml").write_text(
        'events = "INST_RETIRED:ANY_P"\n[kernel.k]\ncounts.instructions = 1\nbody = "nop"\n'
    )
    done = run_pytest(tmp_path, "-v", "--pmuvet-experiment=mine.toml")
    assert done.returncode == 0, done.stderr
    assert "test_check[mine] SKIPPED" in done.stdout
    assert "--pmuvet-target sim:broadwell" in done.stdout


def test_a_cut_log_fails(run_pytest, capture):
    capture.write_bytes(b"".join(capture.read_bytes().splitlines(keepends=True)[:-6]))
    done = run_pytest(capture.parent, "--pmuvet-target=log:good.log", "-k", f"{CHECK} or explained")
    assert "2 failed" in done.stdout
    assert "inconclusive (simulated)" in done.stdout


def test_users_tests_get_the_run_of_a_labs_machine(run_pytest, capture):
    (capture.parent / "lab.toml").write_text('[machines.old]\nlog = "good.log"\n')
    (capture.parent / "test_own.py").write_text(
        f"def test_own(pmuvet_run):\n    assert pmuvet_run.verdicts == {{'{CHECK}': 'holds'}}\n"
        "    assert pmuvet_run.trials(sibling='halt')[0]['deviation'] == 0\n"
    )
    done = run_pytest(capture.parent, "--pmuvet-target=lab:lab.toml:old", tests=["test_own.py"])
    assert "1 passed" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--pmuvet-target=broadwell"], "bad target"),
        (["--pmuvet-target=log:none"], "there is no file none"),
        (["--pmuvet-target=exec:false", "-n2"], "leave out -n"),
    ],
)
def test_bad_options_are_refused(run_pytest, tmp_path, arguments, message):
    done = run_pytest(tmp_path, *arguments)
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert message in done.stderr


def test_labgrid_gives_the_console_and_the_power(run_pytest, capture):
    pytest.importorskip("labgrid")
    folder = capture.parent
    (folder / "env.yaml").write_text(
        "targets:\n  main:\n    drivers:\n"
        "      ExternalConsoleDriver: {cmd: tail -c +1 -f good.log}\n"
        "      ExternalPowerDriver: {cmd_on: 'true', cmd_cycle: touch cycled, cmd_off: touch stopped}\n"
    )
    done = run_pytest(folder, "--lg-env=env.yaml", "-k", CHECK)
    assert "1 passed" in done.stdout, done.stdout
    assert (folder / "cycled").exists()
    assert (folder / "stopped").exists()


def test_the_plugin_imports_only_the_options():
    code = "import sys, pytest; old = {*sys.modules}; import pmuvet.lab.plugin; print(*{*sys.modules} - old)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name for name in loaded if name.count(".") > 1 or not name.startswith("pmuvet")} == {
        *("pmuvet.lab.plugin", "pmuvet.lab.pytest_options", "pmuvet.targets.options"),
        *("pmuvet.base.option", "pmuvet.base.errors", "pmuvet.log.private"),
    }
