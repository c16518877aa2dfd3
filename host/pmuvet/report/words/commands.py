"""Commands that run an experiment where a run was made."""

import shlex
import textwrap

from pmuvet.judge.model import Run
from pmuvet.report.words import machine
from pmuvet.report.words.repeat import target_options
from pmuvet.report.words.widgets import MAIL_WIDTH
from pmuvet.targets.options import FLAGS


def experiment_command(run: Run, experiment: str, *options: str) -> str:
    """A stick that no host spoke to gets the experiment on a new image."""
    boot = run.boot
    if machine.source(boot) == "hardware" and boot.runner == "firmware" and "run" not in boot.begin:
        return image_command(experiment, *options)
    return run_command(target_options(run), experiment, *options)


def run_command(target: list[str], experiment: str, *options: str) -> str:
    return shlex.join(["pmuvet", "run", *target, "--experiment", experiment, *options, "-o", "again"])


def image_command(experiment: str, *options: str) -> str:
    return shlex.join(["pmuvet", "image", "--experiment", experiment, *options, "-o", "again.img"])


def simulated_chip(run: Run) -> list[str]:
    """The options of a simulated run, without those that chose its runner or its hypervisor."""
    words, kept = iter(target_options(run)), []
    for word in words:
        option = FLAGS[word.partition("=")[0]]
        value = [] if option.kind is bool or "=" in word else [next(words)]
        if option.repeat != "runner":
            kept += [word, *value]
    return kept


def _split_list(option: list[str]) -> list[list[str]]:
    """A long `--only` becomes several, which add up."""
    if option[0] != "--only" or len(option) != 2:
        return [option]
    room = MAIL_WIDTH - len("    --only '' \\")
    lines = textwrap.wrap(option[1].replace(",", " "), room, break_long_words=False, break_on_hyphens=False)
    return [["--only", line.replace(" ", ",")] for line in lines]


def folded(command: str) -> str:
    """To fit a mail. It breaks only before an option, so never inside quotes or before a value."""
    options: list[list[str]] = [[]]
    for word in shlex.split(command):
        if word.startswith("-"):
            options.append([])
        options[-1].append(word)
    first, *rest = (shlex.join(part) for option in options for part in _split_list(option))
    lines = [first]
    for option in rest:
        if len(f"    {lines[-1]} {option} \\") <= MAIL_WIDTH:
            lines[-1] += f" {option}"
        else:
            lines.append(option)
    return "  " + " \\\n    ".join(lines)
