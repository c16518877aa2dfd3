"""What the model and the generator must know of one kind of core, as a log gives it."""

from dataclasses import dataclass
from functools import cached_property

from pmuvet.base.errors import UsageError
from pmuvet.base.fields import parse_numbers
from pmuvet.log.model import Boot, Fields
from pmuvet.processors.aliases import generic_events
from pmuvet.processors.catalogue import Processor, find_processor
from pmuvet.programs.actions import FIRST_FIXED, Register
from pmuvet.programs.promises import promises_of

NEEDS_STICK = "generated programs write the PMU's registers, so they need the stick, and not Linux's runner"
DRIVERS = ("intel", "amd")
_FIXED_EVENTS = ("instructions", "cycles", "reference cycles")
_LEGACY_COUNTERS = {"intel": 8, "amd": 4}


@dataclass(frozen=True)
class PmuLayout:
    name: str
    driver: str
    version: int
    width: int
    fixed_width: int
    counters: tuple[int, ...]
    """Those that the machine's firmware leaves free. The general ones come first."""
    features: frozenset[str]
    promises: frozenset[str]
    events: tuple[tuple[int, str], ...]
    """Each select's event bits, and what it counts."""

    @cached_property
    def all_bits(self) -> int:
        return sum(1 << counter for counter in self.counters)

    @property
    def has_global_control(self) -> bool:
        return "global" in self.features

    def width_of(self, counter: int) -> int:
        return self.width if counter < FIRST_FIXED else self.fixed_width

    def counted_by(self, counter: int, event: int) -> str | None:
        return (
            _FIXED_EVENTS[counter - FIRST_FIXED] if counter >= FIRST_FIXED else dict(self.events).get(event)
        )

    def selects(self, counter: int) -> list[Register]:
        """A general counter's select, at each of its addresses."""
        names = ("PERF_CTL", "LEGACY_PERFEVTSEL") if self.driver == "amd" else ("V6_PERFEVTSEL", "PERFEVTSEL")
        return [Register(name, counter) for name in self._present(counter, *names)]

    def counts(self, counter: int) -> list[Register]:
        """A counter, at each of its addresses."""
        if counter >= FIRST_FIXED:
            names = ["FIXED_CTR", "V6_FIXED_CTR"] if self.version >= 6 else ["FIXED_CTR"]
        elif self.driver == "amd":
            names = self._present(counter, "PERF_CTR", "LEGACY_PMC")
        else:
            names = self._present(counter, "V6_PMC", "PMC")
            if "PMC" in names and "full-width" in self.features:
                names.insert(0, "A_PMC")
        return [Register(name, counter) for name in names]

    def _present(self, counter: int, newer: str, older: str) -> list[str]:
        if self.version < 6 and "core-extension" not in self.features:
            return [older]
        return [newer, older] if counter < _LEGACY_COUNTERS[self.driver] else [newer]


def read_pmus(boot: Boot) -> list[PmuLayout]:
    """One for each kind of core."""
    if boot.runner == "linux":
        raise UsageError(NEEDS_STICK)
    cores = [kind[0].fields for kind in boot.kinds if kind[0].fields.get("driver") in DRIVERS]
    if not all("features" in each for each in cores):
        raise UsageError("the log does not list the PMU's features; make one with this version of pmuvet")
    pmus = [_read_pmu(each, known) for each in cores if (known := find_processor(each["name"]))]
    if not (pmus := [each for each in pmus if each.counters and each.events]):
        raise UsageError(
            "generated programs are for Intel's architectural PMU and for AMD's; this has neither"
        )
    return pmus


def _read_pmu(fields: Fields, processor: Processor) -> PmuLayout:
    features = set(fields["features"].split(","))
    busy = fields.get("busy", "").split(",")
    counters = [n for n in parse_numbers(fields["general"]) if str(n) not in busy]
    fixed = set(fields.get("fixed", "").split(",")) - set(busy)
    counters += (FIRST_FIXED + n for n in range(len(_FIXED_EVENTS)) if f"f{n}" in fixed)
    version, width = int(fields.get("version", "1")), int(fields["width"])
    derived = {
        "global": version >= 2,
        "status-set": version >= (2 if processor.driver == "amd" else 4),
        # Before version 4 a freeze would stop the firmware's counters too.
        "freeze": "pdcm" in features and version >= (4 if any(busy) else 2),
    }
    features |= {name for name, has in derived.items() if has}
    events = tuple(
        (event.code, name)
        for name in ("instructions", "branches", "cycles")
        if (event := generic_events(processor).get(name))
        and set(event.general) >= set(range(processor.general))
    )
    promises = promises_of(processor, features)
    return PmuLayout(
        fields["name"],
        processor.driver,
        version,
        width,
        int(fields.get("fixed_width", width)),
        tuple(counters),
        frozenset(features),
        promises,
        events,
    )
