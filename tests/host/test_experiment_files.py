import json
import re
import subprocess
import sys

import pytest
from host.synthetic import Log, verdicts

from pmuvet.base.errors import UsageError
from pmuvet.base.fields import parse_fields
from pmuvet.plan.checks import choose_checks, load_experiments
from pmuvet.plan.compiler import compile_plan
from pmuvet.plan.target_warnings import vet_target
from pmuvet.processors.catalogue import load_processors

PROCESSORS = load_processors()
LOOP = 'kernels = "loop"\n'
COUNT = f'{LOOP}events = "instructions"\n'
OWN = 'events = "instructions"\n[kernel.mine]\ncounts.instructions = 1\n'


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, name="mine", encoding="utf-8-sig"):
        path = tmp_path / f"{name}.toml"
        path.write_text(text, encoding=encoding, newline="\r\n")
        return load_experiments([path])

    return write_and_load


def groups(checks, cpu):
    plan = compile_plan(checks, PROCESSORS).splitlines()
    lines = [parse_fields(line) for line in plan if line.startswith("group ")]
    return [line for line in lines if cpu in line["cpus"].split(",")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_two_lines_are_an_experiment(load, encoding):
    (check,) = load(f'{LOOP}events = "inst_retired.any_p"', "my idea", encoding)
    assert (check.id, check.kind, check.title) == ("my-idea", "rule", "my-idea")
    assert groups([check], "skylake")[0]["event"] == "0x200c0"
    assert groups([check], "prescott") == []


def test_only_adds_shipped_checks_or_picks_among_the_files(load):
    own = load(COUNT, "a") + load(COUNT, "bdm11")
    assert choose_checks(own, []) == own
    assert [check.id for check in choose_checks(own, ["BDM55"])] == ["BDM55", "a", "bdm11"]
    assert choose_checks(own, ["BDM11"]) == own[1:]


@pytest.mark.parametrize(
    ("cpu", "text", "wanted"),
    [
        ("broadwell", 'also = ["branches", "prec-dist"]', "counter=0 also=self:2:0x200c4,self:1:0x201c0"),
        ("broadwell", "counters = 5", "counter=5 needs=no-smt"),
        ("broadwell", 'counters = "f1"\nforce = true', "counter=f1"),
        ("prescott", 'also = ["r0400020800008000"]', "counter=12 also=self:14:0x400020800038000"),
    ],
)
def test_counters_are_assigned(load, cpu, text, wanted):
    (group,) = groups(load(f'{COUNT}cpus = "{cpu}"\n{text}'), cpu)
    assert parse_fields(wanted).items() <= group.items()


def test_also_moves_aside_as_the_counter_is_swept(load):
    found = groups(load(f'{COUNT}counters = "general"\nalso = "branches"'), "broadwell")
    assert [(g["counter"], g["also"]) for g in found] == [("0", "self:1:0x200c4"), ("1..3", "self:0:0x200c4")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f'{LOOP}events = "BR_INST_RETIRED:NOT_TAKN"', "mine.toml:2: events: .*NOT_TAKEN"),
        (f'{LOOP}events = "instrctions"', "mine.toml:2: events: .*'instructions'"),
        (f'{LOOP}events = "loads"\ncpus = "prescott"', "prescott has no event"),
        (f'{LOOP}events = "INST_RETIRED:PREC_DIST"\ncpus = "skylake"\ncounters = 0', ":4: .*it needs 1"),
        (f'{LOOP}events = "prec-dist"\ncpus = "sandybridge"\nalso = "branches"', "must be alone"),
        (f'{COUNT}cpus = "haswell"\ncounters = 4\nsiblings = "spin"', "only with SMT off"),
        (f'{COUNT}cpus = "prescott"\ncounters = 4', "it needs 12..17"),
        (
            f'{COUNT}cpus = "prescott"\ncounters = 12\nalso = {{event = "r0400020800008000", counter = 13}}',
            "same ESCR",
        ),
        (f'{LOOP}events = "cycles"\ncpus = "broadwell"\nmeasure = "pebs"\nperiods = 200', "cannot do PEBS"),
        (f'{LOOP}events = "cycles"\nmeasure = "overflow"\nperiods = 9', "to judge an overflow"),
        ("", "mine.toml: events: is missing"),
        (f"{COUNT}periods = 9", "mine.toml:3: periods: a count has no period"),
        (f'{COUNT}siblings = "paired"', "handshake"),
        (f'{COUNT}siblings = "part"\nmeasure = "sample"\nperiods = 9', 'need measure = "count"'),
        (f'{COUNT}turns = "1..2000"\npreloads = "0..0xffffffffffffffff"', "the limit is 1,000,000"),
        (f'{COUNT}turns = "1..2000"\npasses = 1000', "the plan has 2,000,000"),
        (f"{COUNT}period = 5\nring = 2\nrepeats = 0", r"(?s):3: .*'periods'\?.*:4: ring.*:5: repeats"),
        (f'ring = 3\n{OWN}privileged = true\nbody = "cli"', "cannot run in ring 3"),
        (f'{OWN}body = """\nnop\nnopp\n"""', "mine.toml:6: nasm: "),
        (f'{OWN}body = "mov R12d, 1"', "mine.toml:4: R12d is reserved"),
        (f'{OWN}body = "add r15, 1"', "writes R15"),
        (f'{OWN}body = "times 40000 nop"', "the limit is 32,768"),
        ('events = "cycles"\nkernels = "gone.asm"', "mine.toml:2: kernels: .*gone.asm: No such file"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(load, text, cause):
    with pytest.raises(UsageError, match=cause):
        compile_plan(load(text), PROCESSORS)


def test_a_kernel_file_travels_in_the_plan(load, tmp_path):
    source = (
        '%include "kernel.inc"\nkernel "far", 7, "r11"\nbody\ncmp r15, 1 ; r12\ntimes 3000 nop\nend_body\n'
    )
    (tmp_path / "k.asm").write_text(source, encoding="utf-8-sig", newline="\r\n")
    (check,) = load('events = "cycles"\nkernels = "k.asm"')
    carried = bytes.fromhex("".join(re.findall("kernel hex=(.*)", compile_plan([check], PROCESSORS))))
    assert carried.startswith(check.own_kernels[0].blob) and len(carried) % 64 == 0


@pytest.mark.parametrize(
    ("text", "cpu", "cause"),
    [
        (f'{LOOP}events = "loads"', "prescott", "has no event"),
        (f"{COUNT}counters = 6", "broadwell", "--smt off"),
    ],
)
def test_a_target_that_cannot_run_it_says_why(load, text, cpu, cause):
    with pytest.raises(UsageError, match=cause):
        vet_target(*load(text), PROCESSORS, cpu, smt=True)


def test_the_shipped_plan_needs_no_libpfm4():
    script = """
from pmuvet.events.libpfm import _binding
from pmuvet.plan.checks import shipped_checks
from pmuvet.plan.compiler import compile_plan
from pmuvet.processors.catalogue import load_processors
_binding._library = None
print(compile_plan(shipped_checks(), load_processors()))
"""
    plan = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "decoded=INST_RETIRED:ANY_P:k=1" in plan


def test_only_measuring_is_not_a_failure():
    run = Log().check("looks").group(notes="judge=nothing").trial("5/9*3").judged()
    assert (verdicts(run), run["status"], run["trials"][0]["observed"]) == ({"looks": "not_applicable"}, 0, 4)


@pytest.mark.parametrize(("per_turn", "verdict"), [(2, "holds"), (3, "violated")])
def test_a_number_is_expected_in_each_turn(per_turn, verdict):
    run = Log().check("own").group("turns=10", notes=f"per_turn={per_turn}").trial("21/41*3").judged()
    assert verdicts(run) == {"own": verdict}


def test_kernels_are_listed_with_their_counts(pmuvet):
    kernels = {row["name"]: row for row in json.loads(pmuvet("list", "kernels", "--json").stdout)}
    assert (
        kernels["loads"]["in_all"]["loads"]
        == kernels["loads"]["per_turn"]["loads"] * kernels["loads"]["turns"]
    )
    assert kernels["control-register"]["rings"] == [0]
