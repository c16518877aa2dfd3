"""How an option is declared, and what follows from that: its flag, its limits, and how it is written."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args

from pmuvet.base.errors import UsageError, describe, unknown

Repeat = Literal["chip", "runner", "checks"]


class BadOption(UsageError):
    name: str
    """Of the option that is at fault, so that a lab file can give its line."""


@contextmanager
def about(name: str) -> Iterator[None]:
    """Blames this option for a mistake, or for a file that cannot be read."""
    try:
        yield
    except (UsageError, OSError) as error:
        mistake = BadOption(describe(error)) if isinstance(error, OSError) else BadOption(*error.args)
        mistake.name = name
        raise mistake from error


def items(texts: Sequence[str] | None) -> list[str]:
    return [item.strip() for text in texts or () for item in text.split(",")]


@dataclass(frozen=True)
class Option:
    """Made from a field of a dataclass, which gives it its name and its type."""

    help: str
    metavar: str = ""
    choices: Sequence[str] = ()
    may_be_empty: bool = False
    """Whether an empty text passes for one of `choices`, and means the default."""
    commas: bool = False
    """Whether one value may hold several, as in `a,b`."""
    env: str = ""
    """The environment variable that stands in for it."""
    is_target: bool = False
    targets: Sequence[str] = ()
    """The targets that it is for; by default all."""
    needs: Sequence[str] = ()
    """Other options, such as "local" or "boot linux", of which one must be given."""
    not_with: tuple[Sequence[str], str] = ((), "")
    """Other options that rule it out, and why."""
    for_logs: bool = False
    """Whether it also applies to a log that was captured earlier."""
    default_for: Sequence[str] = ()
    """The targets that take it from a lab file's defaults, if they are fewer than `targets`."""
    repeat: Repeat | None = None
    """The part of the command that repeats a run in which it stands, if it does."""
    not_repeated: Sequence[str] = ()
    """Values that change no result."""
    private: bool | Callable[[str], str] = False
    """A report shows the metavar in place of a private value or a path, or else what this function gives."""

    name: str = ""
    kind: type = str
    is_list: bool = False
    default: object = None

    @property
    def key(self) -> str:
        return self.name.replace("_", "-")

    @property
    def flag(self) -> str:
        return f"--{self.key}"

    @property
    def switch(self) -> str:
        """The key, as it is written to leave the default: `kvm`, but `no-narrow`."""
        return f"no-{self.key}" if self.default is True else self.key

    def is_given(self, value: object) -> bool:
        return value is not self.default and value not in (None, "", (), [])

    def parse(self, given: Any) -> Any:
        """The field's value, from a parser's."""
        if self.is_list:
            return tuple(items(given) if self.commas else given or ())
        return given

    def check(self, value: Any) -> None:
        if value is None or (self.may_be_empty and not value):
            return
        if self.choices and value not in self.choices:
            raise unknown(self.flag, value, self.choices)
        if self.kind in (int, float) and not 0 < value < math.inf:
            raise UsageError(f"{self.flag} must be a number above 0")

    def conflict(self, target: str, values: Mapping[str, object]) -> str | None:
        """Why it cannot be given with this target and these other options."""

        def holds(term: str) -> bool:
            name, _, value = term.partition(" ")
            return values.get(name) == value if value else bool(values.get(name))

        if self.targets and target not in self.targets:
            return f"{self.flag} is for {_either(self.targets)}, not --{target}"
        if self.needs and not any(map(holds, self.needs)):
            return f"{self.flag} is for {_either(self.needs)}"
        others, reason = self.not_with
        return next((f"{self.flag} is not for --{term}, {reason}" for term in others if holds(term)), None)

    def texts(self, value: Any) -> list[str]:
        return [str(each) for each in (value if self.is_list else [value])]

    def arguments(self, value: Any) -> list[str]:
        """For a child process."""
        if not self.is_given(value):
            return []
        if self.kind is bool:
            return [f"--{self.switch}"]
        return [f"{self.flag}={text}" for text in self.texts(value)]

    def words(self, value: Any) -> list[str]:
        """As a user would type them."""
        if self.kind is bool or not self.is_given(value):
            return self.arguments(value)
        texts = [",".join(value)] if "," in self.metavar else self.texts(value)
        pairs = ([f"{self.flag}={text}"] if text.startswith("-") else [self.flag, text] for text in texts)
        return [word for pair in pairs for word in pair]

    def in_public(self, text: str) -> str:
        if callable(self.private):
            return self.private(text)
        return self.metavar if self.private or self.kind is Path else text


def one(shape: str | tuple[str, ...], help: str, *shared: Mapping[str, Any], **parts: Any) -> Any:
    """Declares an option with one value. `shape` is its metavar, or else its choices."""
    parts |= {key: value for each in shared for key, value in each.items()}
    parts |= {"metavar": shape} if isinstance(shape, str) else {"metavar": "|".join(shape), "choices": shape}
    return field(default=parts.get("default"), metadata={"help": help, **parts})


many = partial(one, is_list=True, default=())
switch = partial(one, "", default=False)


def declared_options(holder: Any) -> dict[str, Option]:
    """By name. Each field of the dataclass is a `bool`, a `T | None` or a `Sequence[T]`."""
    return {
        each.name: Option(name=each.name, kind=(*get_args(each.type), bool)[0], **each.metadata)
        for each in fields(holder)
    }


def _either(terms: Sequence[str]) -> str:
    return " or ".join(f"--{term}" for term in terms)
