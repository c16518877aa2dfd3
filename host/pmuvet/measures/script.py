"""`script`: the group's own statements write registers, run the kernel and say what they expect."""

import ast
from collections.abc import Sequence

from pmuvet.log.model import Group, Trial
from pmuvet.measures.measure import Measure
from pmuvet.measures.tries import Effect, Try

_LARGEST_DECIMAL = 1 << 24
_GENERAL_PROTECTION = 13
_TESTS: dict[type[ast.cmpop], tuple[str, str, str]] = {
    ast.Eq: ("==", "", ""),
    ast.NotEq: ("!=", "anything but ", "anything but "),
    ast.Lt: ("<", "less than ", "more than "),
    ast.LtE: ("<=", "at most ", "at least "),
    ast.Gt: (">", "more than ", "less than "),
    ast.GtE: (">=", "at least ", "at most "),
}
"""Each one's sign, and what it expects of its left and of its right side."""


class Script(Measure):
    """An outcome is 0, or the first line that failed with the two values that it compared.

    The line is negative if it raised an exception, whose vector follows.
    """

    name = "script"
    takes_script = True

    def judge(self, group: Group, trial: Trial, gated: bool) -> list[Try]:
        """What a try observes is whether its script held."""
        return [
            Try(times, numbers, 1, 0, -1, frozenset({Effect.WRONG}))
            if numbers[0] and not _is_broken(numbers)
            else Try(times, numbers, 1, 1, 0, frozenset())
            for (numbers, _, _), times in trial.outcomes.items()
        ]

    def mistake(self, group: Group, attempt: Try) -> str | None:
        return self.describe(group, attempt) if _is_broken(attempt.numbers) else None

    def manner(self, attempt: Try) -> object:
        """The line that failed."""
        return attempt.numbers[0]

    def compare(self, group: Group, alike: Sequence[Try]) -> str:
        words = self.describe(group, alike[0]) or ""
        return words if len({each.numbers for each in alike}) == 1 else f"{words} (the values vary)"

    def describe(self, group: Group, attempt: Try) -> str | None:
        if not attempt.numbers[0]:
            return None
        line, observed, expected = attempt.numbers
        text = dict(enumerate(group.fields.get("says", "").split(";"), 1)).get(abs(line), f"line {abs(line)}")
        if line < 0:
            return f"`{text}` raised {'#GP' if observed == _GENERAL_PROTECTION else f'exception {observed}'}"
        if "refuses " in text:
            return f"`{text}` did not raise #GP"
        return f"`{text}` failed: {_describe_failure(text, observed, expected)}"


def _describe_failure(statement: str, left: int, right: int) -> str:
    """Of a chain such as `a <= b <= c`, the log has the two values of the link that failed."""
    source = statement.rpartition("expect ")[2].strip()
    try:
        condition = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # The log does not quote this line.
        return f"it compared {_show(left)} with {_show(right)}"
    if not isinstance(condition, ast.Compare):
        return "the condition was false"
    test, *others = {_TESTS.get(type(each)) for each in condition.ops}
    if others or not test:
        return f"it compared {_show(left)} with {_show(right)}"
    sign, of_left, of_right = test
    if len(condition.ops) > 1:
        return f"{_show(left)} {sign} {_show(right)} is false"
    if isinstance(condition.left, ast.Constant):
        subject = ast.get_source_segment(source, condition.comparators[0])
        return f"{subject} was {_show(right)} where {of_right}{_show(left)} was expected"
    subject = ast.get_source_segment(source, condition.left)
    return f"{subject} was {_show(left)} where {of_left}{_show(right)} was expected"


def _is_broken(numbers: tuple[int, ...]) -> bool:
    """A register can only raise #GP. Any other exception is a bad address, or a step that is not there."""
    return numbers[0] < 0 and numbers[1] != _GENERAL_PROTECTION


def _show(number: int) -> str:
    return f"{number:,}" if abs(number) < _LARGEST_DECIMAL else hex(number % (1 << 64))
