"""Splits a capture into boots, and charges each lost record to the check that needed it."""

from pmuvet.base.fields import parse_number
from pmuvet.log.capture import Capture
from pmuvet.log.model import Boot, Check, Core, Fields, Group, Problem
from pmuvet.log.records import Damaged, Record, scan
from pmuvet.log.resumed import drop_superseded
from pmuvet.log.silent import note_silent_processors
from pmuvet.log.topology import add_processors, each_processor, number_cores, sharers
from pmuvet.log.trial_records import add_trial

FORMAT = "1"
_PROSE = ("title", "source", "source_amd", "prediction", "says", "decoded")


def read_log(capture: Capture, copy: list[str] | None = None) -> list[Boot]:
    """Always gives at least one boot; a capture without records gives one that says so.

    `copy` gets a line for each record. Those lines are a log that gives the same boots.
    """
    readers: list[_BootReader] = []
    by_id: dict[str, _BootReader] = {}
    # Boots may be interleaved, so a damaged line waits for one that misses a record there.
    # If none does, it falls to the boot that spoke last before it.
    unclaimed: list[tuple[Damaged, _BootReader | None]] = []
    current: _BootReader | None = None
    for item in scan(capture):
        if copy is not None:
            copy.append(item.text)
        if isinstance(item, Damaged):
            unclaimed.append((item, current))
            continue
        current = by_id.get(item.boot)
        if current is None or not current.is_continued_by(item):
            current = by_id[item.boot] = _BootReader(item.boot)
            readers.append(current)
        own: list[Damaged] = []
        while unclaimed and len(own) < current.missing(item) and unclaimed[-1][0].line >= current.line:
            own.append(unclaimed.pop()[0])
        current.add(item, own[::-1])
    if not readers:
        never_started = Problem(None, "the log holds no record: the runner never started")
        return [Boot(None, problems=[_damage(item) for item, _ in unclaimed] or [never_started])]
    left: dict[_BootReader, list[Damaged]] = {reader: [] for reader in readers}
    for damaged, reader in unclaimed:
        left[reader or readers[0]].append(damaged)
    for reader in readers:
        reader.finish(left[reader])
    return _nest_narrowings(drop_superseded([reader.boot for reader in readers]))


def _nest_narrowings(boots: list[Boot]) -> list[Boot]:
    """One whose first boot is not in the log stands alone."""
    kept: list[Boot] = []
    for boot in boots:
        name = boot.begin.get("narrows")
        first = next((each for each in reversed(kept) if each.id == name), None) if name else None
        (first.narrowings if first else kept).append(boot)
    return kept


def _damage(item: Damaged) -> Problem:
    return Problem(item.line, "the record is damaged: its checksum does not match")


class _BootReader:
    def __init__(self, boot_id: str) -> None:
        self.boot = Boot(boot_id)
        self._last: Record | None = None
        self._check: Check | None = None
        self._unclaimed: list[Problem] = []
        """Losses since the last check ended."""
        self._last_trial: int | None = 0
        """None if the trials are not numbered."""
        self._prose: dict[int, Fields] = {}
        self._ended = False
        self._readable = True

    def is_continued_by(self, record: Record) -> bool:
        if record.boot != self.boot.id:
            return False
        return self._last is None or record.sequence > self._last.sequence or self._is_echo(record)

    @property
    def line(self) -> int:
        """That of its last record so far."""
        return self._last.line if self._last else 0

    def missing(self, record: Record) -> int:
        return record.sequence - (self._last.sequence + 1 if self._last else 0)

    def add(self, record: Record, damaged: list[Damaged]) -> None:
        for item in damaged:
            self._lose(_damage(item))
        if (unseen := self.missing(record) - len(damaged)) > 0:
            lost = "a record is" if unseen == 1 else f"{unseen} records are"
            self._lose(Problem(record.line, f"{lost} missing before this line"))
        if self._readable and not self._is_echo(record):
            try:
                self._take(record)
            except (KeyError, ValueError):
                self._lose(Problem(record.line, f"the {record.type} record has a missing or bad field"))
        self._last = record

    def finish(self, damaged: list[Damaged]) -> None:
        """Damaged lines before its last record stand for none of its own, and cost no check anything."""
        if strays := [_damage(item) for item in damaged if item.line < self.line]:
            self.boot.problems += strays
            self.boot.problems.sort(key=lambda problem: problem.line or self.line)
        damaged = damaged[len(strays) :]
        for item in damaged:
            self._lose(_damage(item))
        if self._readable and not self._ended and self._last:
            line = damaged[-1].line if damaged else self._last.line
            where = ""
            if self._check and self._last_trial is not None:
                self.boot.stopped_in = self._last_trial + 1
                where = f" in trial {self.boot.stopped_in} ({self._check.id}),"
            self._lose(Problem(line, f"the log stops here,{where} without its end record"))
        note_silent_processors(self.boot)
        number_cores(self.boot)

    def _is_echo(self, record: Record) -> bool:
        """Console redirection can put a record on the wire twice."""
        last = self._last
        return last is not None and (record.sequence, record.fields) == (last.sequence, last.fields)

    def _lose(self, problem: Problem) -> None:
        self.boot.problems.append(problem)
        (self._check.problems if self._check else self._unclaimed).append(problem)

    def _take(self, record: Record) -> None:
        fields = record.fields
        if record.type == "trial" or (record.type == "event" and "n" in fields):
            self._last_trial = parse_number(fields["n"]) if "n" in fields else None
        if record.type in ("check", "group"):
            fields = self._with_prose(record)
        match record.type:
            case "begin":
                self.boot.begin = fields
                if "stopped" in fields:
                    self.boot.problems.append(Problem(None, f"the search stopped early: {fields['stopped']}"))
                if fields.get("format") != FORMAT:
                    self._readable = False
                    self._lose(Problem(record.line, f"only log format {FORMAT} can be read"))
            case "machine":
                self.boot.machine = fields
            case "microcode":
                self.boot.microcode += each_processor(fields)
            case "processors":
                add_processors(self.boot, fields)
            case "core":
                self._close(record)
                self.boot.cores.append(Core(fields))
            case "check":
                self._close(record)
                self._open(Check(fields["id"], fields))
            case "group" if self._check:
                number, ring, planned = (
                    parse_number(fields.get(key, "0")) for key in ("g", "ring", "trials")
                )
                self._check.groups[number] = Group(number, fields, ring, planned)
            case "trial" if self._check:
                group = self._check.groups.get(int(fields["g"]))
                if group:
                    core = self.boot.cores[-1]
                    shared = sharers(self.boot, core, fields["cpus"]) if "cpus" in fields else None
                    add_trial(group, record, core.cpus, shared)
                elif not self._check.problems:
                    self._lose(Problem(record.line, "the trial belongs to no group"))
            case "scan" | "event" | "about" if self._check:
                self._check.scans.add(record)
            case "done":
                self._done(record)
            case "note":
                self.boot.notes.append(fields["text"])
            case "error":
                details = "".join(
                    f", {key} {fields[key]}" for key in ("line", "vector", "rip") if key in fields
                )
                who = "the Linux runner" if self.boot.runner == "linux" else "the firmware"
                self._lose(Problem(record.line, f"{who} stopped: {fields.get('text', '')}{details}"))
            case "end":
                self._close(record)
                self._end(record)

    def _with_prose(self, record: Record) -> Fields:
        """A line of the plan has its wording only in its first record, which the later ones name."""
        first = record.fields.get("prose", "")
        if first.isdecimal():
            return self._prose.get(int(first), {}) | record.fields
        self._prose[record.sequence] = {key: record.fields[key] for key in _PROSE if key in record.fields}
        return record.fields

    def _open(self, check: Check) -> None:
        if not self.boot.cores:
            self.boot.cores.append(Core({}))
        core = self.boot.cores[-1]
        if not core.fields:
            check.problems.append(Problem(None, "the record that describes its core is lost"))
        if core.fields.get("driver") == "amd" and "source_amd" in check.fields:
            check.fields["source"] = check.fields["source_amd"]
        core.checks.append(check)
        self._check = check
        self._unclaimed = []

    def _close(self, record: Record) -> None:
        if self._check and not self._check.problems:
            self._lose(Problem(record.line, f"{self._check.id} has no done record"))
        self._check = None

    def _done(self, record: Record) -> None:
        check_id = record.fields["id"]
        if self._check is None or self._check.id != check_id:
            losses = self._check.problems[-1:] if self._check else self._unclaimed
            self._close(record)
            self._open(Check(check_id, {}, problems=list(losses)))
            if not losses:
                self._lose(Problem(record.line, f"{check_id} has no check record"))
        self._check = None

    def _end(self, record: Record) -> None:
        self._ended = True
        status = record.fields.get("status")
        if status == "no-pmu":
            reasons = [core.fields["reason"] for core in self.boot.cores if "reason" in core.fields]
            self.boot.problems.append(Problem(None, ": ".join(["there is no usable PMU", *reasons[:1]])))
        elif status != "complete" and not self.boot.problems:
            self.boot.problems.append(Problem(record.line, f"the run ended with status {status}"))
