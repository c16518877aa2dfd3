"""Each command saves the smallest experiment, narrows the deviation down, and says what it follows."""

import json
import shlex

import pytest

from pmuvet.findings.narrowing import Narrowing

pytestmark = pytest.mark.usefixtures("emulator")

SKYLAKE = ("--sim=skylake", "--boot=bios", "--without=all")
OWN_KERNEL = '''
events = "instructions"
kernels = "multiplies"
[kernel.multiplies]
body = """
    imul eax, ebx ; for Alice
    nop
"""
'''


def narrowed(boot, *options):
    (first, *_) = boot("skylake", "--without=all", "--narrow", *options).run["deviations"]
    return first["narrowing"]


def subjects(clauses):
    return [clause.replace(":", ",").partition(",")[0] for clause in clauses]


def shows_again(pmuvet, result, folder, *faults):
    """Whether the first deviation's experiment is violated with the faults, and holds without them."""
    experiment = ("--experiment", result.folder / result.run["deviations"][0]["experiment"], "--no-narrow")
    statuses = [pmuvet("run", *SKYLAKE, *own, *experiment, output=folder).status for own in (faults, ())]
    return statuses == [1, 0]


def test_a_dead_counter_follows_the_counter(boot):
    found = narrowed(boot, "--only=exact-count", "--inject=dead-counter=2")
    assert found["follows"] == ["the counter: it shows on counter 2, and not on counters 0,1,3"]
    assert subjects(found["ruled_out"]) == ["chance", "one thread", "the event", "the code", "the sibling"]
    assert found["untried"] == ["another core"] and "grows with the length" in found["text"]


def test_a_fault_of_one_core_follows_the_processor(pmuvet, boot, tmp_path):
    faults = ("--sim-cores=2", "--inject=overcount=40", "--inject=only-core=1")
    result = boot("skylake", "--without=all", "--narrow", "--only=every-cpu", *faults)
    found = result.run["deviations"][0]["narrowing"]
    assert "it shows on processors 2,3 (core 1), and not on processors 0,1 (core 0)" in found["text"]
    assert (
        "does not grow with the length of the window: +40 in 1,500 turns, and +40 in 6,000" in found["text"]
    )
    assert shows_again(pmuvet, result, tmp_path, *faults)


def test_lost_interrupts_follow_the_period(boot):
    found = narrowed(boot, "--only=overflow-period", "--inject=min-period=500")
    assert subjects(found["follows"]) == ["the period"] and "one counter" in subjects(found["ruled_out"])


def test_a_script_is_tried_only_on_other_counters_and_processors(pmuvet, boot, tmp_path):
    result = boot(
        "skylake", "--without=all", "--narrow", "--only=counter-width", "--inject=narrow-counters=1"
    )
    found = result.run["deviations"][0]["narrowing"]
    assert (found["follows"], subjects(found["ruled_out"])) == ([], ["chance", "one counter", "one thread"])
    assert "Either the chip is at fault, or pmuvet expects" in found["text"]
    assert shows_again(pmuvet, result, tmp_path, "--inject=narrow-counters=1")


def test_the_users_own_kernel_travels_without_its_comments(pmuvet, tmp_path):
    (tmp_path / "own.toml").write_text(OWN_KERNEL)
    fault = "--inject=double-opcode=0x0faf"
    result = pmuvet("run", *SKYLAKE, fault, "--experiment", tmp_path / "own.toml", output=tmp_path / "out")
    (deviation,) = result.run["deviations"]
    assert "the code: it shows in the kernel multiplies, and not in the kernel loop" in result.words
    assert "imul eax, ebx" in (result.folder / deviation["mail"]).read_text()
    assert not [path for path in result.folder.rglob("*.*") if "Alice" in path.read_text(errors="replace")]
    assert shows_again(pmuvet, result, tmp_path / "again", fault)


@pytest.mark.parametrize(
    ("command", "fault", "name", "follows"),
    [
        (
            ["survey", "--events=br_inst_retired.near_call"],
            "dead-counter=3",
            "br_inst_retired-near_call",
            "the counter",
        ),
        (["survey", "--opcodes"], "double-opcode=0x0faf", "imul", "the code"),
        (
            ["measure", "-e", "instructions", "imul eax, ebx"],
            "double-opcode=0x0faf",
            "instructions",
            "the code",
        ),
    ],
)
def test_surveys_and_measure_save_experiments_too(pmuvet, tmp_path, command, fault, name, follows):
    result = pmuvet(*command, *SKYLAKE, f"--inject={fault}", output=tmp_path / "out")
    first = result.run["deviations"][0]
    assert first["name"] == name and follows in subjects(first["narrowing"]["follows"])
    assert "wrmsr 0x38f" in (result.folder / first["mail"]).read_text()
    assert f"To report it, send: {result.folder}/findings/{name}.txt" in result.stdout
    assert shows_again(pmuvet, result, tmp_path / "again", f"--inject={fault}")


def test_the_log_alone_gives_the_same_narrowing_and_one_run(pmuvet, boot, tmp_path):
    result = boot("skylake", "--without=all", "--narrow", "--only=exact-count", "--inject=dead-counter=2")
    again = pmuvet("report", result.log, output=tmp_path)
    assert again.run["deviations"][0]["narrowing"] == result.run["deviations"][0]["narrowing"]
    assert result.log.read_text().count(" begin ") == 2


def test_without_narrowing_the_next_command_does_it(pmuvet, boot, tmp_path):
    result = boot("skylake", "--without=all", "--only=exact-count", "--inject=dead-counter=2")
    assert result.log.read_text().count(" begin ") == 1
    (command,) = [line for line in result.stdout.splitlines() if "dead-counter.narrow.toml" in line]
    further = pmuvet(*shlex.split(command)[1:-2], "--boot=bios", output=tmp_path)
    assert "It depends on the counter" in further.words and further.log.read_text().count(" begin ") == 1


def test_what_is_expected_or_explained_is_not_narrowed(boot, tmp_path):
    (tmp_path / "expect.toml").write_text('exact-count = "violated"')
    options = ("--only=exact-count", "--inject=dead-counter=2", f"--expect={tmp_path}/expect.toml")
    expected = boot("skylake", "--narrow", *options)
    assert [(each["expected"], each["narrowing"]) for each in expected.run["deviations"]] == [(True, None)]
    explained = boot("broadwell", "--narrow", "--only=BDM11")
    assert not json.loads((explained.folder / "report.json").read_text())["runs"][0]["deviations"]
    assert not (explained.folder / "findings").exists()


def test_no_change_is_spoken_of_where_none_was_tried():
    def text(*ruled_out):
        return " ".join(Narrowing(trial=object(), tries=5, ruled_out=list(ruled_out)).sentences())

    assert "No change made it go away" in text("chance", "one counter")
    assert "No change" not in text("chance")
