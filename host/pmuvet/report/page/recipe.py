"""What an engineer needs to repeat a trial without pmuvet: its MSR writes in order, and its kernel's code."""

import functools
import re
import tomllib
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import groupby
from typing import NamedTuple

from pmuvet.judge.model import JudgedTrial, Run
from pmuvet.kernels import shipped_kernels, special_kernels
from pmuvet.tools import built_file

_MOST_LINES = 60
_MOST_COUNTERS = {"netburst": 18}
_ADDRESS = re.compile(r"MSR\[(0x[0-9a-f]+)(?: \+ (2 \* )?(n)\b|\])")


class Recipe(NamedTuple):
    trial: JudgedTrial
    writes: list[str]
    sibling_writes: list[str]
    listing: list[str]
    """Empty for a user's kernel, which the log does not hold."""
    is_this_build: bool


def recipe(run: Run, trials: Sequence[JudgedTrial]) -> Recipe | None:
    """For the first of these trials whose record has the writes; else the first, without them."""
    if not trials:
        return None
    trial = next((each for each in trials if "writes" in each.trial.details), trials[0])
    driver = next(
        each.core.fields.get("driver", "") for each in run.checks if each.check.id == trial.check.id
    )
    own, other = (
        list(_writes(trial.trial.details.get(key, ""), driver)) for key in ("writes", "sibling_writes")
    )
    is_this_build = run.boot.begin.get("build") == built_file("build-id").read_text().strip()
    return Recipe(trial, own, other, _listing(trial.group.fields.get("kernel", "")), is_this_build)


def _writes(field: str, driver: str) -> Iterator[str]:
    for item in filter(None, field.split(",")):
        msr, _, value = item.partition(":")
        name = _msr_names(driver).get(f"0x{msr}")
        yield (
            f"wrmsr {'0x' + msr:<10} {'0x' + value:<18} {name or ''}".rstrip()
            if value
            else "(the thread runs)"
        )


@functools.cache
def _msr_names(driver: str) -> dict[str, str]:
    """By the names that scripts use."""
    tables = tomllib.loads(files("pmuvet.processors").joinpath("msrs.toml").read_text())
    names = {}
    for name, expression in (tables["all"] | tables.get(driver.replace("zhaoxin", "intel"), {})).items():
        if found := _ADDRESS.match(expression):
            first, stride = int(found[1], 16), 2 if found[2] else 1
            for n in range(_MOST_COUNTERS.get(driver, 10) if found[3] else 1):
                names[hex(first + stride * n)] = f"{name}{n}" if found[3] else name
    return names


@functools.cache
def _listing(name: str) -> list[str]:
    from pmuvet.instructions.listing import listing  # The disassembler is slow to load.

    kernel = (shipped_kernels() | special_kernels()).get(name)
    lines = []
    for text, same in groupby(listing(kernel) if kernel else ()):
        times = len(list(same))
        lines.append(f"    times {times} {text.strip()}" if times > 1 else text)
    if len(lines) > _MOST_LINES:
        half = _MOST_LINES // 2
        lines[half:-half] = [f"    ; {len(lines) - 2 * half} more lines: see kernels/{name}.asm"]
    return lines
