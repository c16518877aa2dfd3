"""A check's standing: the real chips and hypervisors on which results/ has a verdict for it."""

import functools
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pmuvet.judge.model import GRAVITY, JudgedCheck, Run, Verdict
from pmuvet.log.model import Check
from pmuvet.log.source import hypervisor_of, is_simulated

DATA = Path(__file__).with_name("standing.json")
"""`make docs` makes it from results/, which an installed package lacks."""
_PHRASES = {
    Verdict.HOLDS: "held",
    Verdict.VIOLATED: "was violated",
    Verdict.REPRODUCED: "was reproduced",
    Verdict.NOT_REPRODUCED: "was not reproduced",
    Verdict.CONTRADICTED: "was contradicted",
}
"""The verdicts that say something of a machine."""
_MOST_NAMED = 6


class Sighting(NamedTuple):
    """A verdict on a real chip, under a real hypervisor, or both."""

    verdict: str
    result: str
    """Its folder in results/."""
    chip: str | None
    """None for the simulated one."""
    hypervisor: str | None
    version: str | None


class Standing(NamedTuple):
    level: str
    """The most that vouches for it: `hardware`, `hypervisor`, `simulator` or `none`."""
    seen: Sequence[Sighting] = ()


def is_shipped(check: Check) -> bool:
    """An experiment may take a shipped check's ID. It is `asked` even in logs with no `origin`."""
    return check.fields.get("origin", "unknown" if "asked" in check.fields else "shipped") == "shipped"


def gather(runs: Mapping[str, Iterable[Run]]) -> dict[str, Any]:
    """The contents of DATA, from the runs in each folder of results/. What a run was, its log says."""
    simulated: set[str] = set()
    real = []
    for result, run in ((name, run) for name in sorted(runs) for run in runs[name] if run.boot.machine):
        verdicts = _verdicts(run)
        if is_simulated(run.boot) and not hypervisor_of(run.boot):
            simulated.update(verdicts)
        elif (entry := {"result": result, **_machine(run), "verdicts": verdicts}) not in real:
            real.append(entry)
    return {"simulated": sorted(simulated), "real": real}


def _verdicts(run: Run) -> dict[str, Verdict]:
    """Of each shipped check, the gravest on any kind of core."""
    decided = (each for each in run.checks if each.decision.verdict in _PHRASES and not each.survey)
    ordered = sorted(decided, key=lambda each: (each.check.id, -GRAVITY.index(each.decision.verdict)))
    return {each.check.id: each.decision.verdict for each in ordered if is_shipped(each.check)}


def _machine(run: Run) -> dict[str, str | None]:
    boot, hypervisor = run.boot, hypervisor_of(run.boot)
    chip = " ".join(boot.machine.get("brand", "").split()) or "an unnamed processor"
    if boot.runner == "linux":
        chip += " under Linux"
    version = hypervisor and " with ".join(filter(None, (hypervisor.version, " ".join(hypervisor.arguments))))
    return {
        "chip": None if is_simulated(boot) else chip,
        "hypervisor": hypervisor.title if hypervisor else None,
        "version": version or None,
    }


def standings(data: Mapping[str, Any]) -> dict[str, Standing]:
    """By the check's ID."""
    seen: dict[str, list[Sighting]] = defaultdict(list)
    for entry in data["real"]:
        for name, verdict in entry["verdicts"].items():
            seen[name].append(Sighting(verdict, *(entry[key] for key in Sighting._fields[1:])))
    return dict.fromkeys(data["simulated"], Standing("simulator")) | {
        name: Standing("hardware" if any(each.chip for each in own) else "hypervisor", own)
        for name, own in seen.items()
    }


@functools.cache
def _stored() -> dict[str, Standing]:
    return standings(json.loads(DATA.read_text(encoding="utf-8")))


def standing_of(judged: JudgedCheck) -> Standing:
    return (_stored().get(judged.check.id) if is_shipped(judged.check) else None) or Standing("none")


def standing_json(judged: JudgedCheck) -> dict[str, Any]:
    level, seen = standing_of(judged)
    return {"level": level, "seen": [each._asdict() for each in seen], "text": describe_standing(judged)}


def describe_standing(judged: JudgedCheck) -> str:
    """Whole sentences, for a reader who asks whether to doubt the machine or the check."""
    if is_shipped(judged.check):
        return describe(standing_of(judged))
    if "origin" in judged.check.fields:
        return "This check is not one that pmuvet ships, so no earlier result vouches for it."
    return "The log does not say whether this check is pmuvet's own, so no earlier result vouches for it."


def describe(standing: Standing) -> str:
    if standing.level == "none":
        return "pmuvet has no earlier result for this check."
    if standing.level == "simulator":
        return "So far this check has run only on pmuvet's simulator, and on no real chip."
    on_chips = [each for each in standing.seen if each.chip]
    text = (
        f"On real chips, this check {_tell(on_chips)}."
        if on_chips
        else "This check has not yet run on a real chip."
    )
    if rest := [each for each in standing.seen if not each.chip]:
        text += f" With real hypervisors on the simulated chip, it {_tell(rest)}."
    return text


def _tell(seen: Sequence[Sighting]) -> str:
    parts = (
        f"{phrase} {_name_machines(own)}"
        for verdict, phrase in _PHRASES.items()
        if (own := [each for each in seen if each.verdict == verdict])
    )
    return "; it ".join(parts)


def _name_machines(seen: Sequence[Sighting]) -> str:
    """Takes sightings of one verdict, which are all on real chips or all on the simulated one."""
    if seen[0].chip:
        chips = (
            f"{each.chip} under {_name_hypervisor(each)}" if each.hypervisor else each.chip for each in seen
        )
        return f"on {_listed(filter(None, chips))}"
    versions: dict[str | None, list[str]] = defaultdict(list)
    for each in sorted(seen, key=lambda each: (each.hypervisor, _release(each), each.version or "")):
        # Arguments are worth naming only where they change the verdict.
        if (version := each.version or "of unknown version").partition(" with ")[0] not in versions[
            each.hypervisor
        ]:
            versions[each.hypervisor].append(version)
    return "under " + " and ".join(f"{name} {_listed(own)}" for name, own in versions.items())


def _release(sighting: Sighting) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", (sighting.version or "").partition(" ")[0])]


def _name_hypervisor(sighting: Sighting) -> str:
    return " ".join(filter(None, (sighting.hypervisor, sighting.version)))


def _listed(names: Iterable[str]) -> str:
    unique = list(dict.fromkeys(names))
    more = len(unique) - _MOST_NAMED
    return ", ".join(unique[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
