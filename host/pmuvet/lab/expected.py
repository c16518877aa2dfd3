"""Gives each machine its share of a file of expected verdicts, which several machines may have in common."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pmuvet.image.logs import stream_capture
from pmuvet.judge.expect_file import read_expected
from pmuvet.lab.machine_command import Machine
from pmuvet.log.reader import read_log
from pmuvet.plan.checks import Names, check_names, load_experiments, logged_names


def known_checks(machines: Sequence[Machine]) -> dict[str, Names]:
    """By the machine's name: the checks that its run can hold."""
    return {
        each.name: logged_names(read_log(stream_capture(each.log).chunks))
        if each.log
        else check_names(load_experiments(each.options.experiment))
        for each in machines
    }


def expecting(machine: Machine, path: Path, known: dict[str, Names]) -> Machine:
    """The file may name any machine's checks. It goes over what the machine already expects."""
    own = known[machine.name]
    everyones = {
        **own,
        **{check: names[check] for names in known.values() for check in names if check not in own},
    }
    listed = {check: verdict for check, verdict in read_expected(path, everyones).items() if check in own}
    return replace(machine, expected={**machine.expected, **listed})
