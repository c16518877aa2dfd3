"""Runs the installed pmuvet inside the simulated Linux, with this machine's Python, QEMU and disk tools."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import pmuvet
from pmuvet.base.tools import find_program
from pmuvet.targets.hypervisor import KvmTarget
from pmuvet.targets.installed import find_qemu
from pmuvet.targets.simulator import simulator_arguments

PROGRAMS = "mformat", "mcopy", "mmd", "sfdisk", "grub-mkimage"
DATA = {
    "/usr/share/seabios": "bios-256k.bin",
    "/usr/share/qemu": "kvmvapic.bin",
    "/usr/lib/grub/i386-pc": "*",
    "/usr/lib/x86_64-linux-gnu/gconv": "gconv-modules",
    "/usr/lib/x86_64-linux-gnu/gconv/gconv-modules.d": "*",
    "/usr/lib/x86_64-linux-gnu/gconv/": "IBM850.so",
    "/usr/lib/x86_64-linux-gnu": "libgcc_s.so.1",
}
LIST_MODULES = """
import atexit, ctypes, json, runpy, sys
def show():
    modules = [*sys.modules.values()]
    files = (getattr(module, key, None) for module in modules for key in ("__file__", "__cached__"))
    print(json.dumps([file for file in files if file]))
atexit.register(show)
runpy.run_module("pmuvet", run_name="__main__")
"""
MONITOR = """#!{python} -S
import ctypes, json, os, subprocess, sys
for folder in "/dev/pts", "/tmp":
    os.makedirs(folder, exist_ok=True)
ctypes.CDLL(None).mount(b"devpts", b"/dev/pts", b"devpts", 0, None)
done = subprocess.run(
    [sys.executable, "-S", "-m", "pmuvet", *{arguments!r}, "-o", "/out"],
    env={{"PATH": "/usr/bin", "PYTHONPATH": {path!r}, "PYTHONDONTWRITEBYTECODE": "1"}},
    capture_output=True, text=True,
)
report = json.load(open("/out/report.json")) if os.path.exists("/out/report.json") else None
with open("/dev/ttyS0", "w") as serial:
    print(json.dumps([done.returncode, done.stdout + done.stderr, report]), file=serial)
"""


def libraries(program):
    listing = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    return map(Path, re.findall(r"(/\S+) \(0x", listing))


def what_it_needs(folder, only):
    """The modules are those that a run on the simulator loads, with an erratum to report."""
    only += ",SpecLockMap"
    trial = [
        sys.executable,
        "-c",
        LIST_MODULES,
        "run",
        "--sim=zen4",
        "--boot=bios",
        "--only",
        only,
        "-o",
        folder,
    ]
    listing = subprocess.run(trial, capture_output=True, text=True, check=True).stdout.splitlines()[-1]
    modules = [Path(name) for name in json.loads(listing)]
    programs = [
        Path(sys.executable).resolve(),
        Path(find_qemu(None)),
        *(Path(find_program(name, "")) for name in PROGRAMS),
    ]
    shared = [
        each
        for program in [*programs, *modules]
        if program.suffix not in (".py", ".pyc")
        for each in libraries(program)
    ]
    data = [file for folder, pattern in DATA.items() for file in Path(folder).glob(pattern)]
    files = [*modules, *programs, *shared, *data, *Path(pmuvet.__file__).parent.rglob("*")]
    return {str(file).lstrip("/"): file.read_bytes() for file in files if file.is_file()}


class Inside(KvmTarget):
    def __init__(self, files):
        machine = [*simulator_arguments("zen4", "on", [], [], ["unmodelled=stop"]), "-m", "2048"]
        super().__init__(machine, None, None)
        self.files = files

    def _monitor(self, plan):
        return self.files


def run_inside(folder, only, *arguments, seconds=900):
    """Returns the status, the terminal's text and report.json of `pmuvet run --only ONLY ARGUMENTS`."""
    path = ":".join([str(Path(pmuvet.__file__).parents[1]), *filter(None, sys.path)])
    script = MONITOR.format(
        python=Path(sys.executable).resolve(), arguments=["run", "--only", only, *arguments], path=path
    )
    output, deadline = b"", time.monotonic() + seconds
    with Inside({"vmm": script.encode(), **what_it_needs(folder, only)}).start("") as machine:
        while not output.endswith(b"\n") and time.monotonic() < deadline:
            output += machine.link.read(1)
    return json.loads(output)
