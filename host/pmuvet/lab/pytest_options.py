"""The options of the pytest plugin."""

from pathlib import Path
from typing import Any

import pytest

from pmuvet.targets.options import OPTIONS, TARGETS, RunOptions

ADDRESSES = (
    ", ".join(f"{name}:{OPTIONS[name].metavar}".rstrip(":") for name in TARGETS)
    + ", log:FILE, lab:FILE:MACHINE or labgrid:ENV[:TARGET]"
)
PASSED_ON = [option for option in OPTIONS.values() if not option.is_target]
"""The options of `pmuvet run` that pytest has as `--pmuvet-NAME`."""
_HELP = {
    "experiment": "Add your own TOML file as a test. May repeat.",
    "require": "Fail unless each of these checks reaches a verdict.",
    "expect": "Expected verdicts, which fail no test: a TOML file, kvm or xen.",
}


def add_options(parser: pytest.Parser) -> None:
    add = parser.getgroup("pmuvet", "checks of performance counters").addoption
    add("--pmuvet-target", metavar="TARGET", help=f"{ADDRESSES}.")
    for option in PASSED_ON:
        flag, dest, text = (
            f"--pmuvet-{option.switch}",
            f"pmuvet_{option.name}",
            _HELP.get(option.name, option.help),
        )
        if option.kind is bool:
            text = f"Do not {text[0].lower()}{text[1:]}" if option.default else text
            add(flag, dest=dest, action="store_const", const=not option.default, help=text)
        else:
            action = "append" if option.is_list else "store"
            kind = str if option.kind is Path else option.kind  # pytest-xdist cannot send a Path to a worker.
            add(flag, dest=dest, action=action, type=kind, metavar=option.metavar, help=text)
    add("--pmuvet-option", action="append", default=[], metavar="ARG", help="For `pmuvet run`. May repeat.")
    add("--pmuvet-output", metavar="DIR", help="Keep the log and the report in this folder.")


def given_options(config: pytest.Config) -> RunOptions:
    values: dict[str, Any] = {}
    for option in PASSED_ON:
        if (value := config.getoption(f"pmuvet_{option.name}")) is not None:
            if option.kind is Path:
                value = (
                    [Path(each).absolute() for each in value] if option.is_list else Path(value).absolute()
                )
            values[option.name] = tuple(filter(None, option.parse(value))) if option.is_list else value
    return RunOptions(**values)
