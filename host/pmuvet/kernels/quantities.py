"""What an event should count, as a sum of kernels' quantities, such as `conditional-not_taken`."""

import functools
import re
from collections.abc import Mapping

_TERM = re.compile(r"([+-]?)(?:(\d+)\*)?([a-z]\w*)")


@functools.cache
def terms_of(quantity: str) -> Mapping[str, int]:
    """The factor of each."""
    return {name: int(sign + (factor or "1")) for sign, factor, name in _TERM.findall(quantity)}


def value_of(quantity: str, declared: Mapping[str, int]) -> int | None:
    """None if one of its terms is not known."""
    terms = terms_of(quantity)
    if not terms or not terms.keys() <= declared.keys():
        return None
    return sum(factor * declared[name] for name, factor in terms.items())
