"""The manual's failing run prints what the manual says."""

import re
import shlex
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/findings.md"
VARYING = ("[", "  [", "Date:", "pmuvet: ", "Board:", "Firmware:", "            0", "  serial.log")


def test_every_line_of_its_output_is_real(emulator, pmuvet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```(sh|text)\n(.*?)```", PAGE.read_text(), re.DOTALL)
    commands = [shlex.split(text)[1:] for kind, text in blocks if kind == "sh"]
    results = [pmuvet(*command) for command in commands]
    assert [each.status for each in results] == [1, 0]
    real = "".join(each.stdout for each in results) + Path("out/findings/dead-counter.txt").read_text()
    shown = [line for kind, text in blocks if kind == "text" for line in text.splitlines()]
    lines = {line.rstrip() for line in real.splitlines()}
    assert [line for line in shown if line not in lines and not line.startswith(VARYING)] == []
