"""Boots every simulated processor, and keeps its log and summary in results/simulated."""

import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright
from stored import RESULTS, ROOT, run_and_keep

from pmuvet.base.tools import find_program
from pmuvet.targets.simulator import NO_PMU, load_catalogue

PICTURED = "broadwell"


def photograph(report: Path, picture: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_program("chromium", "chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 560})
        page.goto(report.as_uri())
        page.screenshot(path=picture)


def main() -> None:
    for cpu in (cpu.name for cpu in load_catalogue().cpus if cpu.name != NO_PMU):
        with tempfile.TemporaryDirectory() as scratch:
            run_and_keep(["--sim", cpu], Path(scratch), RESULTS / "simulated" / cpu)
            if cpu == PICTURED:
                photograph(Path(scratch, "report.html"), ROOT / "docs/report.png")


if __name__ == "__main__":
    main()
