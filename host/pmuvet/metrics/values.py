"""Works out a formula in many situations at once."""

import math
import operator
from collections.abc import Callable, Sequence

from pmuvet.metrics.expressions import Node

Value = float | None
"""None is not known. NaN is known to be undefined, as after a division by 0."""
Values = Sequence[Value]

# As in perf's tools/perf/util/expr.y.
_BINARY: dict[str, Callable[[float, float], float]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "min": min, "max": max},
    **{"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge},
    "/": lambda a, b: a / b if b else math.nan,
    "d_ratio": lambda a, b: a / b if b else 0,
    "%": lambda a, b: math.fmod(int(a), int(b)) if math.isfinite(a + b) and int(b) else math.nan,
    "|": lambda a, b: bool(a or b),
    "&": lambda a, b: bool(a and b),
    "^": lambda a, b: bool(a) != bool(b),
}


class Evaluator:
    def __init__(self, size: int, look_up: Callable[[str], Values]) -> None:
        """`look_up` gives a name's value in each of `size` situations."""
        self._size, self._look_up = size, look_up
        self._unknown: Values = [None] * size
        self._known: dict[Node, Values] = {}

    def __call__(self, node: Node) -> Values:
        if node not in self._known:
            values = self._work_out(node)
            self._known[node] = self._unknown if values == self._unknown else values
        return self._known[node]

    def _work_out(self, node: Node) -> Values:
        if node.kind == "name":
            return self._look_up(node.text)
        if node.kind == "number":
            return [float(node.text)] * self._size
        parts = [self(part) for part in node.parts] if node.parts else [self._unknown]
        if node.kind == "if":
            return [None if test is None else a if test else b for test, a, b in zip(*parts, strict=True)]
        if any(part is self._unknown for part in parts):
            return self._unknown
        if node.kind == "negative":
            return [None if each is None else -each for each in parts[0]]
        work = _BINARY[node.kind]
        return [None if a is None or b is None else work(a, b) for a, b in zip(*parts, strict=True)]


def differs(value: float, right: float, tolerance: float = 1e-9) -> bool:
    """Where the right value is undefined, so may the formula's be, or else 0."""
    if math.isnan(right):
        return not (math.isnan(value) or value == 0)
    return not math.isclose(value, right, rel_tol=tolerance, abs_tol=1e-12)


def show(value: Value) -> str:
    return "no number" if value is None else f"{value:.4g}"
