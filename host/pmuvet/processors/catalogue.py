"""The processors that pmuvet knows, and how names, ranges and CPUID choose among them."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from pmuvet.base.errors import UsageError, unknown
from pmuvet.base.mistakes import misspelt
from pmuvet.processors.chips import (
    describe_processors,
    fact_tables,
    model_label,
    plain_name,
    read_index,
    read_rows,
    read_tables,
    row_vendors,
)
from pmuvet.processors.event_lists import NO_EVENTS, EventTable, load_table
from pmuvet.processors.facts import Facts, join_facts
from pmuvet.processors.generic import Event
from pmuvet.processors.registers import AMD, INTEL, NETBURST, Layout
from pmuvet.processors.signature import Match, Signature

DRIVERS = ("intel", "netburst", "amd", "zhaoxin")
FEATURES = ("pebs", "arch-pebs", "pdist", "anythread", "umask2", "hybrid")

_RANGE = ".."


@dataclass(frozen=True)
class Processor:
    """One kind of core of one chip."""

    name: str
    label: str
    driver: str
    general: int
    """General counters of one thread, with SMT on."""
    general_without_smt: int
    fixed: int = 0
    pebs: int = 0
    """The first so many general counters can do PEBS."""
    vendor: str = ""
    family: int | None = None
    models: list[int] = field(default_factory=list)
    core: int | None = None
    workarounds: Mapping[str, object] = field(default_factory=dict)
    """Fields of each of the plan's groups."""
    pebs_only: list[int] = field(default_factory=list)
    table: str | None = None
    """The maker's list of its events, for `load_table`."""
    pmu: str | None = None
    """libpfm4's name for it."""
    chip: str = ""
    core_label: str = ""
    unit: str = "cpu"
    """perf's name for its PMU, which on a hybrid chip tells the kinds of core apart."""
    line: str = ""
    """The series of cores in which a range counts generations."""
    features: frozenset[str] = frozenset()
    known: bool = True
    """False for a processor that stands for all of a maker's unknown models."""
    also: tuple[str, ...] = ()
    """Other processors' names that select this one too."""
    variant_of: str | None = None
    """The processor of which it is the server model."""
    matches: tuple[Match, ...] = ()
    users_events: EventTable | None = None
    """The maker's list with the user's files added."""
    only_libpfm: bool = False
    """It is one of libpfm4's tables that no row has, and has no events but those."""

    def __hash__(self) -> int:
        return hash((self.name, self.pmu))

    @property
    def facts(self) -> Facts:
        return facts_of(self.name, self.driver)

    @property
    def layout(self) -> Layout:
        return {"netburst": NETBURST, "amd": AMD}.get(self.driver, INTEL)

    @property
    def makers_events(self) -> EventTable:
        return load_table(self.table) if self.table else NO_EVENTS

    @property
    def events_table(self) -> EventTable:
        return self.users_events or self.makers_events

    @property
    def core_name(self) -> str:
        return plain_name(self.core_label)

    @property
    def has_architectural_events(self) -> bool:
        return self.driver == "intel" and not self.only_libpfm

    @property
    def event_notes(self) -> tuple[str, ...]:
        """Why it has so few names for events."""
        if self.users_events or (self.known and (self.table or self.pmu)):
            return ()
        new_model = "does not know this model: only the events that all have are named"
        cause = f"has no list of {self.label}'s events" if self.known else new_model
        return (f"pmuvet {cause}; --event-table adds more",)

    def has_field(self, name: str) -> bool:
        """Whether its event select may have this field of its layout."""
        if self.only_libpfm or name not in ("any", "in_tx", "in_tx_cp", "eq", "umask2"):
            return True
        return "anythread" in self.features if name == "any" else name in self.facts.select_fields

    def counts_without_pebs(self, event: Event) -> bool:
        return event.code & INTEL.event_bits not in self.pebs_only

    def can_do_pebs(self, event: Event, counter: int) -> bool:
        return counter < self.pebs and counter in (event.pebs_counters or [counter])

    def is_among(self, cpus: Iterable[str]) -> bool:
        """`cpus` has names, drivers, features or ranges; empty means all."""
        return not cpus or any(cpu == self.name or self.name in select(cpu) for cpu in cpus)

    def sibling(self, unit: str) -> "Processor | None":
        """The kind of core on the same chip that perf calls `unit`."""
        if unit == self.unit:
            return self
        return next((each for each in load_processors() if (each.chip, each.unit) == (self.chip, unit)), None)


@functools.cache
def load_processors() -> list[Processor]:
    return [Processor(**fields) for fields in describe_processors(read_rows(), read_index())]


@functools.cache
def facts_of(name: str, driver: str) -> Facts:
    """Takes what a log says of a core. A processor that this version does not know has its driver's."""
    every = read_tables()["every"]
    tables = [every["processor"], every.get(driver, {})]
    processor = next((each for each in load_processors() if each.name == name), None)
    if processor is None:
        return join_facts([*tables, every.get(name, {})])
    # The row for unknown models comes last in the file, but must not override the rows that join it.
    for chip, row in sorted(read_rows().items(), key=lambda item: "unknown" not in item[1]):
        tables += [facts for cpus, facts in fact_tables(chip, row) if facts and processor.is_among([cpus])]
    return join_facts(tables)


def processor_names() -> list[str]:
    return [processor.name for processor in load_processors()]


def find_processor(typed: str) -> Processor | None:
    """By any name that pmuvet prints, or libpfm4's. A hybrid chip's name means its P-core."""
    exact = (each for each in load_processors() if each.name == typed.lower())
    return next(exact, None) or _by_name().get(plain_name(typed))


@functools.cache
def _by_name() -> dict[str, Processor]:
    """Of two processors that share a name, the one for which it is the more particular has it."""
    processors = sorted(load_processors(), key=lambda each: each.unit not in ("cpu", "cpu_core"))
    names = [(each.name, each) for each in processors]
    names += [(each.label, each) for each in processors]
    names += [(each.core_label, each) for each in sorted(processors, key=lambda each: each.unit == "cpu")]
    names += [(name, each) for each in reversed(processors) if each.line == "amd" and (name := each.pmu)]
    names += [(name, each) for each in processors if not each.known and (name := each.pmu)]
    names += [(name, each) for each in processors for name in (each.table, each.pmu) if name]
    names += [(match.label, each) for each in processors for match in each.matches]
    for each in processors:
        row = read_tables().get(each.chip, {})
        names += [(label, each) for model in each.models if (label := model_label(row, model))]
        names += [(row["other_name"], each)] if "other_name" in row else []
    return {plain_name(name): each for name, each in reversed(names)}


@functools.cache
def select(selector: str) -> frozenset[str]:
    """The names of the processors that one item of `cpus` stands for."""
    processors, text = load_processors(), selector.strip().lower()
    if _RANGE in text:
        return _in_range(text)
    if text in DRIVERS or text in FEATURES:
        return frozenset(each.name for each in processors if text == each.driver or text in each.features)
    if also := {each.name for each in processors if text in each.also}:
        also |= {each.name for each in processors if text in (each.name, each.variant_of)}
        return frozenset(also)
    found = find_processor(text)
    if found is None:
        choices = [*processor_names(), *DRIVERS, *FEATURES, "or a range, such as sandybridge..skylake"]
        raise UsageError(misspelt("value", selector, choices))
    same_core = {each.name for each in processors if each.core_name == plain_name(text)}
    return frozenset(
        same_core | {each.name for each in processors if found.name in (each.name, each.variant_of)}
    )


def _in_range(text: str) -> frozenset[str]:
    first, _, last = (part.strip() for part in text.partition(_RANGE))
    ends = [_range_end(name) for name in (first, last) if name]
    if len({end.line for end in ends}) != 1:
        raise UsageError(f"the range {text!r} needs one or two ends in one line of cores, such as zen2..zen4")
    line = [each for each in load_processors() if each.line == ends[0].line]
    cores = list(dict.fromkeys(each.core_name for each in line))
    start = cores.index(ends[0].core_name) if first else 0
    stop = cores.index(ends[-1].core_name) + 1 if last else len(cores)
    if start >= stop:
        raise UsageError(f"the range {text!r} is empty; write the older core first")
    return frozenset(each.name for each in line if each.core_name in cores[start:stop])


def _range_end(name: str) -> Processor:
    found = find_processor(name)
    if found is None or not found.line:
        raise unknown("generation", name, (each.name for each in load_processors() if each.line))
    return found


def match_processor(signature: Signature) -> Processor | None:
    """The one that the runner takes from the plan."""
    return next((each for each in load_processors() if any(m.allows(signature) for m in each.matches)), None)


def microarchitecture(signature: Signature) -> str:
    """The name of the whole chip."""
    rows, found = read_rows(), match_processor(signature)
    if found and found.known:
        row = rows.get(found.chip, {"label": found.chip})
        return model_label(row, signature.model) or str(row["label"])
    # A row can name models of its family on which nothing runs.
    family = (row for row in rows.values() if row.get("family") == signature.family)
    labels = (model_label(row, signature.model) for row in family if signature.vendor in row_vendors(row))
    return next(filter(None, labels), "unknown")
