"""The generated forms of instruction, single-stepped on this machine's own processor."""

import functools
import itertools
import signal
import struct
import subprocess
from pathlib import Path

import capstone

from pmuvet.base.fields import parse_fields
from pmuvet.kernels.declarations import shipped_kernels
from pmuvet.kernels.forms import all_forms
from pmuvet.plan.surveys import opcode_survey
from pmuvet.processors.catalogue import find_processor

STEP = Path(__file__).parents[2] / "build/tests/kernels/step"
ROOM, LOOP = 64, 5
BRANCHES = ("j", "loop", "call", "ret")


def test_each_form_is_one_instruction_with_the_branches_that_it_declares(tmp_path):
    frame = shipped_kernels()["snippet"]
    (setup,) = struct.unpack_from("<I", frame.blob, 116)
    decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)

    @functools.cache
    def stepped(code):
        """Instructions and branches in two turns, or the signal that ended it."""
        start, end = frame.body + ROOM - len(code), frame.body + ROOM + LOOP
        blob = frame.blob[:start] + code + frame.blob[end - LOOP : end - 1] + struct.pack("b", start - end)
        blob += frame.blob[end:]
        (tmp_path / "kernel").write_bytes(blob)
        done = subprocess.run(
            [STEP, tmp_path / "kernel", *map(str, (setup, start, frame.close, 2))], capture_output=True
        )
        if done.returncode:
            return signal.Signals(-done.returncode)
        trace = [offset for (offset,), _ in itertools.groupby(struct.iter_unpack("<I", done.stdout))]
        names = (
            next(decoder.disasm_lite(blob[offset : offset + 15], 0, 1), ["", "", ""])[2] for offset in trace
        )
        return len(trace), sum(name.startswith(BRANCHES) for name in names)

    ran, faulted = 0, set()
    for form in all_forms():
        whole = stepped(form.code)
        if isinstance(whole, tuple):
            helpers = stepped(form.helpers)
            assert (whole[0] - helpers[0], whole[1] - helpers[1]) == (2, 2 * form.branches), form
            ran += 1
        elif whole != signal.SIGILL:
            faulted.add(form.text)
    assert ran >= 1500
    assert faulted <= {"rdpmc", "rdpru"}


def test_forms_that_a_hypervisor_may_intercept_get_windows_that_fit_between_its_ticks():
    scans = [
        parse_fields(line) for line in opcode_survey([find_processor("zen4")]) if line.startswith("scan")
    ]
    turns = {
        form.partition("|")[0]: int(scan["turns"]) for scan in scans for form in scan["forms"].split(";")
    }
    assert (turns["cpuid"], turns["rdpmc"], turns["pause"], turns["nop"]) == (12, 12, 12, 100)
