"""The manual's commands work, and each `console` example prints the lines that it shows."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from pmuvet.cli import app

ROOT = Path(__file__).parents[2]
PAGES = ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))
EXAMPLES = [
    pytest.param(command, shown, id=f"{page.stem}-{command.split()[0]}")
    for page in PAGES
    for command, shown in re.findall(r"```console\n\$ pmuvet (.*)\n([^`]*)```", page.read_text())
]

NOT_RUN = re.compile(
    # It needs a machine, or a file of the reader's.
    r"--(local|serial|exec|kvm|slurm|linux|xen|key|like|metric-table|install-completion)\b|^(sim|lab|accept) "
    # It takes minutes, or its page has a test of its own; or it goes on from such a command.
    r"|^(discover|report|bundle) |all-events|--experiment|only-core"
)


def commands_in(page):
    """The arguments of each pmuvet command in its `sh` blocks."""
    text = "".join(re.findall(r"(?s)```sh\n(.*?)```", page.read_text())).replace("\\\n", "")
    return [shlex.split(line, comments=True) for line in re.findall(r"(?m)(?:^ *|; )pmuvet (.*)", text)]


COMMANDS = {page.stem: own for page in PAGES if (own := commands_in(page))}
RUNNABLE = {
    page: own
    for page, every in COMMANDS.items()
    if (own := [words for words in every if not NOT_RUN.search(" ".join(words))])
}


def parse(name, *arguments):
    commands = typer.main.get_command(app)
    commands.get_command(None, name).make_context(name, list(arguments))


@pytest.mark.parametrize("page", COMMANDS)
def test_every_command_has_options_that_exist(page):
    for words in COMMANDS[page]:
        if not words[0].startswith("--"):
            parse(*words)
            with pytest.raises(Exception, match="No such option"):
                parse(words[0], "--mistyped", *words[1:])


@pytest.mark.parametrize("page", RUNNABLE)
def test_the_commands_that_need_no_machine_run(emulator, pmuvet, tmp_path, monkeypatch, page):
    """Status 1 is a finding, or a difference, which some are there to show."""
    monkeypatch.chdir(tmp_path)
    for words in RUNNABLE[page]:
        result = pmuvet(*words)
        assert result.status in (0, 1) and (result.stdout or result.stderr), (words, result.stderr)


@pytest.mark.parametrize(("command", "shown"), EXAMPLES)
def test_example(emulator, pmuvet, tmp_path, monkeypatch, command, shown):
    monkeypatch.chdir(tmp_path)
    real = [line.split() for line in pmuvet(*shlex.split(command)).stdout.splitlines()]
    assert shown and [line for line in shown.splitlines() if line.split() not in real] == []
