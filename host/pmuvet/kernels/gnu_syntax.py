"""Assembles a snippet in the syntax of GNU as, with nanoBench's two additions."""

import re
import subprocess
import tempfile
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.base.tools import find_program

SYNTAXES = {"intel": ".intel_syntax noprefix", "att": ".att_syntax"}
_SECONDS = 20
_MOST_COPIES = 10_000
# Intel's SDM, volume 2, NOP. The longer ones have more prefixes.
_NOPS = (
    *("90", "6690", "0f1f00", "0f1f4000", "0f1f440000", "660f1f440000", "0f1f8000000000"),
    *("66" * prefixes + "0f1f840000000000" for prefixes in range(8)),
)
_NOP = re.compile(r"(?:^|(?<=[;|\n:]))\s*\|(\d+)(?=\s*(?:[;|\n]|$))")
_REPETITION = re.compile(r"(\d+)\s*\*\s*\|([^|]*)\|")


def machine_code(text: str, syntax: str, origin: str) -> bytes:
    """`|N` is a NOP of N bytes, and `N*|CODE|` is so many copies."""

    def nop(match: re.Match[str]) -> str:
        if not 1 <= int(match[1]) <= len(_NOPS):
            raise UsageError(f"{origin}: a NOP has 1 to {len(_NOPS)} bytes, not {match[1]}")
        return ".byte " + ",".join(map(str, bytes.fromhex(_NOPS[int(match[1]) - 1])))

    def copies(match: re.Match[str]) -> str:
        if int(match[1]) > _MOST_COPIES:
            raise UsageError(f"{origin}: {match[1]} copies are too many; the limit is {_MOST_COPIES:,}")
        return ";".join([match[2]] * int(match[1]))

    statements = re.split(r"[;\n]", _REPETITION.sub(copies, _NOP.sub(nop, text)))
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "snippet.s").write_text(
            "\n".join([SYNTAXES[syntax], *statements, ""]), encoding="utf-8"
        )
        _run(["as", "--64", "-o", "snippet.o", "snippet.s"], scratch, statements, origin)
        _run(
            ["ld", "--oformat=binary", "-Ttext=0", "-e0", "-o", "snippet", "snippet.o"],
            scratch,
            statements,
            origin,
        )
        return Path(scratch, "snippet").read_bytes()


def _run(command: list[str], folder: str, statements: list[str], origin: str) -> None:
    tool, *arguments = command
    try:
        done = subprocess.run(
            [find_program(tool, "binutils"), *arguments],
            cwd=folder,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise UsageError(f"{origin}: {tool} did not finish in {_SECONDS} seconds") from None
    if not done.returncode:
        return
    if (error := re.search(r"snippet\.s:(\d+): Error: (.*)", done.stderr)) and int(error[1]) - 2 < len(
        statements
    ):
        raise UsageError(f"{origin}, at `{statements[int(error[1]) - 2].strip()}`: as: {error[2]}")
    if label := re.search(r"undefined reference to `(.*)'", done.stderr):
        raise UsageError(f"{origin}: there is no label or register {label[1]}")
    raise UsageError(f"{origin}: {tool}: {done.stderr.strip().rpartition(chr(10))[2]}")
