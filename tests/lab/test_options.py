"""The command line, a lab file and pytest take the same options, and refuse the same."""

import os
import struct
from pathlib import Path

import pytest
import tomli_w
import typer

from pmuvet.base.errors import UsageError
from pmuvet.cli import app
from pmuvet.lab.labfile import load_lab
from pmuvet.lab.pytest_session import PytestSession
from pmuvet.targets import kvm
from pmuvet.targets.options import OPTIONS, TARGETS, RunOptions

MACHINES = {
    "sim": {"sim": "zen4"},
    "linux": {"sim": "zen4", "boot": "linux", "linux": "vmlinuz"},
    "kvm guest": {"sim": "zen4", "hypervisor": "kvm", "linux": "vmlinuz"},
    "xen guest": {"sim": "zen4", "hypervisor": "xen", "xen": "xen"},
    "kvm": {"kvm": True},
    "serial": {"serial": "/dev/null"},
    "exec": {"exec": "true"},
    "local": {"local": True},
}
SAMPLES = {
    # By key: a machine that takes it, good values, and bad ones. A switch has no bad value.
    "local": ("local", [True], []),
    "sim": ("sim", ["zen4", "Skylake", "no-pmu"], ["z80"]),
    "kvm": ("kvm", [True], []),
    "serial": ("serial", ["/dev/null", "socket://127.0.0.1:1"], ["socket://127.0.0.1", "nonsense://x"]),
    "exec": ("exec", ["true", "-x 'a b'"], []),
    "sim-cores": ("sim", [1, 127], [0, -1, 128]),
    "kvm-cpu": ("kvm", ["host", ""], []),
    "smt": ("kvm", ["off", "on"], ["yes", ""]),
    "without": ("sim", ["all", ["all", "ALL"], []], ["BDM11", ""]),
    "inject": (
        "sim",
        ["dead-counter=2", "dead-counter=1, only-core=0"],
        ["x=1", "dead-counter", "only-core=1"],
    ),
    "hypervisor": ("kvm guest", ["kvm"], ["kmv", ""]),
    "boot": ("sim", ["bios", "uefi", ""], ["floppy"]),
    "linux": ("linux", ["vmlinuz"], ["junk", "none", "."]),
    "linux-arg": ("kvm guest", ["a=1,2", ["a", "b c"]], ["--", "é"]),
    "xen": ("xen guest", ["xen"], ["junk", "none"]),
    "qemu": ("sim", ["/bin/true"], ["junk", "none"]),
    "ovmf": ("sim", ["junk"], ["none"]),
    "qemu-arg": ("sim", ["-name 'a b'", ["-m", "512"], ""], ["-name 'a"]),
    "baud": ("exec", [9600, 2, 115200], [0, 1, 7, 230400]),
    "power-on": ("serial", ["true", ""], []),
    "power-off": ("serial", ["true"], []),
    "reset": ("exec", ["true"], []),
    "any-plan": ("exec", [True, False], []),
    "wrong-clock": ("serial", [True], []),
    "boot-timeout": ("local", [300, 0.5], [0, -1, float("inf"), float("nan"), 10**400]),
    "trial-timeout": ("exec", [300], [0]),
    "end": ("exec", ["wait", "reboot"], ["halt", ""]),
    "narrow": ("local", [False, True], []),
    "microcode": ("exec", ["update", ["update", "update"]], ["junk", "none", "empty"]),
    "cores": ("exec", ["all", 3, [0, "4-7"], "0, 2"], ["first", -1, ""]),
    "only": ("sim", ["wra?", ["rdpmc", 1292]], ["zz*", ""]),
    "skip": ("sim", ["rdpmc"], ["zz*", "wrap"]),
    "experiment": ("sim", ["mine.toml"], ["junk", "none", "bad.toml"]),
    "event-table": ("sim", ["events.json"], ["junk", "none"]),
    "soak": ("sim", ["90s"], ["soon", ""]),
    "require": ("sim", ["wrap"], ["wra?"]),
    "expect": ("sim", ["kvm"], ["none", "junk"]),
}
CONFLICTS = {
    # The machines that refuse a key, for those keys that depend on more than the target.
    "boot": {"linux", "kvm guest", "xen guest"},
    "hypervisor": {"linux", "xen guest"},
    "linux": {"sim", "xen guest", "kvm"},
    "linux-arg": {"sim", "linux", "xen guest"},
    "xen": {"sim", "linux", "kvm guest"},
    "end": {"linux", "local"},
    "microcode": {"linux", "local"},
}


class Started(Exception):
    """Holds the options with which a machine was about to start."""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    def start(setup, *_):
        raise Started(setup.options)

    monkeypatch.setattr("pmuvet.cli.run.collected", start)
    monkeypatch.setattr(kvm, "DEVICE", os.devnull)
    monkeypatch.chdir(tmp_path)
    header = [1, 1, 0, 0x306C3, 0, 1, 1, 0, 0]
    header[4] = -sum(header) % 2**32
    Path("update").write_bytes(struct.pack("<9I", *header).ljust(2048, b"\0"))
    Path("vmlinuz").write_bytes(bytes(0x202) + b"HdrS" + bytes(8) + b"\x10\0" + b"6.1.0 (me)\0")
    Path("xen").write_bytes(struct.pack("<I", 0x1BADB002) + b"Xen version")
    Path("events.json").write_text('[{"EventName": "MINE", "EventCode": "0xc0"}]')
    Path("mine.toml").write_text('events = "instructions"\nkernels = "loop"')
    Path("bad.toml").write_text('events = "instructions"\nkernels = "no-such-kernel"')
    Path("empty").mkdir()
    Path("junk").write_text("junk")


def arguments(keys, prefix="--"):
    words = []
    for key, value in keys.items():
        option = OPTIONS[key.replace("-", "_")]
        for each in value if isinstance(value, list) else [value]:
            if each is not option.default:
                text = Path.cwd() / each if option.kind is Path else each
                words.append(f"{prefix}{option.switch}" if option.kind is bool else f"{prefix}{key}={text}")
    return words


RUN = typer.main.get_command(app).get_command(None, "run")


def from_command_line(words):
    """The options, or else the refusal."""
    try:
        RUN.main([*words, "-o", "out"], standalone_mode=False)
    except (Started, UsageError) as ending:
        return ending.args[0]


def agree(keys):
    """Says whether the keys are accepted."""
    keys = {"only": "wrap"} | keys
    Path("lab.toml").write_text(tomli_w.dumps({"machines": {"a": keys}}))
    taken = from_command_line(arguments(keys))
    try:
        (machine,) = load_lab(Path("lab.toml"))
    except UsageError as refusal:
        _, line, _, key, cause = refusal.args[0].split(":", 4)
        assert cause.strip().replace(f"{Path.cwd()}/", "") == taken.replace(f"{Path.cwd()}/", ""), keys
        assert Path("lab.toml").read_text().splitlines()[int(line) - 1].startswith(f"{key.strip()} = ")
        return False
    assert machine.options == taken, keys
    child = from_command_line(machine.options.arguments())
    assert child.given() == taken.given()
    return True


@pytest.mark.parametrize("option", OPTIONS.values(), ids=list(OPTIONS))
def test_a_lab_file_takes_what_the_command_line_does(option):
    machine, good, bad = SAMPLES[option.key]
    assert [value for value in good + bad if agree(MACHINES[machine] | {option.key: value})] == good
    if option.targets or option.key in CONFLICTS:
        for name, keys in MACHINES.items():
            (target,) = set(keys) & set(TARGETS)
            fits = target in (option.targets or TARGETS) and name not in CONFLICTS.get(option.key, ())
            assert agree(keys | {option.key: good[0]}) == fits, name


@pytest.mark.parametrize("option", OPTIONS.values(), ids=list(OPTIONS))
def test_a_value_of_the_wrong_type_has_its_line(option):
    keys = MACHINES[SAMPLES[option.key][0]]
    others = tomli_w.dumps({key: value for key, value in keys.items() if key != option.key})
    for value in "{ a = 1 }", "[[1]]", r'"a\u0000b"':
        Path("lab.toml").write_text(f"[machines.a]\n{option.key} = {value}\n{others}")
        with pytest.raises(UsageError, match=f"lab.toml:2: machines a: {option.key}: "):
            load_lab(Path("lab.toml"))


def test_what_this_host_lacks_stops_only_that_machine(monkeypatch):
    monkeypatch.setattr(kvm, "DEVICE", "none")
    Path("lab.toml").write_text('[machines.a]\nkvm = true\n[machines.b]\nserial = "none"')
    assert [machine.name for machine in load_lab(Path("lab.toml"))] == ["a", "b"]


def test_each_machine_takes_the_defaults_that_suit_it():
    defaults = {"baud": 9600, "smt": "off", "any-plan": True, "end": "wait", "reset": "r", "require": "wrap"}
    machines = {name: MACHINES[name] for name in ("sim", "kvm", "serial", "local")}
    machines |= {"exec": {"exec": "true", "reset": "", "any-plan": False}, "log": {"log": "junk"}}
    Path("lab.toml").write_text(tomli_w.dumps({"defaults": defaults, "machines": machines}))
    assert {each.name: set(each.options.given()) - {each.name} for each in load_lab(Path("lab.toml"))} == {
        "sim": {"smt", "end", "require"},
        "kvm": {"end", "require"},
        "serial": {"baud", "any_plan", "end", "reset", "require"},
        "local": {"require"},
        "exec": {"end", "require"},
        "log": {"require"},
    }


def under_pytest(*words):
    return PytestSession.of(pytest.Config.fromdictargs({}, ["-p", "no:cacheprovider", *words]))


def test_pytest_has_the_options_too():
    keys = {"boot": "linux", "linux": "vmlinuz", "inject": "dead-counter=2,only-core=0", "narrow": False}
    session = under_pytest("--pmuvet-target=sim:zen4", *arguments(keys | {"sim-cores": 2}, "--pmuvet-"))
    expected = from_command_line(arguments(keys | {"sim": "zen4", "sim-cores": 2, "only": "wrap"}))
    assert session.machine.options.given() == expected.unset("only").given()
    for target, cause in ("local", "--smt is for --sim or --kvm"), ("log:junk", "leave out --pmuvet-smt"):
        with pytest.raises(pytest.UsageError, match=cause):
            under_pytest(f"--pmuvet-target={target}", "--pmuvet-smt=off")


def test_the_command_that_repeats_a_run_has_only_what_changes_its_result():
    options = RunOptions(
        kvm=True, smt="off", boot="bios", qemu_arg=["-m 512"], boot_timeout=9, skip=["a", "b"]
    )
    assert options.repeated("chip", "runner") == ["--kvm", "--smt", "off", "--qemu-arg=-m 512"]
    assert options.repeated("checks") == ["--skip", "a,b"]
    assert RunOptions(exec="ssh me:secret@bmc", reset="secret").repeated("chip", "runner", "checks") == []


def test_each_machine_takes_the_defaults_that_suit_its_hypervisor():
    Path("lab.toml").write_text(
        '[defaults]\nsim = "zen4"\nboot = "bios"\nlinux = "vmlinuz"\nlinux-arg = "a=1"\nxen = "xen"\n'
        '[machines.bare]\n[machines.kvm]\nhypervisor = "kvm"\nlinux_arg = ["b=1,2", "c"]\n'
        '[machines.xen]\nhypervisor = "xen"\n'
    )
    assert [each.options.arguments()[1:] for each in load_lab(Path("lab.toml"))] == [
        ["--boot=bios"],
        ["--hypervisor=kvm", f"--linux={Path.cwd()}/vmlinuz", "--linux-arg=b=1,2", "--linux-arg=c"],
        ["--hypervisor=xen", f"--xen={Path.cwd()}/xen"],
    ]


def test_a_hypervisor_needs_a_processor_that_can_host_it():
    assert not agree(MACHINES["kvm guest"] | {"sim": "skylake"})
    assert not agree(MACHINES["xen guest"] | {"smt": "on"})
    assert not agree(MACHINES["xen guest"] | {"sim-cores": 2})


def test_a_key_that_is_spelt_in_two_ways_is_refused():
    Path("lab.toml").write_text('[machines.a]\nexec = "true"\npower-on = "a"\npower_on = "b"')
    with pytest.raises(UsageError, match="4: machines a: power_on: is the same key as power-on"):
        load_lab(Path("lab.toml"))
