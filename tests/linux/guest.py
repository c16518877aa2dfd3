"""Boots Debian's Linux under `pmuvet sim`, with init.c as its only program."""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from pmuvet.base.fields import parse_fields

FILES = Path(__file__).parents[2] / "build/linux"


@dataclass
class Guest:
    console: str
    stderr: str

    def processors(self):
        """The part of the console that each one wrote."""
        return [Guest(part, self.stderr) for part in re.split(r"@cpu\d+", self.console)[1:]]

    def answer(self, name):
        line = re.search(rf"@{name}\b(.*)", self.console)
        assert line, self.console[-3000:] + self.stderr
        fields = parse_fields(line[1])
        return {
            key: [int(n) for n in text.split(",") if n] if key == "at" else int(text)
            for key, text in fields.items()
        }


def boot_linux(cpu, *options, kernel="vmlinuz", parameters=""):
    command = [sys.executable, "-m", "pmuvet", "sim", cpu, *options, "--"]
    command += ["-m", "256", "-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot"]
    command += ["-kernel", FILES / kernel, "-initrd", FILES / "initramfs"]
    # If Linux finds the TSC unstable while it starts a processor, that one waits for ever.
    command += ["-append", f"console=ttyS0 tsc=unstable panic=-1 {parameters} -- {cpu}"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", input="", timeout=180)
    assert done.returncode == 0, done.stderr
    return Guest(done.stdout, done.stderr)
