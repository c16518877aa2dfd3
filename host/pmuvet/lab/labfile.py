"""Reads a lab file, and finds its mistakes before any machine starts."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pmuvet.base.errors import UsageError, unknown
from pmuvet.base.mistakes import MistakeList
from pmuvet.base.option import BadOption, Option, about
from pmuvet.base.toml_table import Table
from pmuvet.judge.expect_file import find_expect_file
from pmuvet.lab.engine import Lease
from pmuvet.lab.expected import expecting, known_checks
from pmuvet.lab.machine_command import Machine
from pmuvet.lab.own_keys import COMMANDS, LAB_OPTIONS, LAB_TARGETS, LOG, OWN_KEYS, REACHED_BY
from pmuvet.lab.pools import machines_of
from pmuvet.plan.compiler import compile_plan
from pmuvet.run.selection import check_settings, select
from pmuvet.run.validation import find_mistakes
from pmuvet.targets.choice import check_named_files
from pmuvet.targets.options import FLAGS, OF_CHECKS, RunOptions

# Without a dot, a name is neither a parent folder nor one of the report's files.
_NAME = re.compile(r"[A-Za-z0-9][\w-]{0,63}", re.ASCII)

_LONGEST_WAIT = 86_400

_Keys = dict[str, tuple[Table, str]]
"""By the option's name: the table that sets it, and its key as it is written there."""


def load_lab(path: Path, check_command: Callable[[Machine], None] = lambda _: None) -> list[Machine]:
    """`check_command` refuses a `command` whose options pmuvet would not take."""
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
                    raise tables.error(name, f"give exactly one of {', '.join(LAB_TARGETS)}")
                keys = _with_defaults(own, defaults, targets[0])
                machine = _machine(name, keys, path.absolute().parent, mistakes)
                machines.append((machine, keys))
                if "command" in keys:
                    with _locating(keys), about("command"):
                        check_command(machine)
                if (port := keys.get("serial") and machine.options.serial) and (
                    first := ports.setdefault(port, name)
                ) != name:
                    raise _error(keys, "serial", f"{first} is also on this port")
                if machine.options.local:
                    local.append(name)
                    if len(local) > 1:
                        raise _error(keys, "local", f"{local[0]} is also this machine")
    mistakes.raise_any()
    return _with_members(list(zip(_with_expected(machines), (keys for _, keys in machines), strict=True)))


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
            if (name := key.replace("-", "_")) not in LAB_OPTIONS:
                table.only([key]).allow([option.key for option in LAB_OPTIONS.values()])
            if name in keys:
                raise table.error(key, f"is the same key as {keys[name][1]}")
            keys[name] = table, key
    return keys


def _written(keys: _Keys) -> dict[str, object]:
    return {name: table.values[key] for name, (table, key) in keys.items()}


def _targets(keys: _Keys) -> list[str]:
    given = (name for name, value in _written(keys).items() if value is not False and value != "")
    return [name for name in given if name in LAB_TARGETS]


def _with_defaults(own: _Keys, defaults: _Keys, target: str) -> _Keys:
    """The machine's target, its own other keys, and those defaults that suit them."""
    keys = {target: (defaults | own)[target]} | {name: own[name] for name in own if name not in LAB_TARGETS}
    like = REACHED_BY.get(target, target)
    command = _written(defaults | own).get("command", "run")
    runs_checks = not isinstance(command, str) or command.split()[:1] == ["run"]
    for name, option in LAB_OPTIONS.items():
        if name not in defaults or name in (*keys, *LAB_TARGETS):
            continue
        if target == LOG.name:
            fits = option.for_logs
        elif name in OWN_KEYS:
            fits = not option.conflict(target, {})
        else:
            fits = like in (option.default_for or [like]) and not option.conflict(like, _written(keys))
        if fits and (runs_checks or name not in OF_CHECKS or target == LOG.name):
            keys[name] = defaults[name]
    return keys


def _machine(name: str, keys: _Keys, home: Path, mistakes: MistakeList) -> Machine:
    target, *others = keys
    values = {target: _value(LAB_OPTIONS[target], *keys[target], home)}
    for other in others:
        with mistakes.catching():
            option = LAB_OPTIONS[other]
            if target == LOG.name and not option.for_logs:
                raise _error(keys, other, "does not go with log")
            if other in OWN_KEYS and option.conflict(target, {}):
                raise _error(keys, other, f"is for {' or '.join(option.targets)}, not {target}")
            values[other] = _value(option, *keys[other], home)
    log, words = values.pop(LOG.name, None), _words(values.pop("command", "run"), keys)
    lease = _lease(target, values, keys) if target in REACHED_BY else None
    options = RunOptions(**values)
    if not log:
        _check(options, keys, mistakes)
    elif not log.is_file():  # A capture may hold checks that no file here describes, so that is all.
        raise _error(keys, LOG.name, f"there is no file {log}")
    return Machine(name, options, log, home, words=words, lease=lease)


def _words(command: str, keys: _Keys) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise _error(keys, "command", str(error).lower()) from None
    if not words or words[0] not in COMMANDS:
        raise _error(keys, "command", unknown("command", " ".join(words[:1]), COMMANDS))
    for flag in (word.partition("=")[0] for word in words):
        if flag in FLAGS:
            raise _error(keys, "command", f"give {flag} as the key {FLAGS[flag].key}")
    return words


def _lease(engine: str, values: dict[str, Any], keys: _Keys) -> Lease:
    """Takes its keys out of `values`, and leaves a stand-in for the target."""
    own = {name: values.pop(name) for name in Lease._fields if name in values}
    if not 0 < own.get("wait", 1) <= _LONGEST_WAIT:
        raise _error(keys, "wait", f"must be above 0, and at most {_LONGEST_WAIT:,} seconds")
    values[REACHED_BY[engine]] = engine
    return Lease(engine, values.pop(engine), **own)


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
                file = find_expect_file(machine.options.expect, machine.home)
                (done[index],) = expecting([machine], file, known)
    mistakes.raise_any()
    return done


def _with_members(tables: Sequence[tuple[Machine, _Keys]]) -> list[Machine]:
    """Each table that names places or nodes gives way to them."""
    machines: dict[str, Machine] = {}
    for pool, keys in tables:
        with _locating(keys), about(next(iter(keys))):
            for each in machines_of(pool, f"{pool.name}-"):
                if machines.setdefault(each.name.lower(), each) is not each:
                    raise UsageError(f"two machines would be called {each.name}; rename a table")
    return list(machines.values())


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
