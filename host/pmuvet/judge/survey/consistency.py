"""The tests of an event that need no model of what it counts. Each needs counts that are steady."""

import functools
import operator
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from pmuvet.judge.surveyed import JudgedEvent, Test
from pmuvet.log.scans import Cell, Scanned

_SLACK, _LEAST_SLACK = 0.02, 20
"""For an event of unknown meaning, the steady counts of two windows may differ by this share or number."""
_UNIT_MASK_SHIFT = 8

_Cells = Mapping[str, Sequence[Cell]]


def own_tests(scanned: Scanned, is_declared: bool) -> Iterator[Test]:
    """`is_declared` says that it counts what the kernel's code alone decides."""
    cells = {scan["test"]: own for scan, own in scanned.scans if own}
    for test in _counters, _sibling, _rings:
        yield from test(cells, is_declared)


def _differ(one: int, other: int, is_exact: bool) -> bool:
    return abs(one - other) > (0 if is_exact else max(_SLACK * max(abs(one), abs(other)), _LEAST_SLACK))


def _steady(cells: _Cells, test: str) -> int | None:
    return cells[test][0].steady if test in cells else None


def _counters(cells: _Cells, is_declared: bool) -> Iterator[Test]:
    counts = {cell.counter: cell.steady for cell in cells.get("counters", ()) if cell.steady is not None}
    if len(counts) < 2 or not any(counts.values()):
        return
    if _differ(min(counts.values()), max(counts.values()), is_declared):
        readings = ", ".join(f"{count} on {counter}" for counter, count in counts.items())
        yield Test("counters", "fails", f"It depends on the counter: it reads {readings}.")
    else:
        yield Test("counters", "holds", f"It reads the same on {len(counts)} counters.")


def _sibling(cells: _Cells, is_declared: bool) -> Iterator[Test]:
    """A busy sibling really does change some events. That it counts, too, should change none."""
    names = ("alone", "busy", "paired", "mirrored")
    alone, looping, paired, mirrored = (cells.get(name, [Cell(())])[0] for name in names)
    busy = paired if len(paired.counts) > 1 else looping  # Only the stick can pair the two.
    if not _is_steady_enough(alone) or len(busy.counts) < 2:
        return
    is_exact = is_declared and alone.steady is not None

    def moves(cell: Cell) -> bool:
        pairs = product(cell.counts, alone.counts)
        return len(cell.counts) > 1 and all(_differ(one, other, is_exact) for one, other in pairs)

    if moves(busy):
        text = f"It reads {_span(alone)} alone, and {_span(busy)} beside a busy sibling."
        yield Test("sibling", "fails" if is_declared else "differs", text)
    elif _is_steady_enough(busy) and moves(mirrored):
        text = (
            f"It leaks between siblings: it reads {_span(busy)} beside a busy sibling, "
            f"and {_span(mirrored)} once that counts the same event."
        )
        yield Test("sibling", "fails", text)
    elif _is_steady_enough(busy) and any(alone.counts):
        yield Test("sibling", "holds", "A busy sibling does not change it.")


def _is_steady_enough(cell: Cell) -> bool:
    return len(cell.counts) > 1 and not _differ(min(cell.counts), max(cell.counts), is_exact=False)


def _span(cell: Cell) -> str:
    return str(cell.counts[0]) if cell.steady is not None else f"{min(cell.counts)}..{max(cell.counts)}"


def _rings(cells: _Cells, is_declared: bool) -> Iterator[Test]:
    tested = False
    for ring, first in (3, "alone"), (0, "ring0-user"):
        user, kernel, both = (
            _steady(cells, name) for name in (first, f"ring{ring}-kernel", f"ring{ring}-both")
        )
        if user is None or kernel is None or both is None:
            continue
        if _differ(user + kernel, both, is_declared):
            yield Test(
                "rings", "fails", f"In ring {ring}, user {user} and kernel {kernel} do not add up to {both}."
            )
            return
        tested |= bool(both)
    if tested:
        yield Test("rings", "holds", "User plus kernel equals both.")


def compare_unions(events: Sequence[tuple[Scanned, JudgedEvent]]) -> None:
    """Holds each unit mask against its single bits, if all of them are events of the same name and code."""
    families: dict[tuple[str, int], dict[int, list[JudgedEvent]]] = defaultdict(lambda: defaultdict(list))
    for scanned, event in events:
        if "mask" in scanned.fields and event.readings:
            mask, code = int(scanned.fields["mask"], 16), int(scanned.fields["event"], 16)
            families[event.name.partition(".")[0], code ^ mask << _UNIT_MASK_SHIFT][mask].append(event)
    for family in families.values():
        for mask, unions in family.items():
            bits = [bit for bit in family if bit.bit_count() == 1 and bit & mask]
            if len(bits) > 1 and functools.reduce(operator.or_, bits) == mask:
                for union in unions:
                    union.tests += _union(union, [family[bit][0] for bit in bits])


def _union(union: JudgedEvent, parts: Sequence[JudgedEvent]) -> Iterator[Test]:
    """Parts cannot overlap on a kernel that raises only one, nor if they count different quantities."""
    counts = [{reading.kernel: reading.cell.steady for reading in part.readings} for part in parts]
    quantities = [part.quantity for part in parts]
    are_apart = (
        all(quantities) and union.quantity is not None and set(union.quantity.split("+")) == set(quantities)
    )
    names, tested = " + ".join(part.name.partition(".")[2] for part in parts), 0
    for reading in union.readings:
        whole, own = (
            reading.cell.steady,
            [count for each in counts if (count := each.get(reading.kernel)) is not None],
        )
        if whole is None or len(own) < len(parts) or not (are_apart or sum(map(bool, own)) <= 1):
            continue
        if _differ(whole, sum(own), are_apart):
            yield Test("union", "fails", f"On {reading.kernel} it reads {whole}, and {names} {sum(own)}.")
            return
        tested += bool(whole)
    if tested:
        yield Test("union", "holds", f"It equals {names} on {tested} kernels where they cannot overlap.")
