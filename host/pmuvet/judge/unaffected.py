"""Keeps trials from being judged on a stepping or under microcode that they are not for."""

from pmuvet.base.fields import parse_number
from pmuvet.log.model import Boot, Core, Fields, Group
from pmuvet.measures import MEASURES
from pmuvet.processors.catalogue import match_processor
from pmuvet.processors.revisions import affects, parse_revisions
from pmuvet.processors.signature import Signature


def skip_unaffected(boot: Boot) -> None:
    """Skips the checks whose `affects` leaves this machine out."""
    model, stepping, revision = (
        _number(boot.machine, "model"),
        _number(boot.machine, "stepping"),
        _revision(boot),
    )
    found = f"model {model:#x}, stepping {stepping}, microcode {revision:#x}"
    need = f"a stepping and microcode that it affects; this is {found}"
    for check in (check for core in boot.cores for check in core.checks):
        try:
            revisions = parse_revisions(check.fields.get("affects", ""))
        except ValueError:
            continue
        if not affects(revisions, model, stepping, revision):
            for group in check.groups.values():
                skip_group(group, need)


def skip_unsound_pebs(boot: Boot) -> None:
    """Skips the groups that rest on PEBS where it is known not to work."""
    for core in boot.cores:
        if not (need := _unmet_need(boot, core)):
            continue
        for check in core.checks:
            for group in check.groups.values():
                if group.measure in MEASURES and MEASURES[group.measure].uses_pebs:
                    skip_group(group, need)


def skip_group(group: Group, need: str) -> None:
    """Its trials stay in the log."""
    if group.should_run:
        group.fields = group.fields | {"skip": need}
        group.planned, group.trials = 0, {}


def _revision(boot: Boot) -> int:
    updated = [_number(each, "after") for each in boot.microcode if "after" in each]
    return min(updated, default=_number(boot.machine, "microcode"))


def _unmet_need(boot: Boot, core: Core) -> str | None:
    machine = boot.machine
    own = _number(machine, "model")
    # By CPUID, since a plan may have taken the chip for an unknown model.
    chip = match_processor(Signature(machine.get("vendor", ""), _number(machine, "family"), own))
    sound = chip.facts.sound_pebs if chip else ()
    steppings = {stepping: least for model, stepping, least in sound if model == own}
    # Linux applies the rule itself, and its runner cannot always read the revision.
    if not steppings or boot.runner == "linux":
        return None
    stepping = _number(machine, "stepping")
    if stepping not in steppings:
        return f"a later {core.label}: Linux allows PEBS on stepping {stepping} with no microcode"
    revision = _revision(boot)
    if revision >= steppings[stepping]:
        return None
    return (
        f"microcode {steppings[stepping]:#x} or later, below which Linux allows no PEBS on {core.label}; "
        f"this is {revision:#x} (see --microcode)"
    )


def _number(fields: Fields, key: str) -> int:
    try:
        return parse_number(fields.get(key, "0"))
    except ValueError:
        return 0
