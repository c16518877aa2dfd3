"""A simulated machine that boots pmuvet's stick, and takes its plan over its console."""

import subprocess

from command import COMMAND

from pmuvet.targets.installed import find_qemu
from pmuvet.targets.qemu import BOARD
from pmuvet.targets.simulator import simulator_arguments


def write_stick(folder):
    options = "--only=wrap", "--listen=60", "--force", "-o", folder / "stick.img"
    subprocess.run([COMMAND, "image", *options], check=True, capture_output=True)


def qemu_command(folder, cpu, inject=()):
    disk = f"file={folder}/stick.img,format=raw,snapshot=on"
    return [find_qemu(None), *BOARD, "-drive", disk, *simulator_arguments(cpu, "off", ["all"], inject)]
