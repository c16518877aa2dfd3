"""Reads faults.toml, and finds the rows that fit a violated rule."""

import functools
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from pmuvet.base.program_sign import ProgramSign
from pmuvet.base.toml_table import Table
from pmuvet.base.versions import parse_version
from pmuvet.log.source import Hypervisor

SHIPPED = Path(__file__).with_name("faults.toml")
_VENDORS = {"AuthenticAMD": "amd", "HygonGenuine": "amd", "GenuineIntel": "intel"}
_RELEASE = re.compile(r"\d+\.\d+(\.\d+)?", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{12,40}")
_BOOLEANS = dict.fromkeys(("", "y", "yes", "on", "true"), "1") | dict.fromkeys(
    ("n", "no", "off", "false"), "0"
)


class State(StrEnum):
    """How a violation stands to what is known."""

    FIX_KNOWN = "fix_known"
    """There is a fix, which this version lacks, or may lack."""
    NEEDS_ARGUMENT = "needs_argument"
    """This version has the fix, but was not started with the argument that turns it on."""
    REGRESSION = "regression"
    """This version should have the fix."""
    NO_FIX = "no_fix"
    UNKNOWN = "unknown"
    """No row fits."""


@dataclass(frozen=True)
class Fix:
    commit: str
    subject: str
    release: str
    backports: tuple[str, ...]
    argument: str | None

    def is_in(self, version: str | None) -> bool:
        if not (own := parse_version(version)):
            return False
        backports = filter(None, map(parse_version, self.backports))
        firsts = [parse_version(self.release), *(each for each in backports if each.series == own.series)]
        return any(first and own >= first for first in firsts)


@dataclass(frozen=True)
class KnownFault:
    hypervisor: str
    vendor: str | None
    check: str
    groups: tuple[str, ...]
    """Empty for all of the check's."""
    effect: str | None
    """`more` or `fewer`, if it moves a count only that way."""
    description: str
    since: str | None
    fix: Fix | None
    program: ProgramSign

    def is_seen_by(self, check: str) -> bool:
        return check == self.check or self.program.is_seen_by(check)

    def can_be_in(self, hypervisor: Hypervisor, cpu_vendor: str) -> bool:
        own, first = parse_version(hypervisor.version), parse_version(self.since)
        is_older = own and first and own < first._replace(is_final=False)
        is_for_vendor = self.vendor in (None, _VENDORS.get(cpu_vendor))
        return self.hypervisor == hypervisor.name and is_for_vendor and not is_older

    def shows_in(self, check: str, group: str, effects: Collection[str]) -> bool:
        if check != self.check:
            return self.program.shows_in(group)
        return (not self.groups or group in self.groups) and (not self.effect or self.effect in effects)

    def state_in(self, hypervisor: Hypervisor) -> State:
        if not self.fix:
            return State.NO_FIX
        if not self.fix.is_in(hypervisor.version):
            return State.FIX_KNOWN
        if self.fix.argument:
            name, value = _parameter(self.fix.argument)
            if dict(map(_parameter, hypervisor.arguments)).get(name) != value:
                return State.NEEDS_ARGUMENT
        return State.REGRESSION


@dataclass(frozen=True)
class FaultMatch:
    state: State
    groups: list[str]
    """The deviating groups that it speaks of."""
    fault: KnownFault | None = None


def _parameter(word: str) -> tuple[str, str]:
    """As Linux reads it: a dash in a name is an underscore, and a bare name, Y and 1 all mean on."""
    name, _, value = word.partition("=")
    return name.replace("-", "_"), _BOOLEANS.get(value.lower(), value)


def match_faults(
    hypervisor: Hypervisor, cpu_vendor: str, check: str, groups: Mapping[str, Collection[str]]
) -> list[FaultMatch]:
    """Accounts for each of a rule's deviating groups, which come with the effects that recur in them.

    A mended fault is suspected only in groups that no fault of this version accounts for.
    """
    rows = [
        row for row in load_faults(SHIPPED) if row.is_seen_by(check) and row.can_be_in(hypervisor, cpu_vendor)
    ]
    matches: list[FaultMatch] = []
    left = list(groups)
    for mended in False, True:
        for row in rows:
            state = row.state_in(hypervisor)
            own = [group for group in left if row.shows_in(check, group, groups[group])]
            if own and (state == State.REGRESSION) == mended:
                matches.append(FaultMatch(state, own, row))
        left = [group for group in left if all(group not in match.groups for match in matches)]
    return [*matches, FaultMatch(State.UNKNOWN, left)] if left or not matches else matches


@functools.cache
def load_faults(path: Path) -> list[KnownFault]:
    file = Table.read(path)
    file.allow(("fault",))
    return [_fault(row) for row in file.tables("fault")]


def _fault(row: Table) -> KnownFault:
    row.allow(("hypervisor", "vendor", "check", "groups", "effect", "description", "since", "fix", "program"))
    return KnownFault(
        hypervisor=row.choice("hypervisor", ("kvm", "xen")),
        vendor=row.choice("vendor", ("amd", "intel")) if "vendor" in row else None,
        check=row.get("check", str),
        groups=tuple(row.strings("groups")),
        effect=row.choice("effect", ("more", "fewer")) if "effect" in row else None,
        description=row.get("description", str).rstrip("."),
        since=_release(row, "since", row.get("since", str)) if "since" in row else None,
        fix=_fix(row.table("fix")) if "fix" in row else None,
        program=ProgramSign.read(row),
    )


def _fix(table: Table) -> Fix:
    table.allow(("commit", "subject", "release", "backports", "argument"))
    if not _COMMIT.fullmatch(commit := table.get("commit", str)):
        raise table.error("commit", f"{commit!r} is not a hash of 12 to 40 hexadecimal digits")
    return Fix(
        commit=commit,
        subject=table.get("subject", str),
        release=_release(table, "release", table.get("release", str)),
        backports=tuple(_release(table, "backports", each) for each in table.strings("backports")),
        argument=table.get("argument", str, "") or None,
    )


def _release(table: Table, key: str, text: str) -> str:
    if not _RELEASE.fullmatch(text):
        raise table.error(key, f'{text!r} is not a release such as "6.18" or "6.12.54"')
    return text
