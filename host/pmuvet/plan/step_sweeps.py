"""Lets a `[[trials]]` table give several lists of MSR steps."""

from dataclasses import replace

from pmuvet.base.toml_table import Table

_MOST_LISTS = 64


def split_steps(table: Table) -> list[Table]:
    """One table for each list, which is named after it."""
    lists = table.items("steps")
    if not any(isinstance(each, list) for each in lists):
        return [table]
    if not all(isinstance(each, list) for each in lists) or len(lists) > _MOST_LISTS:
        raise table.error("steps", f"give one list of steps, or a list of up to {_MOST_LISTS} such lists")
    name = table.get("name", str, "")

    def named(steps: list[object]) -> str:
        return ", ".join(filter(None, [name, " ".join(map(str, steps)) or "no steps"]))

    return [replace(table, values={**table.values, "steps": each, "name": named(each)}) for each in lists]
