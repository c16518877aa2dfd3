"""Boots the shipped firmware with a plan written by hand, and gives its records."""

import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pmuvet.image.write import write_image
from pmuvet.log.records import Record, scan
from pmuvet.targets.qemu import QemuTarget
from pmuvet.targets.simulator import simulator_arguments


@dataclass
class Booted:
    image: Path
    serial: bytes
    stderr: bytes = b""

    @cached_property
    def records(self):
        return [record for record in scan(self.serial) if isinstance(record, Record)]

    def of(self, kind):
        return [record.fields for record in self.records if record.type == kind]

    def trials(self, name):
        """Of the group whose judge's part is `name=NAME`."""
        (number,) = [group["g"] for group in self.of("group") if group.get("name") == name]
        return [trial for trial in self.of("trial") if trial["g"] == number]

    def file(self, path):
        return mtools(self.image, "mtype", f"::{path}")


def mtools(image, program, *arguments):
    return subprocess.run([program, "-i", f"{image}@@1M", *arguments], check=True, capture_output=True).stdout


def command(image, cpu, smt="on", without=(), inject=(), boot="uefi", change=list):
    """`change` may rewrite QEMU's arguments."""
    return change(QemuTarget(simulator_arguments(cpu, smt, without, inject), boot).command(image))


def boot_image(image, cpu, timeout=120, **options):
    done = subprocess.run(command(image, cpu, **options), capture_output=True, timeout=timeout, input=b"")
    assert done.returncode == 0, done.stderr
    return Booted(image, done.stdout, done.stderr)


def boot_plan(folder, cpu, lines, settings="", **options):
    image = folder / "stick.img"
    image.unlink(missing_ok=True)
    write_image(image, f"plan format=1 end=poweroff {settings}\n{lines}")
    return boot_image(image, cpu, **options)


def replacing(option, *new):
    """Swaps one of QEMU's options and its value for others."""

    def change(arguments):
        at = arguments.index(option)
        return [*arguments[:at], *new, *arguments[at + 2 :]]

    return change


def assert_whole(booted, trials=4):
    assert [trial.get("dev") for trial in booted.of("trial")] == ["0"] * trials
    assert [record.sequence for record in booted.records] == list(range(len(booted.records)))
    assert booted.of("end")[0]["status"] == "complete"


def adding(*arguments):
    return lambda given: [*given, *arguments]
