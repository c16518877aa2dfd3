"""Assembles a user's kernel, and reports its mistakes at the user's own lines."""

import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pmuvet.base.errors import UsageError
from pmuvet.base.fields import format_fields
from pmuvet.base.mistakes import Mistakes
from pmuvet.base.tools import built_file, find_program
from pmuvet.kernels.declarations import Kernel, parse_kernel

_SECONDS = 20
_MOST_MESSAGES = 10
_SOURCE = "pmuvet-kernel.asm"
_MESSAGE = re.compile(r"(.*?):(?:(\d+):)? (?:error|fatal|panic): (.*)")
_NOT_CODE = re.compile(r"""\"[^"]*"|'[^']*'|`[^`]*`|;.*""")
_OTHER_FILE = re.compile(r'%include(?!\s+"kernel.inc")|\bincbin\b', re.IGNORECASE)
_LONGEST_SOURCE = 2000
_RESERVED = re.compile(r"\br1[123][dwb]?\b", re.IGNORECASE)
_R15 = r"r15[dwb]?\b"
_COUNTS = re.compile(r"\s*counts\s+(\w+)")
_WRITES_R15 = re.compile(
    rf"\b(?!(?:cmp|test|push|bt|mul|div|idiv|jmp|call)\b)[a-z]\w*\s+{_R15}\s*,"
    rf"|\b(?:inc|dec|neg|not|pop|bswap|set\w+|rdrand|rdseed)\s+{_R15}"
    rf"|\b(?:xchg|xadd)\s.*,\s*{_R15}",
    re.IGNORECASE,
)


class Line(NamedTuple):
    text: str
    place: str


def numbered(text: str, path: Path, first: int = 1) -> list[Line]:
    return [Line(line, f"{path}:{number}") for number, line in enumerate(text.split("\n"), first)]


def assemble(lines: Sequence[Line], folder: Path, origin: str) -> Kernel:
    """`folder` is searched for included files; `origin` is blamed for what has no line."""
    if misuses := list(_misuses(lines)):
        raise Mistakes(*misuses)
    # Without label-orphan, a misspelt instruction with no operands would pass for a label.
    command = [find_program("nasm", "nasm"), "-f", "bin", "-w+error=label-orphan", "-o", "kernel.bin"]
    command += [f"-I{built_file('kernels')}/", f"-I{folder.resolve()}/", _SOURCE]
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, _SOURCE).write_text("".join(f"{line.text}\n" for line in lines), encoding="utf-8")
        try:
            done = subprocess.run(
                command, cwd=scratch, capture_output=True, text=True, errors="replace", timeout=_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise UsageError(f"{origin}: nasm did not finish in {_SECONDS} seconds") from None
        if done.returncode:
            messages = list(dict.fromkeys(_messages(done.stderr, lines, origin)))[:_MOST_MESSAGES]
            raise Mistakes(*messages or [f"{origin}: nasm failed: {done.stderr.strip()}"])
        kernel = parse_kernel(Path(scratch, "kernel.bin").read_bytes(), origin)
    declared = (match[1] for line in lines if (match := _COUNTS.match(line.text)))
    return replace(kernel, declared=tuple(dict.fromkeys(declared)), source=_source(lines))


def _source(lines: Sequence[Line]) -> str:
    """Without comments, which are the user's own, and which would travel in the log."""
    code = (_NOT_CODE.sub(lambda found: "" if found[0][0] == ";" else found[0], each.text) for each in lines)
    source = "\n".join(filter(None, map(str.rstrip, code)))
    is_whole = not _OTHER_FILE.search(source)
    return source if is_whole and len(format_fields({"code": source})) <= _LONGEST_SOURCE else ""


def _misuses(lines: Sequence[Line]) -> Iterator[str]:
    for line in lines:
        code = _NOT_CODE.sub("", line.text)
        if register := _RESERVED.search(code):
            yield f"{line.place}: {register[0]} is reserved: R11 to R13 close the window"
        elif _WRITES_R15.search(code):
            yield f"{line.place}: this writes R15, which counts the loop's turns"


def _messages(stderr: str, lines: Sequence[Line], origin: str) -> Iterator[str]:
    for match in filter(None, map(_MESSAGE.fullmatch, stderr.splitlines())):
        file, number, text = match.groups()
        place = f"{origin}: {file}:{number}" if number else origin
        if file == _SOURCE and number:
            place = lines[min(int(number), len(lines)) - 1].place
        if re.search(r"symbol `(?:kernel|final)_\w+' (?:not defined|undefined)", text):
            yield f"{origin}: a kernel needs the macros `kernel`, `body` and `end_body`, in that order"
        else:
            yield f"{place}: nasm: {text}"
