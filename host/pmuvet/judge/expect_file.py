"""Reads the file of `--expect`: lines of `check-id = "verdict"`."""

from collections.abc import Iterator
from pathlib import Path

from pmuvet.base.mistakes import MistakeList, misspelt
from pmuvet.base.toml_table import Table
from pmuvet.judge.model import Verdict
from pmuvet.plan.checks import Names, ids_by_name

SHIPPED = {name: Path(__file__).parent / f"hypervisors/{name}.toml" for name in ("kvm", "xen")}


def find_expect_file(name: str, folder: Path = Path()) -> Path:
    """`kvm` and `xen` name the shipped files, unless the folder has a file of that name."""
    path = folder / name
    return SHIPPED[name] if name in SHIPPED and not path.is_file() else path


def read_expected(path: Path, known: Names) -> dict[str, Verdict]:
    """By each check's ID, though the file may give an alias."""
    ids, mistakes = ids_by_name(known), MistakeList()
    expected: dict[str, Verdict] = {}
    for name, table, key in _entries(Table.read(path)):
        with mistakes.catching():
            if not (check := ids.get(name.casefold())):
                raise table.error(key, misspelt("check", name, known))
            if (text := table.get(key, str)) not in list(Verdict):
                raise table.error(key, misspelt("verdict", text, [each.value for each in Verdict]))
            if expected.setdefault(check, Verdict(text)) != text:
                raise table.error(key, f"{check} is already listed as {expected[check]}")
    mistakes.raise_any()
    return expected


def _entries(table: Table, prefix: str = "") -> Iterator[tuple[str, Table, str]]:
    """An ID may hold dots, which TOML takes for nested tables."""
    for key, value in table.values.items():
        if isinstance(value, dict) and value:
            yield from _entries(table.table(key), f"{prefix}{key}.")
        else:
            yield prefix + key, table, key
