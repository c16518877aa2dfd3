import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pmuvet.base.errors import UsageError
from pmuvet.base.fields import format_fields, format_numbers, parse_fields, parse_range
from pmuvet.kernels.declarations import special_kernels
from pmuvet.plan.checks import load_check, select_checks, shipped_checks, shipped_headings
from pmuvet.plan.compiler import compile_plan
from pmuvet.processors.catalogue import load_processors

HEAD = 'id = "mine"\nkind = "rule"\ntitle = "Mine"\n[defaults]\nevents = "instructions"\nkernels = "loop"\n'


def groups(checks, cpu):
    plan = compile_plan(checks, load_processors())
    lines = [parse_fields(line) for line in plan.splitlines() if line.startswith("group ")]
    return [line for line in lines if cpu in line["cpus"].split(",") and line.get("role") != "proof"]


def shipped(name, cpu):
    return groups(select_checks(shipped_checks(), [name]), cpu)


def numbers(text):
    return [number for item in text.split(",") for number in parse_range(item)]


@pytest.fixture
def own(tmp_path):
    def compile_trial(text, cpu="broadwell", head=HEAD):
        path = tmp_path / "mine.toml"
        path.write_text(f"{head}[[trials]]\n{text}\n", encoding="utf-8-sig", newline="\r\n")
        return groups([load_check(path)], cpu)

    return compile_trial


@given(st.lists(st.integers(0, 40)))
def test_number_lists_survive_formatting(values):
    assert (numbers(format_numbers(values)) if values else []) == values


@given(st.text(st.characters(exclude_categories=["Cs"]), min_size=1))
def test_any_text_survives_a_field(text):
    line = format_fields({"title": text, "next": 1})
    assert parse_fields(line) == {"title": text, "next": "1"}
    assert line.isascii() and line.isprintable() and not {"#", "*"} & set(line)


@pytest.mark.parametrize(
    ("cpu", "text", "event", "counter"),
    [
        ("broadwell", 'levels = ["user", "kernel"]\ncounters = "all"', "0x300c0", "0..31,f0"),
        ("broadwell", 'ring = 3\nevents = "prec-dist"', "0x101c0", "1"),
        ("icelake", 'events = "prec-dist"', "0x200c0", "f0"),
        ("broadwell", 'events = "0x110c4"\ncounters = [3, "f1"]\nforce = true', "0x110c4", "3,f1"),
        ("prescott", 'levels = ["user", "kernel"]', "0x400060c00008000", "12"),
        ("prescott", 'levels = ["user", "kernel"]\nevents = "branches"', "0xc001e0c0000a000", "12"),
        ("prescott", 'events = "cycles"\ncounters = "all"', "0x260002080000c000", "0,2,3"),
    ],
)
def test_events_are_encoded_and_placed(own, cpu, text, event, counter):
    (group,) = own(text, cpu)
    assert (group["event"], group["counter"]) == (event, counter)


def test_every_key_of_a_group_can_be_set(own):
    text = """measure = "sample"\nperiods = [5, "128..256:64"]\nshares = [0, 25]\npreloads = 0xffffffff
        also = [{ owner = "sibling", counter = "same", event = "branches" }, { event = "loads", period = 9 }]
        steps = ["set:0x10f:1"]\nlimit = { minimum = 128, align = 64 }\nreload = "linux"\nwitness = false
        sibling_kernel = "loads"\nsibling_turns = 7\nseries = 8\nhistogram = true
        gate = "local"\nwrite = "plain"\nlearn = 512\nexpect = "zero"\n"""
    expected = parse_fields(
        "measure=sample period=5,128..256:64 share=0,25 preload=4294967295 "
        "also=sibling:same:0x200c4,self:1:0x281d0:9 "
        "steps=set:0x10f:1 limit=128:64 reload=linux witness=0 sibling_kernel=loads sibling_turns=7 series=8 "
        "histogram=1 gate=local write=plain learn=512 counts=zero"
    )
    assert expected.items() <= own(text)[0].items()
    assert own('pmi = "sibling"\nsiblings = "spin"', "prescott")[0]["pmi"] == "sibling"


def test_processors_with_equal_groups_share_a_line(own):
    assert {"ivybridge", "broadwell", "skylake"} <= set(own("")[0]["cpus"].split(","))


def test_known_workarounds_are_applied(own):
    assert own("", "haswell")[0]["gate"] == "local"
    assert own('events = "loads"', "ivybridge")[0]["needs"] == "no-smt"
    assert not {"gate", "needs"} & own('events = "loads"')[0].keys()


def test_what_a_processor_lacks_is_left_out(own):
    assert own('events = "loads"', "prescott") == own('modes = ["both"]') == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("period = 5", "trials 1: unknown key 'period'"),
        ('events = "brnches"', "has no event 'brnches'; did you mean 'branches'"),
        ('kernels = "nap"', "kernels: unknown value 'nap'"),
        ('cpus = "z80"', "cpus: unknown value 'z80'"),
        ('measure = "pebs"', "periods: is needed"),
        ('periods = "9..2"', "rising range"),
        ("periods = 0", "0 is not in 1..2147483647"),
        ('periods = "1..2000000000"', "the limit is 1,000,000"),
        ("repeats = true", "not a whole number"),
        ('steps = "poke:1"', "write:MSR:VALUE"),
        ('role = "trigger"', "role: is for an erratum"),
        ("ring = ", "line 8"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(own, text, cause):
    with pytest.raises(UsageError, match=f"mine.toml.*{re.escape(cause)}"):
        own(text)


def test_an_erratum_needs_a_control(own):
    with pytest.raises(UsageError, match="needs a control"):
        own('role = "trigger"', head=HEAD.replace("rule", "erratum"))


@pytest.mark.parametrize("name", ["BDM11", "bdd53"])
def test_controls_and_workarounds_get_the_triggers_tries(name):
    trigger, *others = (
        len(numbers(group["period"])) * int(group.get("repeats", 3)) * int(group.get("passes", 1))
        for group in shipped(name, "broadwell")
    )
    assert len(others) == 4
    assert all(trigger <= tries < 1.25 * trigger for tries in others)


def test_the_broadwell_errata_keep_clear_of_each_other():
    assert all(
        period % 64 == 0 for group in shipped("BDM11", "broadwell") for period in numbers(group["period"])
    )
    bdm55 = [numbers(group["period"]) for group in shipped("BDM55", "broadwell")]
    assert min(map(min, bdm55)) >= 100
    assert all(period % 64 for period in bdm55[0])
    assert set(bdm55[-1]) == {max(period, 128) & ~63 for period in bdm55[0]}


def test_an_unknown_intel_model_runs_what_is_architectural():
    last = load_processors()[-1]
    assert (last.family, last.models) == (None, [])
    assert {group["what"] for group in shipped("exact-count", last.name)} == {
        "instructions",
        "branches",
        "cycles",
    }


@pytest.mark.parametrize(
    ("cpu", "counter"), [("icelake", "0"), ("sapphirerapids", "1"), ("alderlake", "1"), ("meteorlake", "1")]
)
def test_plain_pebs_runs_on_a_counter_that_has_it(cpu, counter):
    assert [group["counter"] for group in shipped("prec-dist", cpu) if group["label"] == "PEBS"] == [counter]


def test_pebs_counters_bind_an_event_however_it_is_named(own):
    trial = 'cpus = "alderlake"\nmeasure = "pebs"\nperiods = 1000\n'
    for event, counters in ("INST_RETIRED.ANY_P", "1..7"), ("r00c0", "1..7"), ("precise-branches", "0..7"):
        (group,) = own(f'{trial}events = "{event}"\ncounters = "general"', "alderlake")
        assert group["counter"] == counters
    with pytest.raises(UsageError, match=r"counter 0 cannot take r00c0 with PEBS; it needs 1\.\.7"):
        own(f'{trial}events = "r00c0"\ncounters = 0', "alderlake")


@pytest.mark.parametrize("cpu", ["sandybridge", "ivybridge", "haswell", "broadwell", "skylake"])
def test_an_event_that_intel_lists_for_pebs_only_is_not_used_without_it(cpu):
    plain = [group for group in groups(shipped_checks(), cpu) if group.get("measure") != "pebs"]
    plain = [group for group in plain if "PEBS_ENABLE" not in group.get("says", "")]
    assert plain
    assert not {int(group["event"], 16) & 0xFFFF for group in plain} & {0x01C0, 0x04C4}


@pytest.mark.parametrize(("cpu", "least"), [("nehalem", 32), ("haswell", 32), ("broadwell", 2)])
def test_overflow_period_leaves_out_the_periods_of_irq_loop(cpu, least):
    assert min(min(numbers(group["period"])) for group in shipped("overflow-period", cpu)) == least


def test_a_table_can_leave_processors_out(own):
    assert own('except_cpus = "haswell"', "broadwell")
    assert not own('except_cpus = "haswell"', "haswell")
    with pytest.raises(UsageError, match="except_cpus: leaves no processor"):
        own('cpus = "haswell"\nexcept_cpus = "intel"')


@pytest.mark.parametrize(
    ("trial", "cpu", "counts"),
    [
        ("", "broadwell", "unknown"),
        ("", "nehalem", "branches"),
        ('expect = "branches"', "broadwell", "branches"),
        ('measure = "pebs"\nperiods = 1000', "broadwell", "branches"),
    ],
)
def test_no_count_is_expected_of_an_event_for_pebs_only(own, trial, cpu, counts):
    (group,) = own(f'events = "precise-branches"\n{trial}', cpu)
    assert group["counts"] == counts


def test_a_plan_for_one_chip_gives_it_what_the_whole_plan_does():
    def lines(plan, label):
        """Each check's lines. Processors share lines, so the groups of one table come in no fixed order."""
        name = re.search(rf'cpu name=(\S+) .* label="?{label}', plan)[1]
        checks = []
        for head, cpus, rest in re.findall(r"(?m)^(check id=\S+|group) cpus=(\S+)(.*)", plan):
            if name in cpus.split(","):
                if head != "group":
                    checks.append([])
                checks[-1].append(head + rest)
        return [sorted(check) for check in checks]

    whole = compile_plan(shipped_checks(), load_processors())
    for chip, label in (
        ("broadwell", "Broadwell"),
        ("arrowlake", r"Arrow Lake E-core \(Skymont"),
        ("zen5", "Zen 5"),
    ):
        own = compile_plan(shipped_checks(), load_processors(), chip=chip)
        assert lines(own, label) == lines(whole, label) != []
        assert len(own) < len(whole) / 2


def test_a_shipped_check_is_named_after_its_file_and_needs_no_assembler():
    for heading, check in zip(shipped_headings(), shipped_checks(), strict=True):
        assert heading == (check.id, check.kind, check.aliases, check.on_request)
        assert all(kernel in special_kernels().values() for kernel in check.own_kernels)
