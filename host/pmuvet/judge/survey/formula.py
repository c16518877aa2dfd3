"""The simplest sum of declared quantities that gives an event's count on every kernel."""

import functools
import math
import operator
import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, groupby
from typing import NamedTuple

from pmuvet.judge.survey_results import Reading
from pmuvet.log.scans import Item

_MOST_TERMS = 3
_LARGEST_DENOMINATOR = 8
_SPARE_KERNELS = 4
"""Beyond those that fix the factors, so that a fit is no accident."""

_Row = tuple[tuple[int, ...], Fraction]
_Kernels = tuple[int, ...]


class _Candidate(NamedTuple):
    terms: tuple[str, ...]
    normal: tuple[int, ...]
    """At right angles to the projection of each term, and so to that of any sum of them."""


def fit(readings: Sequence[Reading]) -> dict[str, Fraction] | None:
    """Takes steady readings.

    There are thousands of candidates, so the counts are first projected on a few random directions. There one
    product rules out nearly every candidate that does not fit, and never one that does.
    """
    counts = [Fraction(each.counts[0], each.item.turns) for each in readings]
    if any(count.denominator > _LARGEST_DENOMINATOR for count in counts):
        return None
    scale = math.lcm(*(count.denominator for count in counts))
    whole = [int(count * scale) for count in counts]
    items = tuple(each.item for each in readings)
    for kernels, candidates in _candidates(items):
        a, b, c, d = _project([whole[at] for at in kernels])
        for terms, (w, x, y, z) in candidates:
            if a * w + b * x + c * y + d * z:
                continue
            rows = [(tuple(_value(items[at], name) for name in terms), counts[at]) for at in kernels]
            # With three terms, only sums are tried: a term then cannot be present where the count is 0.
            if len(terms) == _MOST_TERMS and any(any(values) for values, count in rows if not count):
                continue
            if factors := _solve(rows, len(terms)):
                return dict(zip(terms, factors, strict=True))
    return None


def _value(item: Item, name: str) -> int:
    return 1 if name == "turns" else item.declared[name]


@functools.lru_cache(16)
def _candidates(items: tuple[Item, ...]) -> list[tuple[_Kernels, list[_Candidate]]]:
    """The simplest first, in runs that share their kernels: those that leave none of the terms open."""
    runs = groupby(_each_candidate(items), key=operator.itemgetter(0))
    return [(kernels, [candidate for _, candidate in run]) for kernels, run in runs]


def _each_candidate(items: Sequence[Item]) -> Iterator[tuple[_Kernels, _Candidate]]:
    rows = [{"turns": 1, **item.declared} for item in items]
    columns = {name: tuple(row.get(name) for row in rows) for row in rows for name in row}
    names = list({column: name for name, column in reversed(columns.items()) if any(column)}.values())[::-1]
    names.sort(key="turns".__eq__)
    known = {name: frozenset(at for at, row in enumerate(rows) if name in row) for name in names}

    @functools.cache
    def projected(name: str, kernels: _Kernels) -> tuple[int, ...]:
        return _project([rows[at][name] for at in kernels])

    for size in range(1, _MOST_TERMS + 1):
        of_size = []
        for terms in combinations(names, size):
            kernels = tuple(sorted(frozenset.intersection(*map(known.__getitem__, terms))))
            normal = _normal([projected(name, kernels)[: size + 1] for name in terms])
            if len(kernels) >= size + _SPARE_KERNELS and any(normal):
                of_size.append((kernels, _Candidate(terms, (*normal, *[0] * (_MOST_TERMS - size)))))
        yield from sorted(of_size, key=lambda each: -len(each[0]))


def _project(values: Sequence[int]) -> tuple[int, ...]:
    return tuple(sum(map(operator.mul, values, direction)) for direction in _directions(len(values)))


@functools.cache
def _directions(length: int) -> list[list[int]]:
    chance = random.Random(length)
    return [[chance.getrandbits(20) for _ in range(length)] for _ in range(_MOST_TERMS + 1)]


def _normal(vectors: Sequence[Sequence[int]]) -> list[int]:
    """Takes n vectors of n + 1 numbers. It is all zeros if they depend on each other."""
    minors = ([[*each[:at], *each[at + 1 :]] for each in vectors] for at in range(len(vectors) + 1))
    return [(-1) ** at * _determinant(minor) for at, minor in enumerate(minors)]


def _determinant(rows: Sequence[Sequence[int]]) -> int:
    return sum(map(operator.mul, rows[0], _normal(rows[1:]))) if len(rows) > 1 else rows[0][0]


def _solve(rows: Sequence[_Row], size: int) -> list[Fraction] | None:
    """Gauss-Jordan elimination, which stops at the first row that contradicts those before it."""
    pivots: dict[int, list[Fraction]] = {}
    for values, count in dict.fromkeys(rows):
        row = [*map(Fraction, values), count]
        for column, pivot in pivots.items():
            row = _less(row, pivot, row[column])
        column = next((n for n in range(size) if row[n]), -1)
        if column < 0 and row[-1]:
            return None
        if column >= 0:
            row = [each / row[column] for each in row]
            pivots = {n: _less(pivot, row, pivot[column]) for n, pivot in pivots.items()} | {column: row}
    factors = [pivots[n][-1] if n in pivots else Fraction(0) for n in range(size)]
    return factors if all(factors) else None


def _less(row: list[Fraction], other: list[Fraction], times: Fraction) -> list[Fraction]:
    return [own - times * theirs for own, theirs in zip(row, other, strict=True)] if times else row


def describe(factors: dict[str, Fraction]) -> str:
    terms = sorted(factors.items(), key=lambda term: term[1] < 0)
    words = (f"{'-' if n < 0 else '+'} {'' if abs(n) == 1 else f'{abs(n)} x '}{name}" for name, n in terms)
    return " ".join(words).removeprefix("+ ")
