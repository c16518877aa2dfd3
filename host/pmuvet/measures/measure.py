"""The interface of a kind of measurement."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from pmuvet.log.model import Group, Trial
from pmuvet.measures.repeatability import Repeatability
from pmuvet.measures.tries import Try
from pmuvet.measures.units import Unit, amount, unit_of, where_expected


class PeriodScope(NamedTuple):
    """The trials to which one rule about periods is fitted."""

    name: str
    signals: str
    """What an overflow gives, in a finding's words."""
    claims_errata: bool
    """Whether a fault found in it also accounts for the trials of errata and of methods."""


class Measure(ABC):
    """The defaults claim nothing, so a kind is never taken for another."""

    name: str
    """The value of `measure` in check files, plans and logs."""
    counts_events = False
    """A try observes a count of events, which can be expected for each turn and compared between runs."""
    counts_overflows = False
    """A try observes what overflows give, and a trial logs their sum as `seen`."""
    has_period = False
    allows_wide_window = False
    uses_pebs = False
    overflows_once = False
    is_reloaded = False
    """The handler reloads the counter after each interrupt."""
    takes_script = False
    """The group's script programs the counter, and may sweep periods."""

    def unit_in(self, group: Group) -> Unit:
        """Of what a try expects and observes."""
        return unit_of(group.fields.get("counts", ""))

    def manner(self, attempt: Try) -> object:
        """Tries with the same effects and the same manner differ only in size."""
        return None

    def compare(self, group: Group, alike: Sequence[Try]) -> str:
        """A clause with what these deviating tries observed, its unit, and what was expected.

        They have the same effects and manner, and the most frequent comes first.
        """
        observed = [each.observed or 0 for each in alike]
        return f"the result was {amount(observed)} {where_expected(each.expected or 0 for each in alike)}"

    def describe(self, group: Group, attempt: Try) -> str | None:
        """What went wrong in a try, where a number would not say it."""
        return None

    def mistake(self, group: Group, attempt: Try) -> str | None:
        """Why a try says nothing about the processor, where the group itself is at fault."""
        return None

    def needs_quantity(self, role: str) -> str | None:
        """What cannot be judged, if anything, unless it is known what the event counts in the kernel."""
        return None

    @abstractmethod
    def judge(self, group: Group, trial: Trial, gated: bool) -> list[Try]:
        """One for each outcome. `gated` says that the counter's mode should have kept it from counting."""

    def counted(self, trial: Trial) -> bool | None:
        """Whether the counter moved in a trial that has valid tries, where the log shows it."""
        return None

    def slopes(self, attempt: Try) -> list[int]:
        """The events in `turns` turns on the measured counter, then on each in `also`, if it reads them."""
        return []

    def surplus_and_lost(self, attempt: Try) -> tuple[int, int] | None:
        return None

    def period_scope(self, group: Group) -> PeriodScope | None:
        return None

    def repeatability(self, tries: Sequence[Try]) -> Repeatability | None:
        return None
