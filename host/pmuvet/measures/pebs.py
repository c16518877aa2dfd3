"""`pebs`: one window of PEBS records."""

from pmuvet.log.model import Group
from pmuvet.measures.measure import PeriodScope
from pmuvet.measures.periodic import Periodic
from pmuvet.measures.units import Unit


class Pebs(Periodic):
    name = "pebs"
    uses_pebs = True
    unit = Unit("PEBS record", "PEBS records")

    def period_scope(self, group: Group) -> PeriodScope | None:
        """One for each event. Published errata are about PEBS, and must keep their own trials."""
        code = group.fields.get("event", "").removeprefix("0x")[-4:].lstrip("0")
        name = f"PEBS on {group.event} (event 0x{code})"
        return PeriodScope(name, f"records with {name}", claims_errata=False)
