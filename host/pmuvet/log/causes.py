"""The log's reasons for an invalid try (docs/formats.md), in words."""

_CAUSES = {
    "smi": "SMIs",
    "gap": "TSC gaps such as SMIs leave",
    "exit": "exits from the guest",
    "nmi": "foreign NMIs",
    "sibling": "a sibling that left its state",
    "readback": "a control register that did not hold what was written",
    "full": "a full PEBS buffer",
    "unlearnt": "too few PEBS records to measure their spacing",
    "interrupt": "interrupts",
    "preempted": "preemption",
    "migrated": "a move to another CPU",
    "page-fault": "page faults",
    "multiplexed": "multiplexed counters",
    "throttled": "Linux's throttling of samples",
}


def name_cause(reason: str) -> str:
    return _CAUSES.get(reason, reason)


def describe_cause(reason: str) -> str:
    """With the log's own word, where that is one of the field's."""
    return f"{_CAUSES[reason]} ({reason})" if reason in _CAUSES.keys() - {"unlearnt"} else name_cause(reason)
