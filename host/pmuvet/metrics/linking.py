"""Parses a table's formulas, and puts in the metrics that they refer to."""

from collections.abc import Callable, Sequence

from pmuvet.metrics.expressions import BadFormula, Node, Nodes
from pmuvet.metrics.model import Metric

_LONGEST_CHAIN = 40


class Linker:
    def __init__(self, metrics: Sequence[Metric], has_event: Callable[[str], bool]) -> None:
        self._nodes, self._has_event = Nodes(), has_event
        self._by_name = {(each.table, each.name.lower()): each for each in metrics}
        self._linked: dict[tuple[str, Node], Node] = {}
        self._done: dict[tuple[str, str], Node] = {}
        self._chain: list[Metric] = []
        self.needed: set[tuple[str, str]] = set()
        """The table and the name of each metric that has been linked, or tried."""

    def link(self, metric: Metric) -> Node:
        """The names that are left are events and constants. Raises BadFormula."""
        key = metric.table, metric.name
        self.needed.add(key)
        if key in self._done:
            return self._done[key]
        if any(metric is each for each in self._chain):
            names = " -> ".join(each.name for each in [*self._chain, metric])
            raise BadFormula(f"Its formula is circular: {names}.")
        if len(self._chain) == _LONGEST_CHAIN:
            raise BadFormula(f"Its formula is nested too deeply: through over {_LONGEST_CHAIN} metrics.")
        self._chain.append(metric)
        try:
            if metric.problem:
                raise BadFormula(metric.problem)
            self._done[key] = self._link(self._nodes.parse(metric.formula, metric.aliases), metric)
        except RecursionError:
            raise BadFormula("Its formula is nested too deeply.") from None
        finally:
            self._chain.pop()
        return self._done[key]

    def _link(self, node: Node, metric: Metric) -> Node:
        # Intel and likwid give every event an alias, and refer to no metric.
        key = "" if metric.aliases else metric.table, node
        if node.kind == "name":
            other = self._by_name.get((key[0], node.text.lower()))
            # A metric may have the name of its event, as `instructions` does.
            is_own_event = other is metric and self._has_event(node.text)
            is_event = other and other.name != node.text and self._has_event(node.text)
            return self._referred(other) if other and not (is_own_event or is_event) else node
        if key not in self._linked:
            self._linked[key] = self._rebuilt(node, metric)
        return self._linked[key]

    def _referred(self, other: Metric) -> Node:
        try:
            return self.link(other)
        except BadFormula as error:
            if str(error).startswith(("It needs", "Its formula is circular", "Its formula is nested")):
                raise
            raise BadFormula(f"It needs the metric {other.name}. {error}") from None

    def _rebuilt(self, node: Node, metric: Metric) -> Node:
        make = self._nodes.make
        if node.kind == "has_event":
            return make("number", text=str(int(self._has_event(node.text))))
        if node.kind in ("source_count", "aggr_nr"):
            return make("number", text="1")
        if node.kind == "if" and (test := self._link(node.parts[0], metric)).kind == "number":
            return self._link(node.parts[1 if float(test.text) else 2], metric)
        return make(node.kind, *[self._link(part, metric) for part in node.parts], text=node.text)
