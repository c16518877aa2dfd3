"""Whether chance accounts for the difference between two rates."""

from pmuvet.judge.statistics import fisher_greater


def two_sided(hits: int, tries: int, other_hits: int, other_tries: int) -> float:
    """The p-value of Fisher's exact test."""
    return 2 * min(
        fisher_greater(hits, tries, other_hits, other_tries),
        fisher_greater(other_hits, other_tries, hits, tries),
    )
