"""Gives each machine its share of a file of expected verdicts, which several machines may have in common."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from pmuvet.image.logs import stream_capture
from pmuvet.judge.expect_file import read_expected
from pmuvet.judge.model import Verdict
from pmuvet.judge.survey import KINDS
from pmuvet.lab.machine_command import Machine
from pmuvet.log.reader import read_log
from pmuvet.plan.checks import Names, check_names, load_experiments, logged_names


def known_checks(machines: Sequence[Machine]) -> dict[str, Names]:
    """By the machine's name: the checks that its run can hold."""
    of_experiments = cache(lambda *files: check_names(load_experiments(files)))

    def known(machine: Machine) -> Names:
        if machine.log:
            return logged_names(read_log(stream_capture(machine.log).chunks))
        own: Names = of_experiments(*machine.options.experiment)
        return own if machine.runs_checks else {**own, **dict.fromkeys(KINDS, ())}

    return {each.name: known(each) for each in machines}


def expecting(machines: Sequence[Machine], path: Path, known: dict[str, Names]) -> list[Machine]:
    """The file may name any machine's checks. It goes over what each machine already expects."""
    everyones = {check: names[check] for names in known.values() for check in names}

    @cache
    def listed(*own: tuple[str, tuple[str, ...]]) -> dict[str, Verdict]:
        names = dict(own)
        others = {check: aliases for check, aliases in everyones.items() if check not in names}
        return {
            check: each for check, each in read_expected(path, {**names, **others}).items() if check in names
        }

    def with_share(machine: Machine) -> Machine:
        own = ((check, tuple(aliases)) for check, aliases in known[machine.name].items())
        return replace(machine, expected={**machine.expected, **listed(*own)})

    return list(map(with_share, machines))
