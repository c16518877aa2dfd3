"""`overflow`: one window with one armed overflow."""

from pmuvet.log.model import Group
from pmuvet.measures.measure import PeriodScope
from pmuvet.measures.periodic import INTERRUPTS, Periodic


class Overflow(Periodic):
    name = "overflow"
    overflows_once = True

    def needs_quantity(self, role: str) -> str | None:
        """An interrupt is due only if the kernel has enough events for it."""
        return "an overflow"

    def period_scope(self, group: Group) -> PeriodScope | None:
        return INTERRUPTS
