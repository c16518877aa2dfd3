"""Parses a metric's formula, in the language of perf's util/expr.y, which covers Intel's and likwid's.

Python's parser does the work, once each name is a placeholder. Nothing is ever run.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

DEEPEST = 300
_LONGEST = 100_000
_TOKEN = re.compile(
    r"""\s*(?:
    (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.:@\\]))
    |(?P<name>\#[\w.]+|(?:@[^@]*@|\\[-,=]|:\w+=|[\w.:?]|\[\d+\])+)
    |(?P<comparison>[<>]\s*=|[<>])
    |(?P<sign>[-+*/%|^&(),])
    )""",
    re.VERBOSE | re.ASCII,
)
_FUNCTIONS = {"min": 2, "max": 2, "d_ratio": 2}
_OF_A_NAME = ("has_event", "source_count", "aggr_nr", "strcmp_cpuid_str")
_SIGNS: dict[type[ast.operator], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Mod: "%"},
    **{ast.BitOr: "|", ast.BitXor: "^", ast.BitAnd: "&"},
}


class BadFormula(Exception):
    """The message is a sentence that says why."""


@dataclass(frozen=True, eq=False)
class Node:
    """Equal parts of a table's formulas are one node, so each is worked out once."""

    kind: str
    """`number`, `name`, `if`, `negative`, a sign or a function."""
    parts: tuple["Node", ...] = ()
    """For `if`: the condition, and then the two branches."""
    text: str = ""
    depth: int = 1
    names: frozenset[str] = frozenset()
    """All that it needs a value for."""


class Nodes:
    """Makes the nodes of one table."""

    def __init__(self) -> None:
        self._made: dict[object, Node] = {}

    def make(self, kind: str, *parts: Node, text: str = "") -> Node:
        if (key := (kind, parts, text)) not in self._made:
            depth = 1 + max((part.depth for part in parts), default=0)
            if depth > DEEPEST:
                raise _too_deep()
            names = frozenset([text] if kind == "name" else ()).union(*(part.names for part in parts))
            self._made[key] = Node(kind, parts, text, depth, names)
        return self._made[key]

    def parse(self, formula: str, aliases: Mapping[str, str]) -> Node:
        if len(formula) > _LONGEST:
            raise BadFormula(f"Its formula has over {_LONGEST:,} characters.")
        words, names, comparisons = [], [], []
        for kind, text in _tokens(formula):
            if kind == "comparison":  # perf ranks these as Python does its shifts.
                comparisons.append(re.sub(r"\s", "", text))
                text = "<<"
            elif kind == "number" or (kind == "name" and not _is_keyword(text)):
                names.append(text if kind == "number" else _name(text, aliases))
                text = f"_{len(names) - 1}"
            words.append(text)
        try:
            return self._node(ast.parse(" ".join(words), mode="eval").body, names, iter(comparisons), 1)
        except (RecursionError, MemoryError):
            raise _too_deep() from None
        except SyntaxError as error:
            if "too many" in error.msg:
                raise _too_deep() from None
            raise _malformed(_describe(error, formula)) from None

    def _node(self, tree: ast.expr, names: list[str], comparisons: Iterator[str], depth: int) -> Node:
        """Takes the parts in the order of the text, which is that of `comparisons`."""
        if depth > DEEPEST:
            raise _too_deep()

        def part(each: ast.expr) -> Node:
            return self._node(each, names, comparisons, depth + 1)

        match tree:
            case ast.Name(name) if name[0] == "_":
                text = names[int(name[1:])]
                return self.make("number" if _is_number(text) else "name", text=text)
            case ast.BinOp(left, ast.LShift(), right):
                first, sign = part(left), next(comparisons)
                return self.make(sign, first, part(right))
            case ast.BinOp(left, sign, right):
                return self.make(_SIGNS[type(sign)], part(left), part(right))
            case ast.UnaryOp(ast.USub(), operand):
                return self.make("negative", part(operand))
            case ast.IfExp(test, body, otherwise):
                first = part(body)
                return self.make("if", part(test), first, part(otherwise))
            case ast.Call(ast.Name(name), arguments) if _FUNCTIONS.get(name) == len(arguments):
                return self.make(name, *map(part, arguments))
            case ast.Call(ast.Name(name), [ast.Name(argument)]) if name in _OF_A_NAME and argument[0] == "_":
                return self.make(name, text=names[int(argument[1:])])
            case ast.Call(ast.Name(name), _):
                is_own = name[0] == "_"
                raise _malformed(
                    f"{names[int(name[1:])]} is no function" if is_own else f"{name} has the wrong arguments"
                )
        raise _malformed("a value or a sign is out of place")


def spell(formula: str, aliases: Mapping[str, str]) -> str:
    """With the events in place of their aliases."""

    def replace(match: re.Match[str]) -> str:
        return match[0].replace(name, _name(name, aliases)) if (name := match["name"]) else match[0]

    return re.sub(r"(?<=\() | (?=[),])", "", " ".join(_TOKEN.sub(replace, formula).split()))


def _tokens(formula: str) -> Iterator[tuple[str, str]]:
    at, formula = 0, formula.rstrip()
    while at < len(formula):
        if not (match := _TOKEN.match(formula, at)):
            raise _malformed(f"it has the sign {formula[at:].lstrip()[0]!r}")
        kind, at = match.lastgroup or "", match.end()
        yield kind, match[kind]


def _is_keyword(word: str) -> bool:
    return word in ("if", "else", *_FUNCTIONS, *_OF_A_NAME)


def _is_number(text: str) -> bool:
    match = _TOKEN.fullmatch(text)
    return text == "NaN" or bool(match and match["number"])


def _name(text: str, aliases: Mapping[str, str]) -> str:
    text = re.sub(r"\\|\[\d+\]$", "", text)  # Intel's `a[0]` is the event of the first socket.
    return aliases.get(text, text)


def _describe(error: SyntaxError, formula: str) -> str:
    if not formula.strip():
        return "it is empty"
    if formula.count("(") != formula.count(")"):
        return "its brackets do not pair"
    return "an `if` lacks its `else`" if "else" in error.msg else "a value or a sign is missing"


def _malformed(cause: str) -> BadFormula:
    return BadFormula(f"Its formula is malformed: {cause}.")


def _too_deep() -> BadFormula:
    return BadFormula("Its formula is nested too deeply.")
