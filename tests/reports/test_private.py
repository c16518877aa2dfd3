"""What gets sent on holds no path outside its folder, no user or host name, and no output of a command."""

import json
import socket
import zipfile
from pathlib import Path

import pytest
from host.synthetic import EXACT, Log, erratum, rule_and_erratum

from pmuvet.log.private import public_arguments, public_release
from pmuvet.report.folder.files import WRITERS, write_reports
from pmuvet.run.judging import judge_logs
from pmuvet.targets.options import RunOptions

SECRET = "hunter2"
EXAMPLES = Path(__file__).parents[2] / "examples"


def leaks(folder, *secrets):
    """The forms in the folder or below it, and the members of its zip files, that hold a secret."""
    forms = (path for path in folder.rglob("*") if path.name in WRITERS or path.parent.name == "findings")
    files = {str(path): path.read_bytes() for path in forms}
    for path in folder.rglob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            files |= {f"{path}/{name}": name.encode() + archive.read(name) for name in archive.namelist()}
    assert len(files) >= len(WRITERS)
    return [name for name, data in files.items() if any(each.encode() in data for each in (SECRET, *secrets))]


def telling_log():
    log = Log()
    log.lines.clear()
    log.add(f'begin format=1 host=kvm host_args="a=1 hostname={SECRET} /home/{SECRET}" runner=linux')
    log.add(f'machine vendor=GenuineIntel linux="6.12.0-{SECRET}+"').add("core name=test smt=on driver=intel")
    erratum(log.check("exact").group().count(*EXACT)).end()
    log.lines[-3] = log.lines[-3].replace("tries", f"Password: {SECRET} tries")
    return f"Serial number {SECRET}\n".encode() + log.bytes()


def test_a_secret_planted_in_every_way_reaches_only_the_terminal(pmuvet, tmp_path):
    home = tmp_path / SECRET
    (home / "PMUVET").mkdir(parents=True)
    (home / "PMUVET/LOG0001.TXT").write_bytes(telling_log())
    (home / "good.log").write_bytes(rule_and_erratum().bytes())
    (home / "mine.toml").write_text((EXAMPLES / "not-taken.toml").read_text())
    (home / "expect.toml").write_text('exact = "holds"\n')
    fail = f"echo out {SECRET}; echo password {SECRET} >&2; exit 1"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        machines = {
            "exec": {"exec": fail},
            "power": {"exec": "cat", "power-on": fail, "power-off": fail},
            "port": {"serial": f"socket://{address}"},
            "device": {"serial": f"{home}/tty"},
            "mine": {"exec": "cat good.log", "any-plan": True, "experiment": "mine.toml"},
            "stick": {"log": "PMUVET/LOG0001.TXT"},
        }
        (home / "lab.toml").write_text(
            "".join(
                f"[machines.{name}]\n"
                + ('only = "exact-count"\n' if name in ("exec", "power", "port", "device") else "")
                + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
                for name, keys in machines.items()
            )
        )
        lab = pmuvet("lab", home / "lab.toml", "--jobs=2", output=home / "out/lab")
    assert {run["name"]: run["complete"] for run in lab.runs} == {name: name == "mine" for name in machines}
    for detail in "--exec command said: password", "--power-on command said", address, f"{home}/tty":
        assert detail in lab.words
    stick = pmuvet("report", home / "PMUVET", "--expect", home / "expect.toml", output=home / "out/stick")
    assert stick.run["log"] == "LOG0001.TXT"
    assert stick.run["hypervisor"]["arguments"] == ["a=1", "hostname=X", "X"]
    assert pmuvet("bundle", lab.folder, output=home / "out/lab.zip").status == 0

    # These options need QEMU, and reach a report only through the command that repeats the run.
    (run,) = judge_logs([home / "good.log"])
    run.choice = ["--experiment", f"{home}/mine.toml", "--event-table", str(home)]
    run.target = RunOptions(
        sim="zen4",
        hypervisor="kvm",
        linux=home,
        xen=home,
        linux_arg=[f"root={home}"],
        qemu_arg=[f"-L {home}"],
    ).repeated("chip", "runner")
    (home / "out/sim").mkdir()
    write_reports([run], home / "out/sim")
    assert "--experiment mine.toml" in (home / "out/sim/summary.txt").read_text()

    assert leaks(home / "out", address, str(tmp_path)) == []


def test_logs_of_one_name_stay_apart(tmp_path):
    logs = [tmp_path / folder / "serial.log" for folder in (SECRET, "bob", "out/here")]
    for log in logs:
        log.parent.mkdir(parents=True)
        log.write_bytes(rule_and_erratum().bytes())
    write_reports(judge_logs(logs), tmp_path / "out")
    runs = json.loads((tmp_path / "out/report.json").read_text())["runs"]
    assert [run["log"] for run in runs] == ["serial.log (1)", "serial.log (2)", "here/serial.log"]


@pytest.mark.parametrize(
    "release",
    [
        "6.12.43+deb13-amd64",
        "6.8.0-45-generic",
        "5.14.0-427.13.1.el9_4.x86_64",
        "6.11.4-301.fc41.x86_64",
        "6.13.0-rc2-00123-g1a2b3c4d5e6f-dirty",
    ],
)
def test_a_usual_release_is_kept(release):
    assert public_release(release) == release


def test_only_what_may_be_a_name_is_withheld():
    assert public_release("6.12.0-rc1-alice-db01+") == "6.12.0-rc1-X-X+"
    kept = "quiet kvm_amd.enable_mediated_pmu=Y mitigations=auto,nosmt mem=4G"
    assert public_arguments(f"{kept} ip=10.0.0.7 nfsroot=lab:/a") == f"{kept} ip=X nfsroot=X"
