"""Takes an event string apart, in the syntax of libpfm4, perf or nanoBench. No processor is needed."""

import re
from dataclasses import dataclass, field

from pmuvet.events.model import EventError
from pmuvet.events.modifiers import read_setting
from pmuvet.processors.event_files import CORE_UNITS

RAW = re.compile(r"(?:r|0x|r0x)([0-9a-f]+)", re.IGNORECASE)
HIGHEST_PRECISION = 3

_SLASHED = re.compile(r"([^/]+)/((?:'[^']*'|[^/'])*)/:?([^/]*)")
_TERM = re.compile(r"(?:'[^']*'|[^,'])+")
_PRECISE = re.compile("[ukhGHSDIWebR]*p[ukhpGHSDIWebR]*|[uk]*P[uk]*")
_FLAGS = ("edge", "inv", "any", "pc", "in_tx", "in_tx_cp", "eq")
_SECOND_BITS = {"config1": 64, "offcore_rsp": 64, "snoop_rsp": 64, "frontend": 24, "ldlat": 16}
# These shape perf's output, and neither the register nor the period.
_OUTPUT_TERMS = (
    *("name", "metric-id", "time", "call-graph", "stack-size", "max-stack", "nr", "branch_type", "percore"),
    *("inherit", "no-inherit", "overwrite", "no-overwrite", "aux-output", "aux-sample-size"),
)
_NANOBENCH = re.compile(
    r"([0-9a-f]{2,3})\.([0-9a-f]{2,4})((?:\.[\w=]+)*)(?::(\S+))?(?:\s+\S+)?", re.IGNORECASE
)
_NANOBENCH_TERMS = {
    **{"cmsk": "cmask", "anyt": "any", "edg": "edge", "inv": "inv"},
    **{"msr_3f6h": "ldlat", "msr_pf": "frontend", "msr_rsp0": "offcore_rsp", "msr_rsp1": "offcore_rsp"},
}
_INTELS_MASK = re.compile("u0x[0-9a-f]{1,4}", re.IGNORECASE)
_INTELS_WORDS = {"sup": "k", "user": "u", "perf_metrics": None}
_SHARES = {
    **{"RETIRING": "topdown-retiring", "BAD_SPECULATION": "topdown-bad-spec"},
    **{"FRONTEND_BOUND": "topdown-fe-bound", "BACKEND_BOUND": "topdown-be-bound"},
    **{"HEAVY_OPERATIONS": "topdown-heavy-ops", "BRANCH_MISPREDICTS": "topdown-br-mispredict"},
    **{"FETCH_LATENCY": "topdown-fetch-lat", "MEMORY_BOUND": "topdown-mem-bound"},
}
_LIST_ITEM = re.compile(r"\{([^{}]*)\}(?::(\w+))?|(?:/(?:'[^']*'|[^/'{}])*/|@[^@]*@|[^,/{}])+")


@dataclass
class Parts:
    pmu: str = ""
    """What stands before `::` or `/`, in lower case."""
    words: list[str] = field(default_factory=list)
    """The name or raw value, then unit masks and modifiers. The first is empty if terms give the code."""
    terms: list[str] = field(default_factory=list)
    """Those that set fields of the event select."""
    second: int | None = None
    """The value of the event's second MSR."""
    perf_form: bool = False
    precision: int = 0
    period: int | None = None
    frequency: int | None = None
    counter: int | None = None
    alone: bool = False


def parse(typed: str) -> Parts:
    text, parts = _respelt(typed.strip()), Parts()
    if match := _NANOBENCH.fullmatch(text):
        _read_nanobench(parts, match)
        tail = match[4] or ""
    elif match := _SLASHED.fullmatch(text):
        _read_slashed(parts, match[1], match[2])
        tail = match[3]
    elif "/" in text:
        raise EventError(f"{typed!r} is not of the form cpu/event=0xc0,umask=0x01/k")
    else:
        pmu, _, text = text.rpartition("::")
        head, colon, tail = text.partition(":")
        parts.pmu, parts.words = pmu.lower(), head.split(".")
        tail = tail or colon
    words = re.split("[:.]", tail) if tail else []
    if not all([*parts.words, *words]):
        raise EventError(f"{typed!r} has an empty part; write EVENT[:UNIT_MASK...][:MODIFIER[=VALUE]...]")
    for word in filter(_PRECISE.fullmatch, words):
        parts.precision += HIGHEST_PRECISION if "P" in word else word.count("p")
    if parts.precision > HIGHEST_PRECISION:
        raise EventError(f"{typed!r} asks for too much precision; the most is :ppp")
    if not parts.words:
        parts.words = [""]
    parts.terms += [f"umask={word[1:]}" for word in words if _INTELS_MASK.fullmatch(word)]
    words = [word for word in words if not _INTELS_MASK.fullmatch(word)]
    # libpfm4 has an ldlat of its own.
    parts.words += [word for word in words if word.lower().startswith("ldlat") or not _take(parts, word)]
    return parts


def _respelt(text: str) -> str:
    """Takes the forms of metrics' formulas: perf's `cpu@...@`, and Intel's names and modifiers."""
    if of_pmu := re.fullmatch(r"([\w.]+)@(.*)@(\w*)", text):
        return "/".join(of_pmu.groups()).replace("\\", "")
    if share := re.fullmatch(r"PERF_METRICS\.(\w+)", text.upper()):
        return _SHARES.get(share[1], text)
    head, *words = text.split(":")
    spelt = (
        _INTELS_WORDS.get(word.lower(), re.sub("(?i)^ocr_msr_val=", "offcore_rsp=", word)) for word in words
    )
    return ":".join([head, *(word for word in spelt if word is not None)])


def _take(parts: Parts, term: str) -> bool:
    """Takes a term that sets no field of the event select."""
    name = term.lower().partition("=")[0]
    if "=" not in term:
        return False
    if name in _SECOND_BITS:
        parts.second = (parts.second or 0) | read_setting(term, range(1 << _SECOND_BITS[name]))
    elif name == "period":
        parts.period = read_setting(term, range(1, 1 << 63))
    elif name == "freq":
        parts.frequency = read_setting(term, range(1, 1 << 63))
    elif name == "precise":
        parts.precision = read_setting(term, range(HIGHEST_PRECISION + 1))
    else:
        return False
    return True


def _read_slashed(parts: Parts, head: str, inside: str) -> None:
    parts.perf_form = True
    names = [] if head.lower() in CORE_UNITS else [head]
    parts.pmu = "" if names else head.lower()
    for term in (re.sub(r"\s*=\s*", "=", each.strip()) for each in _TERM.findall(inside)):
        key, equals, value = term.lower().partition("=")
        if not term or key in _OUTPUT_TERMS or _take(parts, term):
            continue
        if not equals and key not in _FLAGS:
            names.append(term)
        elif key == "event" and value[:1].isalpha():
            names.append(value)
        else:
            parts.terms.append(term.lower())
    if not parts.pmu and (
        len(names) > 1 or any(term.startswith(("event=", "config=")) for term in parts.terms)
    ):
        raise EventError(f"{head!r} is not a core's PMU; choose from: {', '.join(CORE_UNITS)}")
    if len(names) > 1:
        raise EventError(f"{head}/{inside}/ names more than one event: {', '.join(names)}")
    parts.words = re.split("[:.]", names[0]) if names else []


def _read_nanobench(parts: Parts, match: re.Match[str]) -> None:
    parts.terms = [f"event=0x{match[1]}", f"umask=0x{match[2]}"]
    for option in filter(None, match[3].split(".")):
        key, equals, value = option.lower().partition("=")
        if key == "takenalone":
            parts.alone = True
        elif key == "ctr":
            parts.counter = read_setting(option, range(32))
        elif key not in _NANOBENCH_TERMS:
            choices = "CMSK, AnyT, EDG, INV, TakenAlone, CTR, MSR_3F6H, MSR_PF, MSR_RSP0, MSR_RSP1"
            raise EventError(f"{match[0]!r} has the unknown option {option!r}; choose from: {choices}")
        elif not _take(parts, term := _NANOBENCH_TERMS[key] + equals + value):
            parts.terms.append(term)


def split_list(text: str) -> list[list[str]]:
    """perf's list of events, as groups that count together: `a,{b,c}:u` is `[[a], [b:u, c:u]]`."""
    items = list(_LIST_ITEM.finditer(text.strip()))
    if re.sub(r"[,\s]", "", _LIST_ITEM.sub("", text)) or not any(sign in text for sign in ",{}"):
        if "{" in text or "}" in text:
            raise EventError(f"{text!r} is not a group of the form {{instructions,cycles}}:u")
        return [[text]]
    groups = []
    for item in items:
        members = [item[0]] if item[1] is None else [each[0] for each in _LIST_ITEM.finditer(item[1])]
        if group := [_with_letters(each.strip(), item[2]) for each in members if each.strip()]:
            groups.append(group)
    if not groups:
        raise EventError(f"{text!r} names no event")
    return groups


def _with_letters(event: str, letters: str | None) -> str:
    return event + ("" if event.endswith("/") else ":") + letters if letters else event
