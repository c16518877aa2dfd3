import json
import signal
import subprocess
import sys
import time

ONLY = '[defaults]\nonly = "netburst-active-thread"\n'


def write_lab(folder, text):
    (folder / "lab.toml").write_text(text)
    return folder / "lab.toml"


def test_a_faulty_machine_needs_attention(pmuvet, capture, tmp_path):
    text = '[machines.good]\nlog = "good.log"\n[machines.bad]\nsim = "prescott"\ninject = "stuck-mode=3"\n'
    text += 'boot = "bios"\nnarrow = false\n'
    result = pmuvet("lab", write_lab(tmp_path, ONLY + text), output=tmp_path / "out")
    assert result.status == 1
    assert [(run["name"], run["status"]) for run in result.runs] == [("good", 0), ("bad", 1)]
    assert "bad: netburst-active-thread violated" in result.words
    assert (tmp_path / "out/bad/serial.log").exists()


def test_a_dead_machine_does_not_stop_the_rest(pmuvet, capture, tmp_path):
    text = '[machines.dead]\nexec = "false"\n[machines.alive]\nexec = "cat good.log"\n'
    result = pmuvet("lab", write_lab(tmp_path, ONLY + text), "--jobs=1", output=tmp_path / "out")
    assert result.status == 3
    assert [(run["name"], run["status"]) for run in result.runs] == [("dead", 3), ("alive", 0)]
    assert "exited with status 1" in result.words


def test_every_mistake_has_its_line(pmuvet, tmp_path):
    text = '[machines."../up"]\nsim = "z80"\nbaud = 9600\nonyl = "x"\n[machines.b]\nlog = "no"\n[machines.c]'
    result = pmuvet("lab", write_lab(tmp_path, text), output=tmp_path / "out")
    assert result.status == 2
    assert sorted(int(line.split(":")[2]) for line in result.stderr.splitlines()) == [1, 2, 3, 4, 6, 7]
    assert not (tmp_path / "out").exists()


def test_what_the_linux_runner_would_ignore_is_a_mistake(pmuvet, tmp_path):
    machines = [
        '[machines.a]\nlocal = true\nend = "wait"',
        "[machines.b]\nlocal = true",
        '[machines.c]\nsim = "zen2"\nboot = "linux"\nmicrocode = "lab.toml"',
        '[machines.d]\nsim = "zen2"\nlinux = "lab.toml"',
    ]
    result = pmuvet("lab", write_lab(tmp_path, "\n".join(machines)), output=tmp_path / "out")
    assert result.status == 2
    assert [line.rpartition(": ")[2] for line in result.stderr.splitlines()] == [
        "--end is not for --local, which runs Linux and not the stick",
        "a is also this machine",
        "--microcode is not for --boot linux, which runs Linux and not the stick",
        "--linux is for --boot linux or --hypervisor kvm",
    ]


def test_ctrl_c_leaves_the_reports(tmp_path):
    text = '[machines.slow]\nexec = "sh slow.sh"\n[machines.later]\nexec = "false"\n'
    (tmp_path / "slow.sh").write_text("sleep 1; touch started; exec sleep 60\n")
    out = tmp_path / "out"
    command = [sys.executable, "-m", "pmuvet", "lab", write_lab(tmp_path, ONLY + text), "--jobs=1", "-o", out]
    # A shell's background jobs inherit an ignored SIGINT.
    with subprocess.Popen(["env", "--default-signal=INT", *command]) as process:
        while process.poll() is None and not (tmp_path / "started").exists():
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 3
    assert "interrupted" in (out / "slow/output.txt").read_text()
    assert (out / "slow/report.json").exists()
    assert [run["name"] for run in json.loads((out / "report.json").read_text())["runs"]] == ["slow", "later"]


def test_a_large_lab_does_not_start_all_at_once(pmuvet, tmp_path, monkeypatch):
    monkeypatch.setattr("pmuvet.cli.lab.run_children", lambda children, jobs, announce: sys.exit(jobs))
    text = "".join(f'[machines.m{number}]\nexec = "true"\n' for number in range(40))
    assert pmuvet("lab", write_lab(tmp_path, text), output=tmp_path / "out").status == 32
