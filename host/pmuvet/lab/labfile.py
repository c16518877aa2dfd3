"""Reads a lab file, and finds its mistakes before any machine starts."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pmuvet.base.errors import UsageError, unknown
from pmuvet.base.mistakes import MistakeList
from pmuvet.base.option import BadOption, Option, about
from pmuvet.base.toml_table import Table
from pmuvet.judge.expect_file import find_expect_file
from pmuvet.lab.expected import expecting, known_checks
from pmuvet.lab.machine_command import Machine
from pmuvet.plan.compiler import compile_plan
from pmuvet.run.selection import check_settings, select
from pmuvet.run.validation import find_mistakes
from pmuvet.targets.choice import check_named_files
from pmuvet.targets.options import OPTIONS, TARGETS, RunOptions

LOG = Option("A capture to judge, with no boot.", "FILE", is_target=True, name="log", kind=Path)
_OPTIONS = {**OPTIONS, LOG.name: LOG}
_TARGETS = (*TARGETS, LOG.name)
# Without a dot, a name is neither a parent folder nor one of the report's files.
_NAME = re.compile(r"[A-Za-z0-9][\w-]{0,63}", re.ASCII)

_Keys = dict[str, tuple[Table, str]]
"""By the option's name: the table that sets it, and its key as it is written there."""


def load_lab(path: Path) -> list[Machine]:
    file = Table.read(path)
    mistakes = MistakeList()
    with mistakes.catching():
        file.allow(("defaults", "machines"))
    machines: list[tuple[Machine, _Keys]] = []
    with mistakes.catching():
        defaults, tables = _keys(file.table("defaults"), mistakes), file.table("machines")
        if not tables.values:
            raise file.error("machines", "there is none; add a [machines.NAME] table")
        folders: dict[str, str] = {}
        ports: dict[str, str] = {}
        local: list[str] = []
        for name in tables.values:
            if not _NAME.fullmatch(name):
                mistakes.add(tables.error(name, "use up to 64 letters, digits, dashes and underscores"))
            elif (first := folders.setdefault(name.lower(), name)) != name:
                mistakes.add(tables.error(name, f"differs from {first} only in letter case"))
            with mistakes.catching():
                own = _keys(tables.table(name), mistakes)
                if len(targets := _targets(own) or _targets(defaults | own)) != 1:
                    raise tables.error(name, f"give exactly one of {', '.join(_TARGETS)}")
                keys = _with_defaults(own, defaults, targets[0])
                machine = _machine(name, keys, path.absolute().parent, mistakes)
                machines.append((machine, keys))
                if (port := machine.options.serial) and (first := ports.setdefault(port, name)) != name:
                    raise _error(keys, "serial", f"{first} is also on this port")
                if machine.options.local:
                    local.append(name)
                    if len(local) > 1:
                        raise _error(keys, "local", f"{local[0]} is also this machine")
    mistakes.raise_any()
    return _with_expected(machines)


def select_machines(machines: Sequence[Machine], names: Sequence[str]) -> list[Machine]:
    known = [machine.name for machine in machines]
    for name in names:
        if name not in known:
            raise unknown("machine", name, known)
    return [machine for machine in machines if not names or machine.name in names]


def _keys(table: Table, mistakes: MistakeList) -> _Keys:
    keys: _Keys = {}
    for key in table.values:
        with mistakes.catching():
            if (name := key.replace("-", "_")) not in _OPTIONS:
                table.only([key]).allow([option.key for option in _OPTIONS.values()])
            if name in keys:
                raise table.error(key, f"is the same key as {keys[name][1]}")
            keys[name] = table, key
    return keys


def _written(keys: _Keys) -> dict[str, object]:
    return {name: table.values[key] for name, (table, key) in keys.items()}


def _targets(keys: _Keys) -> list[str]:
    given = (name for name, value in _written(keys).items() if value is not False and value != "")
    return [name for name in given if name in _TARGETS]


def _with_defaults(own: _Keys, defaults: _Keys, target: str) -> _Keys:
    """The machine's target, its own other keys, and those defaults that suit them."""
    keys = {target: (defaults | own)[target]} | {name: own[name] for name in own if name not in _TARGETS}
    for name, option in OPTIONS.items():
        if name in defaults and name not in (*keys, *TARGETS):
            fits = target in (option.default_for or [target]) and not option.conflict(target, _written(keys))
            if option.for_logs if target == LOG.name else fits:
                keys[name] = defaults[name]
    return keys


def _machine(name: str, keys: _Keys, home: Path, mistakes: MistakeList) -> Machine:
    target, *others = keys
    values = {target: _value(_OPTIONS[target], *keys[target], home)}
    for other in others:
        with mistakes.catching():
            if target == LOG.name and not OPTIONS[other].for_logs:
                raise _error(keys, other, "does not go with log")
            values[other] = _value(OPTIONS[other], *keys[other], home)
    log = values.pop(LOG.name, None)
    options = RunOptions(**values)
    if not log:
        _check(options, keys, mistakes)
    elif not log.is_file():  # A capture may hold checks that no file here describes, so that is all.
        raise _error(keys, LOG.name, f"there is no file {log}")
    return Machine(name, options, log, home)


def _value(option: Option, table: Table, key: str, home: Path) -> Any:
    """What the command line's parser would give."""
    written = table.values[key]
    if option.kind in (bool, int):
        return table.get(key, option.kind)
    if option.kind is float:
        if type(written) not in (int, float):
            raise table.error(key, f"{written!r} is not a number")
        return float(str(written))  # A whole number that is too large becomes infinity.
    if option.commas and all(type(item) in (str, int) for item in table.items(key)):
        texts = list(map(str, table.items(key)))
    else:
        texts = table.strings(key) if option.is_list else [table.get(key, str)]
    if any("\0" in text for text in texts):
        raise table.error(key, "holds a NUL")
    values = [home / text if option.kind is Path else text for text in texts]
    return option.parse(values) if option.is_list else values[0]


def _check(options: RunOptions, keys: _Keys, mistakes: MistakeList) -> None:
    """All that `pmuvet run` checks, but for what this host lacks, which stops only that machine."""
    wrong = list(find_mistakes(options))
    for mistake in wrong:
        mistakes.add(_located(keys, mistake))
    options = options.unset(*(mistake.name for mistake in wrong))
    for step in check_named_files, check_settings, _compile_experiments:
        with mistakes.catching(), _locating(keys):
            step(options)


def _compile_experiments(options: RunOptions) -> None:
    chosen = select(options)
    if chosen.own:
        with about("experiment"):
            compile_plan(chosen.own, chosen.processors, chip=(options.sim or "").lower())


def _with_expected(machines: Sequence[tuple[Machine, _Keys]]) -> list[Machine]:
    """Comes last, because one file may list the experiments of several machines."""
    done = [machine for machine, _ in machines]
    if all(machine.options.expect is None for machine in done):
        return done
    mistakes, known = MistakeList(), known_checks(done)
    for index, (machine, keys) in enumerate(machines):
        if machine.options.expect is not None and machine.home:
            with mistakes.catching(), _locating(keys), about("expect"):
                done[index] = expecting(
                    machine, find_expect_file(machine.options.expect, machine.home), known
                )
    mistakes.raise_any()
    return done


def _error(keys: _Keys, name: str, cause: object) -> UsageError:
    table, key = keys[name]
    return table.error(key, cause)


def _located(keys: _Keys, mistake: BadOption) -> UsageError:
    name = mistake.name if mistake.name in keys else next(iter(keys))  # The first is the target.
    return UsageError(*(str(_error(keys, name, cause)) for cause in mistake.args))


@contextmanager
def _locating(keys: _Keys) -> Iterator[None]:
    try:
        yield
    except BadOption as mistake:
        raise _located(keys, mistake) from mistake
