"""Terminal building blocks. Text from a log goes through `plain`, so it is never markup or an escape."""

import textwrap
from collections.abc import Iterable

from rich import box
from rich.table import Table
from rich.text import Text

from pmuvet.base.errors import printable

MAIL_WIDTH = 72


def plain(value: object, style: str = "") -> Text:
    return Text(printable(value), style=style)


def wrap(text: object, first: str = "", indent: int = 0, width: int = MAIL_WIDTH) -> str:
    """`first` starts the first line, in the room that `indent` leaves."""
    return textwrap.fill(
        printable(text),
        width,
        initial_indent=first.ljust(indent),
        subsequent_indent=" " * indent,
        break_on_hyphens=False,
    )


def new_table(*headings: str, numeric: int = 0) -> Table:
    """The last `numeric` columns are set to the right."""
    table = Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, header_style="dim"
    )
    for index, heading in enumerate(headings):
        table.add_column(
            plain(heading), justify="right" if index >= len(headings) - numeric else "left", overflow="fold"
        )
    return table


def add_row(table: Table, *cells: object, alarming: bool = False) -> None:
    table.add_row(
        *(cell if isinstance(cell, Text) else plain(cell) for cell in cells),
        style="red" if alarming else None,
    )


def span(values: Iterable[int | None], sign: str = "") -> str:
    known = [value for value in values if value is not None]
    if not known:
        return "-"
    low, high = min(known), max(known)
    return f"{low:{sign}}" if low == high else f"{low:{sign}}..{high:{sign}}"
