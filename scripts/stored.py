"""Runs pmuvet, and keeps the run's log and summary in results/."""

import gzip
import shutil
import subprocess
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "results"


def run_and_keep(
    arguments: Sequence[str], output: Path, kept: Path, statuses: Collection[int] = (0,), verb: str = "run"
) -> None:
    """Paths among the arguments are relative to the output's parent, so that the summary names no other."""
    command = [sys.executable, "-m", "pmuvet", verb, *arguments, "-o", str(output)]
    done = subprocess.run(command, cwd=output.parent, check=False, stdout=subprocess.PIPE, text=True)
    if done.returncode not in statuses:
        sys.exit(f"{done.stdout}{kept.name}: pmuvet ended with status {done.returncode}")
    kept.mkdir(parents=True, exist_ok=True)
    (kept / "serial.log.gz").write_bytes(gzip.compress((output / "serial.log").read_bytes(), mtime=0))
    shutil.copy(output / "summary.txt", kept)
    print(kept.relative_to(ROOT), flush=True)
