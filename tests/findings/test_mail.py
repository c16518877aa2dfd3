"""Following a finding's text, in a program that shares nothing with pmuvet, shows the fault."""

import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from linux.guest import FILES

pytestmark = pytest.mark.usefixtures("emulator")

HERE = Path(__file__).parent
FLAGS = {"disabled": 1, "pinned": 4, "exclude_user": 16, "exclude_kernel": 32}


def mail_of(result):
    return (result.folder / result.run["deviations"][0]["mail"]).read_text()


def parts(mail):
    """The steps' lines, the loop's, and the text with its layout taken out."""
    section = mail.partition("To see it without pmuvet")[2].partition("To see it with pmuvet")[0]
    steps, loop, *_ = [block.splitlines() for block in section.split("\n\n") if block.startswith("  ")]
    return [line.split() for line in steps], "\n".join(loop), " ".join(section.split())


def loop_for(loop, turns):
    return f"mov r15d, {turns}\n" + loop.replace("turn", f"turn_{turns}")


def assemble(folder, source, lines, *options):
    (folder / "steps.inc").write_text("\n".join(lines))
    subprocess.run(["nasm", *options, "-o", "program", HERE / source], cwd=folder, check=True)


def simulate(fault, *options):
    command = [sys.executable, "-m", "pmuvet", "sim", "skylake", "--without=all", "--smt=off", *fault, "--"]
    command += ["-m", "256", "-nodefaults", "-display", "none", "-no-reboot", *options]
    return subprocess.run(command, capture_output=True, input=b"", timeout=180).stdout


def on_bare_machine(folder, lines, fault):
    assemble(folder, "bare.asm", lines)
    output = simulate(
        fault, "-kernel", folder / "program", "-debugcon", "stdio", "-device", "isa-debug-exit,iobase=0xf4"
    )
    return [value for (value,) in struct.iter_unpack("<Q", output)]


def bare_steps(steps, loop, turns):
    for kind, number, value, *_ in steps:
        if kind == "wrmsr":
            yield f"write_msr {number}, {value}"
        else:
            yield loop_for(loop, turns) if kind == "run" else f"show {kind}, {number}"


@pytest.mark.parametrize("fault", ["--inject=dead-counter=2", "--inject=overcount=40"])
def test_a_counts_steps(boot, tmp_path, fault):
    mail = mail_of(boot("skylake", "--without=all", "--narrow", "--only=exact-count", fault))
    steps, loop, text = parts(mail)
    turns, index = int(re.search(r"R15 starts at (\d+)", text)[1]), re.search(r"RDPMC (\w+)", text)[1]
    numbers = list(map(int, re.search(r"about (\d+) and (\d+), and read (\d+) and (\d+)", text).groups()))
    lines = [
        line for n in (turns, 2 * turns) for line in (*bare_steps(steps, loop, n), f"show rdpmc, {index}")
    ]
    assert on_bare_machine(tmp_path, lines, []) == pytest.approx(numbers[:2], abs=5)
    assert on_bare_machine(tmp_path, lines, [fault]) == pytest.approx(numbers[2:], abs=5)
    assert max(map(len, mail.splitlines())) <= 80 and len(mail.splitlines()) < 150
    assert (
        mail.startswith("SIMULATED") and "Microcode:" in mail and " were expected" in " ".join(mail.split())
    )


def test_a_scripts_steps(boot, tmp_path):
    fault = "--inject=narrow-counters=1"
    steps, _, _ = parts(mail_of(boot("skylake", "--without=all", "--narrow", "--only=counter-width", fault)))
    lines, read = list(bare_steps(steps, "", 0)), [int(step[3], 16) for step in steps if step[0] == "rdmsr"]
    assert on_bare_machine(tmp_path, lines, [fault]) == read == [(1 << 36) - 1]
    assert on_bare_machine(tmp_path, lines, []) == [(1 << 48) - 1]


def test_the_linux_runners_steps(pmuvet, tmp_path):
    fault = "--inject=dead-counter=2"
    (tmp_path / "own.toml").write_text('events = "branches"\nkernels = "loop"\ncounters = "general"')
    options = ("--sim=skylake", "--smt=off", "--boot=linux", fault, "--experiment", tmp_path / "own.toml")
    result = pmuvet("run", *options, output=tmp_path / "out")
    assert "It depends on the counter" in result.words and "without Linux" in result.words
    steps, loop, text = parts(mail_of(result))
    lines = []
    for kind, *words in (step for step in steps if step[0] in ("open", "measured")):
        keys = dict(word.split("=") for word in words)
        lines.append(f"open {keys['type']}, {keys['config']}, {sum(FLAGS.get(key, 0) for key in keys)}")
        lines += ["mov [measured], rax"] if kind == "measured" else []
    turns = int(re.search(r"R15 starts at (\d+)", text)[1])
    window = ["read_first", loop_for(loop, turns), "read_again"]
    # The leader is one of the fillers. With the fillers gone, the same event lands on a sound counter.
    alone = ["system_call 16, [leader], 0x2401", "mov qword [leader], -1", *lines[-2:], "read_first"]
    lines += ["system_call 16, [leader], 0x2400", *window, *alone, loop_for(loop, turns + 1), "read_again"]
    assemble(tmp_path, "under_linux.asm", lines, "-felf64")
    subprocess.run(
        "ld -o init program && echo init | cpio -o -H newc >initramfs", shell=True, cwd=tmp_path, check=True
    )
    files = ("-kernel", FILES / "vmlinuz", "-initrd", tmp_path / "initramfs")
    console = simulate(
        [fault], *files, "-serial", "stdio", "-append", "console=ttyS0 quiet tsc=unstable panic=-1"
    )
    dead, sound = map(int, re.findall(rb"counted=(\d+)", console))
    assert (dead, sound) == (0, pytest.approx(turns, abs=5))
