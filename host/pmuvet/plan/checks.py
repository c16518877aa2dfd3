"""Loads check files, and picks among them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pmuvet.errors import unknown
from pmuvet.plan.table import Table

SHIPPED = Path(__file__).parent.parent / "checks"
NEEDS = ("smt", "no-smt", "pebs", "anythread")

_KEYS = (
    "id",
    "kind",
    "aliases",
    "title",
    "source",
    "prediction",
    "predicts",
    "cpus",
    "needs",
    "soak",
    "defaults",
    "trials",
)
_ID = re.compile(r"[A-Za-z0-9][\w.-]{0,30}", re.ASCII)
_SOAK_SECONDS = range(1 << 31)


@dataclass(frozen=True)
class Check:
    id: str
    kind: str
    aliases: list[str]
    title: str
    source: str
    prediction: str
    predicts: str | None
    needs: list[str]
    soak: int
    file: Table
    trials: list[Table]
    """Each `[[trials]]` table, over the file's defaults."""


def load_check(path: Path) -> Check:
    file = Table.read(path)
    file.allow(_KEYS)
    kind = file.choice("kind", ("rule", "erratum"))
    for key, names in ("id", [file.get("id", str)]), ("aliases", file.strings("aliases")):
        if not all(map(_ID.fullmatch, names)):
            raise file.error(key, "use up to 31 letters, digits, dots and dashes")
    trials = [trial.over(file.table("defaults").values) for trial in file.tables("trials")]
    if not trials:
        raise file.error("trials", "is missing")
    return Check(
        id=file.get("id", str),
        kind=kind,
        aliases=file.strings("aliases"),
        title=file.get("title", str),
        source=file.get("source", str, ""),
        prediction=file.get("prediction", str, ""),
        predicts=file.choice("predicts", ("more", "fewer", "any"), "any") if kind == "erratum" else None,
        needs=file.choices("needs", NEEDS),
        soak=file.number("soak", _SOAK_SECONDS, 0),
        file=file,
        trials=trials,
    )


def shipped_checks() -> list[Check]:
    """Rules come first: they establish whether the counters work at all."""
    checks = map(load_check, SHIPPED.glob("*.toml"))
    return sorted(checks, key=lambda check: (check.kind != "rule", check.id))


def select_checks(checks: Sequence[Check], names: Sequence[str]) -> list[Check]:
    """The checks with these identifiers or aliases, in any letter case; all of them if none is named."""
    ids = {name.casefold(): check.id for check in checks for name in (check.id, *check.aliases)}
    for name in names:
        if name.casefold() not in ids:
            raise unknown("check", name, (check.id for check in checks))
    wanted = {ids[name.casefold()] for name in names}
    return [check for check in checks if not wanted or check.id in wanted]
