"""Each `console` example of the manual prints the lines that it shows."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = [
    pytest.param(command, shown, id=f"{page.stem}-{command.split()[0]}")
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    for command, shown in re.findall(r"```console\n\$ pmuvet (.*)\n([^`]*)```", page.read_text())
]


@pytest.mark.parametrize(("command", "shown"), EXAMPLES)
def test_example(emulator, pmuvet, tmp_path, monkeypatch, command, shown):
    monkeypatch.chdir(tmp_path)
    real = [line.split() for line in pmuvet(*shlex.split(command)).stdout.splitlines()]
    assert shown and [line for line in shown.splitlines() if line.split() not in real] == []
