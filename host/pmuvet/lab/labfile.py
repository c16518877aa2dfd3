"""Reads a lab file, and finds its mistakes before any machine starts."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pmuvet.base.errors import UsageError, unknown
from pmuvet.base.mistakes import MistakeList
from pmuvet.base.toml_table import Table
from pmuvet.judge.expect_file import find_expect_file
from pmuvet.lab.expected import expecting, known_checks
from pmuvet.lab.machine_command import Machine
from pmuvet.plan.checks import CheckFile, check_names, choose_checks, find_ids, load_experiments, soaked
from pmuvet.plan.compiler import compile_plan
from pmuvet.plan.settings import parse_cores
from pmuvet.processors.catalogue import load_processors
from pmuvet.processors.event_files import with_event_files
from pmuvet.targets.choice import WAYS_TO_BOOT
from pmuvet.targets.hypervisor import HYPERVISORS
from pmuvet.targets.simulator import MOST_PROCESSORS, find_cpu, simulator_arguments, with_svm

_TARGETS = ("local", "sim", "kvm", "serial", "exec", "log")
_TEXTS = (
    "sim",
    "serial",
    "exec",
    "power-on",
    "power-off",
    "reset",
    "soak",
    "kvm-cpu",
    "qemu-arg",
    "linux-arg",
)
_CHOICES = {
    "hypervisor": HYPERVISORS,
    "smt": ("on", "off"),
    "boot": WAYS_TO_BOOT,
    "end": ("poweroff", "reboot", "wait"),
}
_FLAGS = ("local", "kvm", "any-plan", "wrong-clock")
_SECONDS = ("boot-timeout", "trial-timeout")
_LISTS = ("without", "inject", "only", "skip", "require")
_FILES = ("log", "microcode", "experiment", "linux", "xen", "event-table")
_KEYS = (*_TEXTS, *_CHOICES, *_FLAGS, *_SECONDS, *_LISTS, *_FILES, "baud", "cores", "sim-cores", "expect")
_ONLY_FOR = {
    **dict.fromkeys(("smt", "without", "inject", "sim-cores", "hypervisor", "linux-arg", "xen"), ("sim",)),
    "kvm-cpu": ("kvm",),
    **dict.fromkeys(("power-on", "power-off", "reset", "wrong-clock"), ("serial", "exec")),
    **dict.fromkeys(("boot", "linux", "qemu-arg"), ("sim", "kvm")),
    "baud": ("serial",),
    **dict.fromkeys(("require", "expect"), _TARGETS),
}
_NOT_FOR_LINUX = ("end", "microcode", "any-plan")
_NOT_FOR_HYPERVISOR = {"kvm": ("boot", "xen"), "xen": ("boot", "linux", "linux-arg")}
_SPELLINGS = {"linux_arg": "linux-arg"}
# Without a dot, a name is neither a parent folder nor one of the report's files.
_NAME = re.compile(r"[A-Za-z0-9][\w-]{0,63}", re.ASCII)


def load_lab(path: Path) -> list[Machine]:
    file = Table.read(path)
    mistakes = MistakeList()
    with mistakes.catching():
        file.allow(("defaults", "machines"))
    machines: list[Machine] = []
    settings: dict[str, Table] = {}
    with mistakes.catching():
        defaults, tables = _respelt(file.table("defaults")), file.table("machines")
        with mistakes.catching():
            defaults.allow(_KEYS)
        if not tables.values:
            raise file.error("machines", "there is none; add a [machines.NAME] table")
        folders: dict[str, str] = {}
        ports: dict[str, str] = {}
        local: list[str] = []
        for name in tables.values:
            if not _NAME.fullmatch(name):
                mistakes.add(tables.error(name, "use up to 64 letters, digits, dashes and underscores"))
            elif (first := folders.setdefault(name.lower(), name)) != name:
                mistakes.add(tables.error(name, f"differs from {first} only in letter case"))
            with mistakes.catching():
                table = settings[name] = _settings(tables, name, defaults, mistakes)
                machines.append(_machine(name, table, mistakes))
                if "serial" in table and (first := ports.setdefault(table.get("serial", str), name)) != name:
                    raise table.error("serial", f"{first} is also on this port")
                if "local" in table:
                    local.append(name)
                    if len(local) > 1:
                        raise table.error("local", f"{local[0]} is also this machine")
    mistakes.raise_any()
    return _with_expected(machines, settings)


def _with_expected(machines: list[Machine], settings: dict[str, Table]) -> list[Machine]:
    """Comes last, because one file may list the experiments of several machines."""
    if not any("expect" in table for table in settings.values()):
        return machines
    mistakes, known, done = MistakeList(), known_checks(machines), []
    for machine in machines:
        table = settings[machine.name]
        if "expect" in table:
            path = find_expect_file(table.get("expect", str), table.path.absolute().parent)
            with mistakes.catching(), _blaming(table, "expect"):
                machine = expecting(machine, path, known)
        done.append(machine)
    mistakes.raise_any()
    return done


def select_machines(machines: Sequence[Machine], names: Sequence[str]) -> list[Machine]:
    known = [machine.name for machine in machines]
    for name in names:
        if name not in known:
            raise unknown("machine", name, known)
    return [machine for machine in machines if not names or machine.name in names]


def _settings(tables: Table, name: str, defaults: Table, mistakes: MistakeList) -> Table:
    """The machine's own keys, over those defaults that suit its target."""
    own = _respelt(tables.table(name))
    with mistakes.catching():
        own.allow(_KEYS)
    targets = _targets(own) or _targets(own.over(defaults))
    if len(targets) != 1:
        raise tables.error(name, f"give exactly one of {', '.join(_TARGETS)}")
    (target,) = targets
    suited = [key for key in _KEYS if key not in _TARGETS and target in _ONLY_FOR.get(key, _TARGETS[:-1])]
    unsuited = _unsuited(own.over(defaults).only(suited), target)
    for key in own.only(_KEYS).values:
        if key not in (*suited, *_TARGETS):
            mistakes.add(own.error(key, f"does not go with {target}"))
        elif key in unsuited:
            mistakes.add(own.error(key, unsuited[key]))
    return own.over(defaults).only((*(key for key in suited if key not in unsuited), target))


def _respelt(table: Table) -> Table:
    for spelling, key in _SPELLINGS.items():
        if spelling in table and key in table:
            raise table.error(spelling, f"is the same key as {key}")
    return replace(table, values={_SPELLINGS.get(key, key): value for key, value in table.values.items()})


def _unsuited(table: Table, target: str) -> dict[str, str]:
    """The keys that suit the target but not the way in which it boots, each with the reason."""
    if "hypervisor" in table:
        hypervisor = table.choice("hypervisor", HYPERVISORS)
        return dict.fromkeys(_NOT_FOR_HYPERVISOR[hypervisor], f"does not go with hypervisor {hypervisor}")
    boot = table.values.get("boot", "uefi") if target in _ONLY_FOR["boot"] else None
    keys = _NOT_FOR_LINUX if target == "local" or boot == "linux" else ("linux",)
    unsuited = dict.fromkeys(keys, f"does not go with {f'boot {boot}' if boot else target}")
    return unsuited | {"linux-arg": 'needs hypervisor = "kvm"', "xen": 'needs hypervisor = "xen"'}


def _targets(table: Table) -> list[str]:
    return [key for key in _TARGETS if table.values.get(key, False) is not False]


def _machine(name: str, table: Table, mistakes: MistakeList) -> Machine:
    values: dict[str, list[str]] = {}
    for key in table.values:
        with mistakes.catching():
            values[key] = _values(table, key)
    only, experiments = values.pop("only", []), [Path(path) for path in values.pop("experiment", [])]
    log, require = values.pop("log", None), values.pop("require", [])
    skip = values.pop("skip", [])
    values.pop("expect", None)
    with mistakes.catching():
        with _blaming(table, "event-table"):
            processors = with_event_files(load_processors(), list(map(Path, values.get("event-table", []))))
        with _blaming(table, "experiment"):
            own: list[CheckFile] = load_experiments(experiments)
            if own:
                compile_plan(own, processors)
        if only:
            with _blaming(table, "only"):
                choose_checks(own, only)
        if skip:
            with _blaming(table, "skip"):
                choose_checks(own, only, skip)
        if require and not log:  # A capture may hold checks that no file here describes.
            with _blaming(table, "require"):
                find_ids(require, check_names(own))
    for time in values.get("soak", []):
        with mistakes.catching(), _blaming(table, "soak"):
            soaked([], time)
    for cpu in values.get("sim", []):
        with mistakes.catching():
            _vet_simulator(table, cpu, values, mistakes)
    options = [f"--{key}" if key in _FLAGS else f"--{key}={item}" for key in values for item in values[key]]
    home = table.path.absolute().parent
    capture = Path(log[0]) if log else None
    return Machine(
        name, tuple(options), tuple(only), tuple(experiments), capture, home, tuple(require), tuple(skip)
    )


def _vet_simulator(table: Table, cpu: str, values: dict[str, list[str]], mistakes: MistakeList) -> None:
    with _blaming(table, "sim"):
        simulator_arguments(cpu, "on", [], [])
    with mistakes.catching(), _blaming(table, "without"):
        simulator_arguments(cpu, "on", values.get("without", []), [])
    smt, cores = values.get("smt", ["on"])[0], next(map(int, values.get("sim-cores", [])), None)
    if "hypervisor" in values and find_cpu(cpu).name not in with_svm():
        raise table.error("hypervisor", f"needs AMD's SVM, which {cpu} lacks; choose {', '.join(with_svm())}")
    if values.get("hypervisor") == ["xen"] and (values.get("smt") == ["on"] or (cores or 1) > 1):
        raise table.error("hypervisor", "a guest of xen has one processor; leave out smt and sim-cores")
    with _blaming(table, "sim-cores"):
        simulator_arguments(cpu, smt, [], [], cores=cores)
    with _blaming(table, "inject"):
        simulator_arguments(cpu, smt, [], values.get("inject", []), cores=cores)


def _values(table: Table, key: str) -> list[str]:
    """One for each time that the option is to be given."""
    if key in _FLAGS:
        return [key] if table.get(key, bool) else []
    if key in _CHOICES:
        return [table.choice(key, _CHOICES[key])]
    if key == "baud":
        return [str(table.number(key, range(50, 12_000_001)))]
    if key == "sim-cores":
        return [str(table.number(key, range(1, MOST_PROCESSORS + 1)))]
    if key == "cores":
        given = table.values[key]
        with _blaming(table, key):
            cores = parse_cores(",".join(map(str, given if isinstance(given, list) else [given])).split(","))
        return [cores or ""]
    if key in _SECONDS:
        seconds = table.values[key]
        if type(seconds) not in (int, float) or not 0 < seconds < math.inf:
            raise table.error(key, f"{seconds!r} is not a number of seconds above 0")
        return [str(seconds)]
    texts = (
        table.strings(key)
        if key in (*_LISTS, "experiment", "event-table", "qemu-arg", "linux-arg")
        else [table.get(key, str)]
    )
    if any(not text.strip() or "\0" in text for text in texts):
        raise table.error(key, "is empty or holds a NUL")
    if key in _LISTS:
        return [item.strip() for text in texts for item in text.split(",")]
    if key in _FILES:
        paths = [table.path.absolute().parent / text for text in texts]
        may_be_folder = key in ("linux", "xen") and "hypervisor" in table
        if missing := [path for path in paths if not (path.is_file() or (may_be_folder and path.is_dir()))]:
            raise table.error(key, f"there is no file {missing[0]}")
        return list(map(str, paths))
    return texts


@contextmanager
def _blaming(table: Table, key: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(*(str(table.error(key, cause)) for cause in error.args)) from error
