"""`pmuvet discover`."""

import inspect
from typing import Any

from pmuvet.cli.run import run
from pmuvet.findings.deviations import DISCOVERY


def discover(**options: Any) -> None:
    """Sweep periods, counters, siblings and lengths with no model, and infer the rule of any fault."""
    run(only=[DISCOVERY], **options)


# Typer reads the options from the signature: they are those of `run`, less the choice of checks.
_SHARED = inspect.signature(run)
discover.__signature__ = _SHARED.replace(  # type: ignore[attr-defined]
    parameters=[
        each for each in _SHARED.parameters.values() if each.name not in ("only", "experiment", "event_table")
    ]
)
discover.__annotations__ = run.__annotations__
