"""Says which counters can count an event."""

from pmuvet.events.model import Encoding


def counters_text(result: Encoding) -> str:
    places = []
    if result.general is None:
        places.append("any general counter")
    elif result.general:
        places.append("general " + ", ".join(map(str, result.general)))
    if result.fixed is not None:
        places.append(f"fixed {result.fixed}")
    traits = [word for word, holds in (("alone", result.alone), ("PEBS", result.precise)) if holds]
    return "; ".join([" or ".join(places) or "none", *traits])
