"""Drops the boots that another boot did again."""

from collections.abc import Sequence

from pmuvet.log.model import Boot


def drop_superseded(boots: Sequence[Boot]) -> list[Boot]:
    """The boots may come from several files, in any order, and each file may have been through here."""
    by_id = {boot.id: boot for boot in boots}
    named = {boot.resumes for boot in boots if boot.resumes != boot.id}
    for boot in boots:
        if boot.id not in named:
            _inherit(boot, by_id)
    superseded = {name for boot in boots for name in boot.supersedes}
    return [boot for boot in boots if boot.id not in superseded] or list(boots)


def _inherit(boot: Boot, by_id: dict[str | None, Boot]) -> None:
    """Notes the whole chain in its last boot, which outlives the links."""
    seen = {boot.id}
    link: Boot | None = boot
    while link and link.resumes and link.resumes not in seen:
        seen.add(link.resumes)
        boot.supersedes.add(link.resumes)
        if link is not boot:
            boot.supersedes |= link.supersedes
        link = by_id.get(link.resumes)
