"""Users' own files, in one boot."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/experiments.md").read_text().partition("## From a suspicion")[2]
OWN = 'events = "instructions"\nrepeats = 1\n[kernel.{}]\ncounts.instructions = 1\nbody = "{}"\n'
FILES = {
    "faults": OWN.format("faults", "ud2"),
    "hangs": OWN.format("hangs", "jmp $"),
    "unmodelled": 'events = "LONGEST_LAT_CACHE:MISS"\nkernels = "loop"\n',
    "zero": 'events = "instructions"\nkernels = "loop"\nlevels = "user"\n',
    "load": 'events = "loads"\n[kernel.load]\ncounts.instructions = 1\nbody = "mov rax, [r14]"\n',
    "looks": 'events = "cycles"\nkernels = "loop"\n',
}


def block(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


@pytest.fixture(scope="module")
def result(emulator, pmuvet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiments")
    _, *arguments, manual, _, _ = shlex.split(block("sh"))
    (folder / manual).write_text(block("toml"))
    for name, text in FILES.items():
        (folder / f"{name}.toml").write_text(text)
    paths = [folder / f"{name}.toml" for name in FILES]
    paths += [ROOT / "examples/stack-stores.toml", ROOT / "examples/short-periods.toml"]
    more = [word for path in paths for word in ("--experiment", path)]
    return pmuvet(*arguments, folder / manual, *more, "--boot=bios", "--no-narrow", output=folder / "out")


def test_the_manuals_example_reaches_its_verdict(result):
    assert block("text").split() == [result.verdicts["not-taken"], "not-taken"]
    trials = result.trials(check="not-taken")
    assert len(trials) == 8
    assert {(t["observed"], t["decoded"]) for t in trials} == {(2000, "BR_INST_RETIRED:NOT_TAKEN:k=1")}


def test_only_the_files_run_and_a_fault_spoils_only_its_own(result):
    assert result.run["complete"]
    assert result.verdicts == {
        "not-taken": "holds",
        "faults": "inconclusive",
        "hangs": "inconclusive",
        "unmodelled": "inconclusive",
        "zero": "holds",
        "load": "holds",
        "looks": "not_applicable",
        "stack-stores": "holds",
        "short-periods": "reproduced",
    }


def test_faults_are_put_into_words(result):
    assert result.trials(check="faults")[0]["fault_text"].startswith("#UD (invalid opcode) at kernel+0x")
    assert result.trials(check="hangs")[0]["fault_text"] == "the kernel did not end"
    assert "an event that it does not model" in result.tables


def test_placed_counters_are_read(result):
    (trial,) = result.trials(check="stack-stores")
    assert (trial["expected"], trial["observed"]) == (1000, 1000)
    assert [other["spread"] for other in trial["also"]] == [[1000, 1000], [4000, 4000]]
