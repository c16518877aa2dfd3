"""What the measures share that load a counter with a period, and tally what its overflows give."""

from collections.abc import Sequence

from pmuvet.log.model import Group, Outcome, Trial
from pmuvet.measures.measure import Measure, PeriodScope
from pmuvet.measures.tries import Effect, Try, effects
from pmuvet.measures.units import Unit, amount, were, where_expected

INTERRUPTS = PeriodScope("interrupts", "interrupts", claims_errata=True)


class Periodic(Measure):
    """An outcome is SURPLUS, LOST, UNFLAGGED and STORM, with zeros at the end left off."""

    counts_overflows = True
    has_period = True
    unit = Unit("interrupt", "interrupts")

    def judge(self, group: Group, trial: Trial, gated: bool) -> list[Try]:
        return [_judge(group, outcome, times) for outcome, times in trial.outcomes.items()]

    def unit_in(self, group: Group) -> Unit:
        return self.unit

    def manner(self, attempt: Try) -> object:
        """Whether it was a storm."""
        return bool(attempt.numbers[3])

    def compare(self, group: Group, alike: Sequence[Try]) -> str:
        surplus, lost, unflagged, storms = zip(*(each.numbers for each in alike), strict=True)
        due = [each.expected for each in alike if each.expected is not None]
        clauses = []
        if any(storms):
            expected = f" where {self.unit.of(due)} {were(due)} expected" if due else ""
            clauses.append(f"an interrupt storm came{expected}")
        elif any(surplus) or any(lost):
            clauses.append(self._compare_number(surplus, lost, due))
        if Effect.UNFLAGGED in alike[0].effects:
            clauses.append(
                f"{self.unit.of(unflagged)} came with the overflow flag clear, which should be set"
            )
        return ", and ".join(clauses) or super().compare(group, alike)

    def _compare_number(self, surplus: Sequence[int], lost: Sequence[int], due: Sequence[int]) -> str:
        # Records are a period apart, or a little more, so their number is known only roughly.
        about = "about" if self.uses_pebs else ""
        if len(due) == len(surplus) and not any(lost):
            seen = [expected + extra for expected, extra in zip(due, surplus, strict=True)]
            return f"{self.unit.of(seen)} came {where_expected(due, about)}"
        if set(due) == set(lost) == {1} and not any(surplus):
            return f"no {self.unit.one} came where 1 was expected"
        extra = f"{self.unit.of(surplus)} too many came"
        if not any(lost):
            return f"{extra}, where each overflow should give one"
        missing = (
            f"{amount(lost)} of {about or 'the expected'} {self.unit.of(due)}" if due else self.unit.of(lost)
        )
        return f"{missing} {were(lost)} lost" + (f" and {extra}" if any(surplus) else "")

    def counted(self, trial: Trial) -> bool | None:
        return trial.totals["wrapped"] > 0 if "wrapped" in trial.totals else None

    def surplus_and_lost(self, attempt: Try) -> tuple[int, int] | None:
        return attempt.numbers[0], attempt.numbers[1]


def _judge(group: Group, outcome: Outcome, times: int) -> Try:
    surplus, lost, unflagged, storm = outcome.numbers
    found = effects(bool(surplus or storm), bool(lost), bool(unflagged) and group.judges("unflagged"))
    deviation = surplus - lost
    observed = None if outcome.expected is None else outcome.expected + deviation
    return Try(times, outcome.numbers, outcome.expected, observed, deviation, found)
