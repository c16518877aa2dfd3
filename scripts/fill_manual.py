"""Remakes standing.json and the manual's tables from the product's data; `--check` only compares."""

import json
import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import typer
from make_hypervisors import VERSIONS
from make_standing import in_brief, standing_text, stored_runs
from stored import RESULTS

from pmuvet.base.option import Option
from pmuvet.cli import app
from pmuvet.judge.model import Verdict
from pmuvet.lab.own_keys import LAB_OPTIONS, REACHED_BY
from pmuvet.log.source import hypervisor_of
from pmuvet.plan.checks import CheckFile, shipped_checks
from pmuvet.report.terminal.catalogue_tables import CATALOGUES
from pmuvet.report.words.standing import DATA, standings
from pmuvet.targets.simulator import load_catalogue

DOCS = Path(__file__).parents[1] / "docs"
SCHEMA = DOCS.parent / "host/pmuvet/report/report.schema.json"
BLOCK = re.compile(r"(<!-- make docs: (.*?) -->\n).*?(?=<!-- end -->)", re.DOTALL)


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    cells = ([cell.replace("|", r"\|") for cell in row] for row in (headings, *rows))
    head, *body = (f"| {' | '.join(row)} |\n" for row in cells)
    return f"{head}{'|---' * len(headings)}|\n{''.join(body)}"


def standing(check: CheckFile) -> str:
    return in_brief(standings(json.loads(DATA.read_text())).get(check.id))


def entry(check: CheckFile) -> Iterator[str]:
    aliases = f" Also {', '.join(check.aliases)}." if check.aliases else ""
    yield f"{check.prediction}.{aliases} Source: {check.source}."
    if check.on_request:
        yield f"**It runs only with `--only {check.id}`.** {check.on_request}"
    if check.resembles:
        yield f"No experiment can tell it apart from {check.resembles}. {check.resemblance}"


def catalogue() -> str:
    text = ""
    for check in (check for check in shipped_checks() if check.kind == "erratum"):
        text += f"\n### {check.id}: {check.title}\n\n{textwrap.fill(' '.join(entry(check)), 120)}\n\n"
        text += f"- Processors: {', '.join(check.file.strings('cpus'))}. Standing: {standing(check)}\n"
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


def rules() -> str:
    rows = [
        (
            f"`{check.id}`",
            ", ".join(check.file.strings("cpus")) or "all",
            f"{check.title}. {check.prediction}",
            standing(check),
        )
        for check in shipped_checks()
        if check.kind == "rule"
    ]
    return table(("Rule", "Processors", "Promise", "Standing"), rows)


def hypervisors() -> str:
    """A column for each stored run, and a row for each check that fails in one."""
    columns = {}
    for name, version in VERSIONS.items():
        (run,) = stored_runs(RESULTS / "hypervisors" / name)
        heading = f"{hypervisor_of(run.boot)}{', mediated' * bool(version.options)}"
        rules = (each for each in run.checks if each.check.kind == "rule")
        columns[heading] = {each.check.id: each.decision.verdict for each in rules}
    cells = {Verdict.NOT_APPLICABLE: "-", Verdict.HOLDS: "holds"}
    rows, sound = [], []
    for name in sorted({name for column in columns.values() for name in column}):
        verdicts = [column.get(name, Verdict.NOT_APPLICABLE) for column in columns.values()]
        if not cells.keys() >= set(verdicts):
            rows.append((f"`{name}`", *(cells.get(verdict, f"**{verdict}**") for verdict in verdicts)))
        elif Verdict.HOLDS in verdicts:
            sound.append(f"`{name}`")
    rest = textwrap.fill(f"These hold wherever they apply: {', '.join(sound)}.", 120, break_on_hyphens=False)
    return f"{table(('Rule', *columns), rows)}\n{rest}\n"


def simulated_processors() -> str:
    return table(("`--sim`", "Is"), [(f"`{cpu.name}`", cpu.description) for cpu in load_catalogue().cpus])


def workarounds() -> str:
    rows = [
        (f"`{each['name']}`", ", ".join(each["processors"]), each["does"], each["test"])
        for each in CATALOGUES["workarounds"][0]()
    ]
    return table(("In Linux", "On", "What it does", "Its checks, or why it has none"), rows)


def faults() -> str:
    rows = [
        (f"`{each.name}`", f"{each.min:,}" + f" to {each.max:,}" * (each.max > each.min), each.description)
        for each in load_catalogue().faults
    ]
    return table(("Fault", "N", "The simulated chip"), rows)


def _commands() -> dict[str, Any]:
    group: Any = typer.main.get_command(app)
    return {name: group.get_command(None, name) for name in group.list_commands(None)}


def commands() -> str:
    rows = []
    for name, command in _commands().items():
        arguments = [
            each.metavar or each.name.upper() for each in command.params if each.param_type_name == "argument"
        ]
        rows.append((f"`{' '.join(['pmuvet', name, *arguments])}`", command.help.splitlines()[0]))
    return table(("Command", "Does"), rows)


def options() -> str:
    users: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name, command in _commands().items():
        for each in command.params:
            if each.param_type_name == "option":
                flags = "/".join([max(each.opts, key=len), *each.secondary_opts])
                usage = f"{flags} {each.metavar or ''}".rstrip()
                users[usage, each.help].append(name)
    rows = [(f"`{usage}`", ", ".join(names), text) for (usage, text), names in sorted(users.items())]
    return table(("Option", "Of", "Meaning"), rows)


def _lab_value(option: Option) -> str:
    kinds = {bool: "`true` or `false`", int: "Whole number", float: "Number", Path: "Path", str: "String"}
    one = " or ".join(f'`"{each}"`' for each in option.choices) or kinds[option.kind]
    return f"{one}, or a list" if option.is_list else one


def _lab_machines(option: Option) -> str:
    def keys(terms: Sequence[str]) -> str:
        return " or ".join(
            '`{} = "{}"`'.format(*term.split()) if " " in term else f"`{term}`" for term in terms
        )

    if option.is_target:
        return "The target"
    borrowed = [engine for engine, like in REACHED_BY.items() if like in option.targets]
    text = keys(option.needs or [*option.targets, *borrowed]) or (
        "Any target" if option.for_logs else "Any target but `log`"
    )
    if option.not_with[0]:
        text += f"; not with {keys(option.not_with[0])}"
    return f"{text}; as a default, only {keys(option.default_for)}" if option.default_for else text


def lab_keys() -> str:
    rows: dict[tuple[str, str], list[str]] = defaultdict(list)
    for option in sorted(LAB_OPTIONS.values(), key=lambda option: not option.is_target):
        rows[_lab_value(option), _lab_machines(option)].append(f"`{option.key}`")
    return table(("Keys", "Value", "For"), [(", ".join(keys), *row) for row, keys in rows.items()])


def keys() -> str:
    tables = []
    for name, part in json.loads(SCHEMA.read_text())["$defs"].items():
        described = {key: each.get("description") for key, each in part.get("properties", {}).items()}
        if rows := [(f"`{key}`", text) for key, text in described.items() if text]:
            rest = ", ".join(f"`{key}`" for key, text in described.items() if not text)
            tables.append(table((f"Key of a {name}", "Meaning"), [*rows, *[("Also", rest)] * bool(rest)]))
    return "\n".join(tables)


FILLS = {
    "errata": catalogue,
    "lab keys": lab_keys,
    "simulated errata": simulated_errata,
    "simulated processors": simulated_processors,
    **{fill.__name__: fill for fill in (rules, hypervisors, workarounds, faults, commands, options, keys)},
}


def main() -> None:
    if "--check" not in sys.argv:
        DATA.write_text(standing_text())
    elif DATA.read_text() != standing_text():
        sys.exit(f"{DATA.name} is out of date; run `make docs`")
    for path in DOCS.glob("*.md"):
        old = path.read_text()
        new = BLOCK.sub(lambda block: block[1] + FILLS[block[2]](), old)
        if "--check" not in sys.argv:
            path.write_text(new)
        elif new != old:
            sys.exit(f"docs/{path.name} is out of date; run `make docs`")


if __name__ == "__main__":
    main()
