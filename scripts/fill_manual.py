"""Fills the manual's tables from the model files and the simulator; `--check` only compares."""

import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from pmuvet.plan.checks import Check, shipped_checks
from pmuvet.targets.simulator import load_catalogue

DOCS = Path(__file__).parents[1] / "docs"


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(row)} |\n" for row in (headings, *rows))
    return f"{head}{'|---' * len(headings)}|\n{''.join(body)}"


def entry(check: Check) -> Iterator[str]:
    aliases = f" Also {', '.join(check.aliases)}." if check.aliases else ""
    yield f"{check.prediction}.{aliases} Source: {check.source}."
    if check.on_request:
        yield f"**It runs only with `--only {check.id}`.** {check.on_request}"
    if check.resembles:
        yield f"No experiment tells it from {check.resembles}. {check.resemblance}"


def catalogue() -> str:
    text = ""
    for check in (check for check in shipped_checks() if check.kind == "erratum"):
        text += f"\n### {check.id}: {check.title}\n\n{textwrap.fill(' '.join(entry(check)), 120)}\n\n"
        text += f"- Processors: {', '.join(check.file.strings('cpus'))}\n"
        for role in "trigger", "control", "workaround":
            names = [each.table.get("name", str) for each in check.trials if each.role == role]
            text += f"- {role.capitalize()}: {'; '.join(names) or 'none is published'}\n"
    return text + "\n"


def simulated_errata() -> str:
    cpus = load_catalogue().cpus
    errata = {erratum.id: erratum for cpu in cpus for erratum in cpu.errata}
    rows = [
        (name, ", ".join(cpu.name for cpu in cpus if erratum in cpu.errata), erratum.assumption)
        for name, erratum in errata.items()
    ]
    return table(("Erratum", "On", "Assumed effect"), rows)


def main() -> None:
    for name, fill in ("errata.md", catalogue), ("simulator.md", simulated_errata):
        old = (DOCS / name).read_text()
        before, _, after = re.split(r"(?<=<!-- make docs -->\n)(.*)(?=<!-- end -->)", old, flags=re.DOTALL)
        if "--check" not in sys.argv:
            (DOCS / name).write_text(before + fill() + after)
        elif before + fill() + after != old:
            sys.exit(f"docs/{name} is out of date; run `make docs`")


if __name__ == "__main__":
    main()
