"""Boots every simulated processor, and keeps its log and summary in results/simulated."""

import gzip
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from pmuvet.targets.simulator import NO_PMU, load_catalogue
from pmuvet.tools import find_program

ROOT = Path(__file__).parents[1]
PICTURED = "broadwell"


def photograph(report: Path, picture: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_program("chromium", "chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 560})
        page.goto(report.as_uri())
        page.screenshot(path=picture)


def main() -> None:
    for cpu in (cpu.name for cpu in load_catalogue().cpus if cpu.name != NO_PMU):
        kept = ROOT / "results/simulated" / cpu
        kept.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            command = [sys.executable, "-m", "pmuvet", "run", "--sim", cpu, "-o", scratch]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            (kept / "serial.log.gz").write_bytes(
                gzip.compress(Path(scratch, "serial.log").read_bytes(), mtime=0)
            )
            shutil.copy(Path(scratch, "summary.txt"), kept)
            if cpu == PICTURED:
                photograph(Path(scratch, "report.html"), ROOT / "docs/report.png")
        print(kept.relative_to(ROOT))


if __name__ == "__main__":
    main()
