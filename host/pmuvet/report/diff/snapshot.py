"""What a comparison needs of a run in report.json."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pmuvet.base.errors import UsageError
from pmuvet.log.model import Boot
from pmuvet.log.source import Hypervisor
from pmuvet.measures import MEASURES
from pmuvet.report.folder.files import REPORT
from pmuvet.report.forms.json_report import FORMAT
from pmuvet.report.words.machine import hypervisor
from pmuvet.report.words.warnings import Kind, RunWarning

_SWEPT = ("mode", "period", "turns", "share", "preload", "filter")

Json = dict[str, Any]
_Kept = TypeVar("_Kept")


class CheckKey(NamedTuple):
    id: str
    core: str | None
    """None for the first kind of core."""

    def __str__(self) -> str:
        return f"{self.id} on {self.core}" if self.core else self.id


class GroupKey(NamedTuple):
    check: CheckKey
    role: str
    name: str
    event: str
    kernel: str
    measure: str
    ring: int

    def __str__(self) -> str:
        return f"{self.role} '{self.name}' (kernel {self.kernel}, ring {self.ring})"


class TrialKey(NamedTuple):
    counter: str
    thread: int
    sibling: str
    """With SMT off there is none, which is as quiet as `halt` and pairs with it."""
    others: tuple[object, ...]

    @property
    def needs_smt(self) -> bool:
        return self.thread != 0 or self.sibling != "halt"


class Tally(NamedTuple):
    tries: int = 0
    deviating: int = 0


class ReportedCore(NamedTuple):
    has_smt: bool
    counters: tuple[str, ...]
    """Empty if the log does not list them."""


class ReportedCount(NamedTuple):
    expected: int
    observed: int
    slack: int
    """How far off it may be, where the writes' own cost is not known."""


@dataclass
class ReportedGroup:
    points: dict[TrialKey, Tally] = field(default_factory=dict)
    """Of its valid trials."""
    counts: dict[TrialKey, ReportedCount] = field(default_factory=dict)
    """Of the trials whose tries agree, but for an outlier."""
    deviations: set[int] = field(default_factory=set)
    """All that were seen."""

    @property
    def tries(self) -> int:
        return sum(tally.tries for tally in self.points.values())

    @property
    def deviating(self) -> int:
        return sum(tally.deviating for tally in self.points.values())


@dataclass(frozen=True)
class Snapshot:
    name: str | None
    log: str
    source: str
    problems: list[str]
    microcode: str | None
    machine: dict[str, object]
    checks: dict[CheckKey, Json]
    findings: list[Json]
    groups: dict[GroupKey, ReportedGroup]
    warnings: list[RunWarning] | None = None
    """None for a report that does not list them."""
    surveyed: dict[CheckKey, str] = field(default_factory=dict)
    """What a survey says of each event, under its name, and of each miscounted form."""
    hypervisor: str | None = None
    """For a guest, such words as `KVM 6.12.43 on a simulated chip`."""
    cores: dict[str | None, ReportedCore] = field(default_factory=dict)
    """By the `core` of a CheckKey."""

    @property
    def origin(self) -> str:
        return self.hypervisor or self.source

    @property
    def label(self) -> str:
        return self.name or self.log


def read_report(path: Path) -> list[Snapshot]:
    """Takes a report's folder, or its JSON file."""
    return read_document(path / REPORT if path.is_dir() else path, lambda _, snapshot: snapshot)[1]


def read_document(file: Path, keep: Callable[[Json, Snapshot], _Kept]) -> tuple[Json, list[_Kept]]:
    """Each run is reduced to what `keep` gives as it is read, since a fleet's would not fit in memory."""

    kept: list[_Kept] = []

    def reduce(entry: Json) -> object:
        if "trials" not in entry or "checks" not in entry:
            return entry
        kept.append(keep(entry, _snapshot(entry)))
        return None

    try:
        document = json.loads(file.read_bytes(), parse_float=_number, object_hook=reduce)
        if document["format"] != FORMAT:
            raise UsageError(f"{file}: only report format {FORMAT} can be read")
        if document["runs"] != [None] * len(kept):
            raise ValueError("a run lacks its checks or its trials")
        return document, kept
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(f"{file} is not a report of pmuvet; `pmuvet report LOG -o DIR` makes one") from error


def _number(text: str) -> float:
    """To JSON, and to tools that rewrite it, 3.0 is 3."""
    return int(float(text)) if float(text).is_integer() else float(text)


def _snapshot(run: Json) -> Snapshot:
    cpu = run["cpu"]

    def key(name: str, core: str | None) -> CheckKey:
        return CheckKey(name, None if core == cpu["name"] else core)

    without_fixed = {core.get("name") for core in run["cores"] if not core.get("fixed")}
    groups: dict[GroupKey, ReportedGroup] = defaultdict(ReportedGroup)
    for trial in run["trials"]:
        parts = (trial[part] for part in ("role", "group", "event", "kernel", "measure", "ring"))
        group = groups[GroupKey(key(trial["check"], trial["core"]), *parts)]
        _add(group, trial, trial["core"] in without_fixed)
    identity = "{vendor} family {family}, model {model}, stepping {stepping}".format_map(cpu)
    # A report that has no `hypervisor` still has the record that shows it.
    boot = Boot(None, machine=run["machine"])
    guest = run.get("hypervisor") or hypervisor(boot)
    cores = {key("", core.get("name")).core: _core(core) for core in run["cores"]}
    machine = {
        "processor": identity,
        "SMT": cpu["smt"],
        "firmware": run["machine"].get("firmware"),
        "source": run["source"],
        "hypervisor": _describe_hypervisor(guest) if guest else "none",
        "counters": "; ".join(",".join(core.counters) for core in cores.values() if core.counters) or None,
        "runner": run.get("runner", "firmware"),
    }
    return Snapshot(
        name=run["name"],
        log=str(run["log"]),
        source=run["source"],
        problems=[problem["text"] for problem in run["problems"]],
        microcode=cpu["microcode"],
        machine=machine if run["machine"] else {},
        checks={
            key(check["id"], check["core"]): _check(check)
            for check in run["checks"]
            if check["verdict"] != "not_applicable"
        },
        findings=[
            {part: each[part] for part in ("kind", "value", "range", "scope", "checks", "text")}
            | {"expected": each.get("expected", False)}
            for each in run["findings"]
        ],
        groups=dict(groups),
        warnings=_warnings(run["warnings"]) if "warnings" in run else None,
        surveyed={key(name, core): text for name, core, text in _surveyed(run)},
        hypervisor=str(guest["text"]) if guest else None,
        cores=cores,
    )


def _describe_hypervisor(guest: Json) -> str:
    return " ".join([str(Hypervisor(guest["name"], guest["version"])), *guest["arguments"]])


def _core(fields: Json) -> ReportedCore:
    counters = (name for kind in ("general", "fixed") for name in fields.get(kind, "").split(","))
    return ReportedCore(fields.get("smt") != "off", tuple(filter(None, counters)))


def _check(check: Json) -> Json:
    return {
        "verdict": check["verdict"],
        "rate": check["rate"],
        "expectation": check.get("expectation"),
        "known_faults": [str(fault["text"]) for fault in check.get("known_faults", ())],
        "limit": _limit(check.get("analysis") or {}),
    }


def _limit(analysis: Json) -> tuple[str, Tally] | None:
    """Whether a driver's limit on periods is still needed, and the tries without it on which that rests."""
    if not {"conclusion", "forms"} <= analysis.keys():
        return None
    tally = Tally(*(sum(form["without"][part] for form in analysis["forms"]) for part in Tally._fields))
    return re.sub(r" in \d+ overflows$", "", analysis["conclusion"]), tally


def _surveyed(run: Json) -> Iterator[tuple[str, str | None, str]]:
    for event in run.get("events", ()):
        out = ", ".join(f"{miss['out_by']:+.2g} on {miss['kernel']}" for miss in event["out"])
        failed = [f"fails the test of {test['name']}" for test in event["tests"] if test["result"] == "fails"]
        details = "; ".join(filter(None, [out, event["formula"], *failed]))
        yield event["name"], event["core"], event["class"] + (f" ({details})" if details else "")
    for metric in run.get("metrics", ()):
        yield f"metric {metric['name']}", metric["core"], metric["class"]
    if opcodes := run.get("opcodes"):
        yield from ((each["form"], each["core"], "counted right") for each in opcodes["counts"])
        wrong: dict[tuple[str, str | None], dict[str, None]] = defaultdict(dict)
        for each in opcodes["miscounted"]:
            wrong[each["form"], each["core"]][
                f"{each['event']} {each['observed']:.2g}, not {each['expected']}"
            ] = None
        yield from ((form, core, "; ".join(texts)) for (form, core), texts in wrong.items())


def _warnings(entries: list[Json]) -> list[RunWarning]:
    """Less the kinds that a later release added."""
    return [
        RunWarning(Kind(each["kind"]), int(each["number"]), list(map(str, each["checks"])), str(each["text"]))
        for each in entries
        if each["kind"] in list(Kind)
    ]


def _add(group: ReportedGroup, trial: Json, without_fixed: bool) -> None:
    if not trial["valid"]:
        return
    sibling = "halt" if trial["sibling"] == "none" else trial["sibling"]
    point = TrialKey(str(trial["counter"]), trial["thread"], sibling, tuple(trial[part] for part in _SWEPT))
    tries, deviating = group.points.get(point, Tally())
    observed: Counter[int] = Counter()
    for attempt in trial["tries"]:
        tries += attempt["times"]
        deviating += attempt["times"] * bool(attempt["effects"])
        # Reference cycles move in steps, so a try can differ from what is expected and not deviate.
        is_right = attempt.get("deviation") == 0 and attempt.get("intercept") is None
        observed[trial["expected"] if is_right else attempt["observed"]] += attempt["times"]
    group.points[point] = Tally(tries, deviating)
    measure = MEASURES.get(trial["measure"])
    if measure and measure.counts_events and trial["expected"] is not None:
        group.deviations |= {value - trial["expected"] for value in observed}
        usual, times = observed.most_common(1)[0]
        if times >= max(observed.total() - 1, 2):
            unsure = without_fixed and trial["intercept"] is not None and usual != trial["expected"]
            group.counts[point] = ReportedCount(trial["expected"], usual, int(unsure))
