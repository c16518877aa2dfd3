"""Compiles a script, or a `when`, for the runner's stack machine (docs/scripts.md, runner/plan/script.h).

Expressions are a part of Python's, so Python's own parser reads them.
"""

import ast
import functools
import operator
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from pmuvet.base.mistakes import misspelt

_GIVEN = (
    *("counter", "count_msr", "select_msr", "on", "interrupt", "mask", "event", "turns", "period"),
    *("version", "counters", "scratch", "store", "pebs_format", "other"),
)
"""In the order of efi/bare/script_ops.c."""
_MOST_VARIABLES = 40
_WORD = 1 << 64
_GENERAL_PROTECTION = 13
_CONSTANTS = {"EAX": "0", "EBX": "1", "ECX": "2", "EDX": "3"}
_ARITHMETIC: dict[type, tuple[str, Callable[[int, int], int]]] = {
    ast.Add: ("add", operator.add),
    ast.Sub: ("sub", operator.sub),
    ast.Mult: ("mul", operator.mul),
    ast.FloorDiv: ("div", lambda a, b: a // b if b else 0),
    ast.BitAnd: ("and", operator.and_),
    ast.BitOr: ("or", operator.or_),
    ast.BitXor: ("xor", operator.xor),
    ast.LShift: ("shl", lambda a, b: a << min(b, 64)),
    ast.RShift: ("shr", lambda a, b: a >> min(b, 64)),
}
_COMPARISONS = {ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}
_OPERATIONS = dict(_ARITHMETIC.values()) | {word: getattr(operator, word) for word in _COMPARISONS.values()}
_SPACES = {"MSR": ("rd", "wr"), "memory": ("ld", "st")}
_REGISTERS = {"LVTPC": ("rdlvt", "wrlvt"), "CR4": ("rdcr4", "wrcr4")}
_WRITES = dict([*_SPACES.values(), *_REGISTERS.values()])
# Each function's operation, and its number of arguments.
_FUNCTIONS = {
    "rdpmc": ("rdpmc", 1),
    "cpuid": ("cpuid", 3),
    "tsc": ("tsc", 0),
    "step": ("step", 1),
    "interrupts": ("interrupts", 1),
    "branches": ("branches", 0),
    "branch_from": ("from", 1),
    "branch_to": ("to", 1),
    "recorded": ("recorded", 2),
}

Code = list[str]


class ScriptError(Exception):
    pass


class UnknownName(ScriptError):
    """Another vendor may have it."""


def statements(script: str) -> list[str]:
    lines = (" ".join(line.partition("#")[0].split()) for line in script.splitlines())
    return [line for line in lines if line]


@functools.lru_cache(1024)
def compile_script(script: str, driver: str) -> str:
    compiler, code = _Compiler(driver), []
    for number, line in enumerate(statements(script), 1):
        try:
            code += [f"l{number}", *compiler.statement(line)]
        except (SyntaxError, ValueError, RecursionError):
            raise ScriptError(f"`{line}` is not a statement that a script can have") from None
        except ScriptError as error:
            raise type(error)(f"in `{line}`: {error}") from None
    if "expect" not in code:
        raise ScriptError("nothing is expected: it needs a line with `expect` or `refuses`")
    return ",".join(code)


def compile_condition(condition: str, driver: str) -> str:
    return compile_script(f"expect {' '.join(condition.split())}", driver)


def decide_condition(
    code: str, given: Mapping[str, int], cpuid: Callable[[int, int], Sequence[int]]
) -> bool | None:
    """Whether a compiled `when` holds. None if that takes more than CPUID and the given variables."""
    stack: list[int] = []
    words = iter(code.split(","))
    for word in words:
        letter, number = word[0], word[1:]
        if word == "expect":
            if not stack.pop():
                return False
        elif word == "cpuid":
            register, subleaf, leaf = stack.pop(), stack.pop(), stack.pop()
            stack.append(cpuid(leaf, subleaf)[register % 4])
        elif word in _OPERATIONS:
            right = stack.pop()
            stack.append(_OPERATIONS[word](stack.pop(), right) % _WORD)
        elif letter.isdigit():
            stack.append(int(word, 0))
        elif letter == "v" and _GIVEN[int(number)] in given:
            stack.append(given[_GIVEN[int(number)]])
        elif letter in "jz" and number.isdigit():
            for _ in range(int(number) if letter == "j" or not stack.pop() else 0):
                next(words)
        elif letter != "l" or not number.isdigit():
            return None
    return True


@functools.cache
def _tables() -> dict[str, dict[str, str]]:
    return tomllib.loads((Path(__file__).parents[1] / "processors/msrs.toml").read_text())


@functools.cache
def _names_in_any_case() -> dict[str, str]:
    """Every vendor's, by their lower-case spelling."""
    tables: tuple[Iterable[str], ...] = (*_tables().values(), _CONSTANTS, _SPACES, _REGISTERS)
    return {name.lower(): name for table in tables for name in table if name != name.lower()}


@functools.cache
def _names(driver: str) -> dict[str, ast.expr]:
    tables = _tables()
    texts = _CONSTANTS | tables["all"] | tables["intel" if driver == "zhaoxin" else driver]
    return {name: _expression(text) for name, text in texts.items()}


def _expression(text: str) -> ast.expr:
    return ast.parse(text.strip(), mode="eval").body


def _number(value: int) -> Code:
    return [min(str(value % _WORD), hex(value % _WORD), key=len)]


def _choice(condition: Code, then: Code, otherwise: Code) -> Code:
    return [*condition, f"z{len(then) + 1}", *then, f"j{len(otherwise)}", *otherwise]


class _Compiler:
    def __init__(self, driver: str) -> None:
        self._names = _names(driver)
        self._variables = list(_GIVEN)

    def statement(self, line: str) -> Code:
        word, _, rest = line.partition(" ")
        if word == "if":
            condition, colon, then = rest.partition(":")
            if not colon:
                raise ScriptError("write `if CONDITION: STATEMENT`")
            test, code = self._value(_expression(condition)), self.statement(then.strip())
            return [*test, f"z{len(code)}", *code]
        if word == "expect":
            return self._expectation(_expression(rest))
        if word == "refuses":
            return ["catch", *self._access(rest), "caught", *_number(_GENERAL_PROTECTION), "eq", "expect"]
        if word == "run":
            *gate, write = self._assignment(rest) if rest else ["0", "0", "wr"]
            if write != "wr":
                raise ScriptError("write `run`, or `run REGISTER = VALUE`")
            return [*gate, *self._value(ast.Name("turns")), "run"]
        return ["clear"] if line == "clear branches" else self._assignment(line)

    def _access(self, text: str) -> Code:
        if text.partition(" ")[0] == "run":
            return self.statement(text)
        is_write = re.search(r"(?<![=!<>])=(?!=)", text)
        return self._assignment(text) if is_write else self._value(_expression(text))

    def _expectation(self, node: ast.expr) -> Code:
        """Each comparison of a chain is one of its own, so that a failure shows the two values compared."""
        if not isinstance(node, ast.Compare):
            return [*self._value(node), "0", "ne", "expect"]
        terms = [node.left, *node.comparators]
        links = (ast.Compare(terms[n], [test], [terms[n + 1]]) for n, test in enumerate(node.ops))
        return [word for link in links for word in (*self._value(link), "expect")]

    def _assignment(self, line: str) -> Code:
        match ast.parse(line).body:
            case [ast.Assign([ast.Name(name)], value)] if name not in (*self._names, *_REGISTERS):
                code = self._value(value)
                if name not in self._variables:
                    self._check_new_variable(name)
                self._variables += [name] if name not in self._variables else []
                if len(self._variables) > _MOST_VARIABLES:
                    raise ScriptError(f"a script has at most {_MOST_VARIABLES - len(_GIVEN)} variables")
                return [*code, f"s{self._variables.index(name)}"]
            case [ast.Assign([target], value)]:
                *address, read = self._value(target)
                if write := _WRITES.get(read):
                    return [*address, *self._value(value), write]
                raise ScriptError(f"{ast.unparse(target)} is no register")
        raise SyntaxError

    def _check_new_variable(self, name: str) -> None:
        if name != name.lower():
            raise UnknownName(misspelt("register", name, [*self._names, *_REGISTERS]))
        if known := _names_in_any_case().get(name):
            raise ScriptError(
                f"a variable cannot be called {name}; write {known} if you mean that, or rename it"
            )

    def _value(self, node: ast.expr, bound: Mapping[str, Code] | None = None) -> Code:
        """`bound` has the code for a name's index."""

        def value(part: ast.expr) -> Code:
            return self._value(part, bound)

        match node:
            case ast.Constant(int(number)) if number < _WORD:
                return _number(number)
            case ast.Name(name):
                return self._named(name, bound or {})
            case ast.Subscript(ast.Name(name), index) if name in _SPACES:
                return [*value(index), _SPACES[name][0]]
            case ast.Subscript(ast.Name(name), index) if name in self._names:
                return self._value(self._names[name], {"n": value(index)})
            case ast.Subscript(ast.Name(name)):
                raise UnknownName(misspelt("register", name, self._names))
            case ast.BinOp(left, operation, right) if type(operation) in _ARITHMETIC:
                return _arithmetic(type(operation), value(left), value(right))
            case ast.UnaryOp(ast.USub(), operand):
                return _arithmetic(ast.Sub, ["0"], value(operand))
            case ast.UnaryOp(ast.Invert(), operand):
                return _arithmetic(ast.BitXor, value(operand), _number(-1))
            case ast.UnaryOp(ast.Not(), operand):
                return [*value(operand), "0", "eq"]
            case ast.Compare(left, [test], [right]) if type(test) in _COMPARISONS:
                return [*value(left), *value(right), _COMPARISONS[type(test)]]
            case ast.Compare(left, [test, *tests], [middle, *rest]) if tests:
                first, then = ast.Compare(left, [test], [middle]), ast.Compare(middle, tests, rest)
                return _choice(value(first), value(then), ["0"])
            case ast.BoolOp(joint, [first, *rest]):
                others = value(ast.BoolOp(joint, rest) if len(rest) > 1 else rest[0])
                return _choice(
                    value(first), *((others, ["0"]) if isinstance(joint, ast.And) else (["1"], others))
                )
            case ast.IfExp(test, then, otherwise):
                return _choice(value(test), value(then), value(otherwise))
            case ast.Call(ast.Name(name), arguments, []):
                if name not in _FUNCTIONS:
                    raise ScriptError(misspelt("function", name, _FUNCTIONS))
                word, count = _FUNCTIONS[name]
                if len(arguments) != count:
                    raise ScriptError(f"{name} takes {count} argument{'s' * (count != 1)}")
                return [*(each for argument in arguments for each in value(argument)), word]
        raise ScriptError(f"a script cannot work out {ast.unparse(node)}")

    def _named(self, name: str, bound: Mapping[str, Code]) -> Code:
        if name in bound:
            return bound[name]
        if name in self._variables:
            return [f"v{self._variables.index(name)}"]
        if name in _REGISTERS:
            return [_REGISTERS[name][0]]
        if name not in self._names:
            raise UnknownName(misspelt("name", name, [*self._names, *_REGISTERS, *self._variables]))
        if any(isinstance(part, ast.Name) and part.id == "n" for part in ast.walk(self._names[name])):
            raise ScriptError(f"{name} needs an index, as in {name}[0]")
        return self._value(self._names[name])


def _arithmetic(operation: type, left: Code, right: Code) -> Code:
    word, calculate = _ARITHMETIC[operation]
    if all(len(code) == 1 and code[0][0].isdigit() for code in (left, right)):
        return _number(calculate(int(left[0], 0), int(right[0], 0)))
    return [*left, *right, word]
