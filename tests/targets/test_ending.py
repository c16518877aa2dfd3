"""How the user's console command is ended."""

import signal
import subprocess
import sys

from command import COMMAND
from host.synthetic import rule_and_erratum

from pmuvet.targets import process

# Like ipmitool, it frees the BMC's one session only on SIGINT, and prints first.
SOL = """
mkdir session || { echo 'SOL payload already active on another session' >&2; exit 1; }
trap 'head -c 100000 /dev/zero; rmdir session; exit 255' INT
cat boot.log
while :; do sleep 0.05; done
"""


def test_two_runs_in_a_row_get_the_console(tmp_path):
    (tmp_path / "sol").write_text(SOL)
    (tmp_path / "boot.log").write_bytes(rule_and_erratum().bytes())
    run = f"{COMMAND} run --only exact-count --any-plan --exec 'sh sol' -o out"
    # A script's background job starts with SIGINT ignored.
    done = subprocess.run(["sh", "-c", f"{run} && {{ {run} & wait $!; }}"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert not (tmp_path / "session").exists()


def test_a_command_that_ignores_sigint_gets_sigterm(monkeypatch):
    monkeypatch.setattr(process, "_EXIT_SECONDS", 0.2)
    script = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); print(flush=True); signal.pause()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, start_new_session=True
    ) as child:
        child.stdout.readline()
        process.end_group(child, process.AS_A_USER)
    assert child.returncode == -signal.SIGTERM
