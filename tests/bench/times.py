"""The figures that are timed. Each is the median of some rounds, taken in turn with its baseline."""

import compileall
import functools
import itertools
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from bench.figure import Figure
from host.synthetic import Log
from playwright.sync_api import sync_playwright
from stick import command

import pmuvet
from pmuvet.base.tools import built_file, find_program
from pmuvet.image.write import write_image
from pmuvet.targets.simulator import simulator_arguments

ROUNDS = 5
RELEASE = "b1c8b12"
PMUVET = (sys.executable, "-m", "pmuvet")


def medians(*measures, rounds=ROUNDS):
    return map(
        statistics.median, zip(*([measure() for measure in measures] for _ in range(rounds)), strict=True)
    )


def without_plugin(arguments):
    at = arguments.index("-plugin")
    return [*arguments[:at], *arguments[at + 2 :]]


def seconds_until(arguments, *markers):
    """From the start to each marker in the output."""
    start, output, moments = time.perf_counter(), b"", []
    with subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        for marker in markers:
            while marker not in output:
                chunk = process.stdout.read1()
                assert chunk, f"no {marker} in {output[-200:]}"
                output += chunk
            moments.append(time.perf_counter() - start)
        process.kill()
    return moments


def run(*arguments):
    """Seconds, and the peak of memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def seconds(*arguments):
    return run(*arguments)[0]


def boots(folder):
    write_image(folder / "empty.img", "plan format=1 end=poweroff\n")
    simulated = command(folder / "empty.img", "broadwell")
    plain = without_plugin(simulated)
    first, ours, empty, whole = medians(
        lambda: seconds_until(plain, b"#pv ")[0],
        lambda: seconds_until(simulated, b"#pv ")[0],
        lambda: run(*plain)[0],
        lambda: run(*PMUVET, "run", "--sim", "broadwell", "-o", folder / "run")[0],
    )
    yield Figure("Boot to first record", "s", first, ours, 1.25)
    yield Figure("`run --sim broadwell`", "s", empty, whole, 4)


def under_kvm(folder):
    bare = (*PMUVET, "run", "--sim=zen4", "-o", folder / "run")
    guest = (*bare, "--hypervisor=kvm", "--expect=kvm")
    for name, smt, most in (
        ("`run --hypervisor kvm`", "--smt=off", 4),
        ("The same with SMT", "--smt=on", None),
    ):
        both = (functools.partial(seconds, *command, smt) for command in (bare, guest))
        yield Figure(name, "s", *medians(*both, rounds=3), most)


@functools.cache
def released(folder, release=RELEASE):
    """The command of a release that the host's times are held to, installed with its own libraries."""
    home = folder / release
    home.mkdir()
    archive = subprocess.run(["git", "archive", release], check=True, capture_output=True).stdout
    subprocess.run(["tar", "-x", "-C", home], input=archive, check=True)
    subprocess.run([sys.executable, "-m", "venv", home / "venv"], check=True)
    subprocess.run([home / "venv/bin/pip", "install", "--quiet", "--editable", home], check=True)
    shutil.copytree(built_file("build-id").parent, home / "host/pmuvet/built", dirs_exist_ok=True)
    for package in home / "host", Path(pmuvet.__file__).parent:
        compileall.compile_dir(package, quiet=1)
    return home / "venv/bin/python", "-m", "pmuvet"


def short_commands(folder):
    for arguments in ["--version"], ["encode", "--cpu", "skylake", "inst_retired.any_p"]:
        both = (functools.partial(seconds, *command, *arguments) for command in (released(folder), PMUVET))
        yield Figure(f"`{arguments[0]}`", "s", *medians(*both, rounds=15), 0.5)


def loop(folder):
    subprocess.run(["nasm", Path(__file__).with_name("loop.asm"), "-o", folder / "loop"], check=True)
    guest = [
        "qemu-system-x86_64",
        "-nodefaults",
        "-display",
        "none",
        "-serial",
        "stdio",
        "-kernel",
        folder / "loop",
    ]
    simulated = [
        *guest,
        "-device",
        "isa-debug-exit,iobase=0xf4",
        *simulator_arguments("broadwell", "on", [], []),
    ]

    def looping(arguments, last):
        start, end = seconds_until(arguments, b"[", last)
        return end - start

    pair = medians(lambda: looping(without_plugin(simulated), b"!"), lambda: looping(simulated, b"]"))
    yield Figure("A counted loop of 10^9 instructions", "s", *pair, 2)


def write_log(path, trials):
    """Errata whose trials differ as real ones do: in counter, period, witness, skid and result."""
    log, chance = Log(), random.Random(1)
    for check in range(10):
        log.check(f"E{check}", "erratum", notes="predicts=more")
        for role, measure in itertools.product(("trigger", "control"), ("overflow", "count")):
            log.group(f"measure={measure}", role, trials=trials // 40)
            for size in range(2, trials // 40 + 2):
                surplus = chance.randrange(1, 4) if role == "trigger" and chance.random() < 0.7 else 0
                fields = f"n={len(log.lines)} sibling=halt counter={size % 4} cpu=0 regs=187:5200c0"
                fields += f" witness={chance.randrange(80, 140)}"
                if measure == "count":
                    tries = f"{10 * size + 3 + surplus}/{20 * size + 3 + 2 * surplus}*3"
                    log.trial(tries, f"{fields} turns={size} exp={10 * size} base=2")
                else:
                    at, over = size + chance.randrange(40), chance.randrange(10, 60)
                    tail = f"seen={3 + 3 * surplus} wrapped=3 at={at}*2,{at + 1} over={over}..{over + 1}"
                    log.trial(f"{surplus}*3 {tail}", f"{fields} period={size} exp=1")
    path.write_bytes(log.end().bytes())


def reports(folder):
    peaks = {}

    def report(program, trials):
        output = folder / f"{trials}{'' if program == PMUVET else RELEASE}"
        took, peaks[program] = run(*program, "report", folder / f"{trials}.log", "-o", output)
        return took

    for trials in 10_000, 100_000:
        write_log(folder / f"{trials}.log", trials)
    report(PMUVET, 10_000)
    both = (functools.partial(report, program, 100_000) for program in (released(folder), PMUVET))
    yield Figure("`report` on 100,000 trials", "s", *medians(*both, rounds=3), None)
    yield Figure("Its memory", "MB", peaks[released(folder)], peaks[PMUVET], 500)
    pages = (folder / f"{trials}/report.html" for trials in (10_000, 100_000))
    yield Figure("Opening its page", "ms", *opening_time(*pages), 1000)


def opening_time(*files):
    """In Chromium, in milliseconds."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_program("chromium", "chromium")).new_page()

        def opening(file):
            start = time.perf_counter()
            page.goto(file.as_uri())
            return 1000 * (time.perf_counter() - start)

        return list(medians(*(functools.partial(opening, file) for file in files)))
