"""What the model and the generator must know of one kind of core, and how a first boot finds that out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pmuvet.base.fields import parse_numbers
from pmuvet.log.model import Core
from pmuvet.plan.compiler import plan_line
from pmuvet.plan.scripts import compile_condition
from pmuvet.processors.aliases import generic_events
from pmuvet.processors.catalogue import Processor
from pmuvet.programs.actions import FIRST_FIXED, Register
from pmuvet.programs.promises import promises_of

_QUESTIONS = {
    "intel": {
        "full-width": "has_full_width",
        "pdcm": "has_pdcm",
        "wide-fixed": "cpuid(0xa, 0, EDX) >> 5 & 0xff == 48",
        "narrow-fixed": "cpuid(0xa, 0, EDX) >> 5 & 0xff == 40",
    },
    "amd": {"svm": "has_svm", "core-extension": "cpuid(0x80000001, 0, ECX) >> 23 & 1"},
}
DRIVERS = tuple(_QUESTIONS)
_FIXED_EVENTS = ("instructions", "cycles", "reference cycles")
_LEGACY_COUNTERS = {"intel": 8, "amd": 4}


@dataclass(frozen=True)
class PmuLayout:
    name: str
    driver: str
    version: int
    width: int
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
        if counter < FIRST_FIXED:
            return self.width
        return 48 if "wide-fixed" in self.features else 40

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


def question_lines(processors: Sequence[Processor]) -> Iterator[str]:
    """A check whose groups run only where a feature is there."""
    for driver, questions in _QUESTIONS.items():
        cpus = ",".join(each.name for each in processors if each.driver == driver)
        yield plan_line("check", {"id": "features", "cpus": cpus or "none"}, {})
        for feature, condition in questions.items():
            fields = {"kernel": "loop", "event": "0x200c0", "counter": "0..7", "turns": 1, "repeats": 1}
            yield plan_line(
                "group", fields | {"when": compile_condition(condition, driver)}, {"label": feature}
            )


def read_pmu(core: Core, processor: Processor) -> PmuLayout:
    """Takes a core that has run `question_lines`."""
    fields = core.fields
    groups = (group for check in core.checks for group in check.groups.values())
    features = {group.name for group in groups if group.should_run}
    busy = fields.get("busy", "").split(",")
    counters = [n for n in parse_numbers(fields["general"]) if str(n) not in busy]
    if features & {"wide-fixed", "narrow-fixed"}:
        names = (f"f{n}" for n in range(len(_FIXED_EVENTS)))
        free = (name for name in names if name in fields.get("fixed", "").split(",") and name not in busy)
        counters += (FIRST_FIXED + int(name[1:]) for name in free)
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
        tuple(counters),
        frozenset(features),
        promises,
        events,
    )
