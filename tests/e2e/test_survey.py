"""`survey`, `survey --opcodes` and `measure` on the simulator."""

import csv
import functools
import json

import pytest


@pytest.fixture
def survey(simulate):
    return functools.partial(simulate, "survey")


def events(result):
    return {event["name"]: event for event in result.run["events"]}


def failed_tests(event):
    return [test["name"] for test in event["tests"] if test["result"] == "fails"]


MENDED = ("skylake", "--without", "all")
RETIRED = ("--events", "inst_retired.a*,br_inst*")


def test_on_a_mended_chip_every_event_with_a_quantity_is_exact(survey):
    result = survey(*MENDED)
    found = events(result)
    counted = [event for event in found.values() if event["class"] != "refused"]
    assert (result.status, len(found)) == (0, 564)
    assert {event["class"] for event in counted if event["quantity"]} == {"exact"}
    assert sum(event["class"] == "exact" for event in counted) >= 22
    assert not any(map(failed_tests, counted))
    assert found["INST_RETIRED.PREC_DIST"]["formula"] == "instructions"
    assert found["UOPS_ISSUED.ANY"]["class"] == "refused"
    tests = [test["name"] for test in found["FP_ARITH_INST_RETIRED.SCALAR"]["tests"]]
    assert sorted(tests) == ["counters", "rings", "sibling", "union"]


def test_an_erratum_is_named_with_its_kernels(survey):
    result = survey("skylake", *RETIRED)
    event = events(result)["BR_INST_RETIRED.ALL_BRANCHES"]
    assert (result.status, event["class"], event["errata"]) == (1, "miscounts", ["SKL091"])
    assert {miss["kernel"] for miss in event["out"]} == {"rep-movs", "rep-stos"}
    assert "replay" not in result.words and not any(each["replay"] for each in result.run["events"])


def test_an_event_that_only_faults_move(survey):
    found = events(survey("skylake", "--without", "SKL091", *RETIRED))
    assert found["INST_RETIRED.ANY"]["class"] == "follows_interrupts"


@pytest.mark.parametrize(("mending", "failed"), [((), ["sibling"]), (("--without", "all"), [])])
def test_a_leak_between_siblings_is_found_with_no_model(survey, mending, failed):
    found = events(survey("haswell", "--events", "mem_uops_retired.all_loads", *mending))
    assert failed_tests(found["MEM_UOPS_RETIRED.ALL_LOADS"]) == failed


def test_a_dead_counter_fails_the_test_of_counters_on_a_kernel_that_moves_the_event(survey):
    names = "br_inst_retired.near_call,fp_arith_inst_retired.256b_packed_double"
    result = survey(*MENDED, "--events", names, "--inject", "dead-counter=3")
    assert {tuple(failed_tests(event)) for event in result.run["events"]} == {("counters",)}
    assert result.status == 1 and "Counter 3 never counts." in result.words


@pytest.mark.parametrize("fault", ["overcount=1000", "drift=20000"])
def test_what_exact_count_convicts_a_survey_does(survey, fault):
    result = survey("icelake", "--without=all", "--events=inst_retired.any_p", "--inject", fault)
    assert result.status == 1


def test_a_survey_that_lost_kernels_to_smis_says_so(survey):
    result = survey("zen4", "--events", "ex_ret_instr", "--without=all", "--inject", "smi-interval=100000")
    assert (result.status, events(result)["ex_ret_instr"]["class"]) == (3, "inconclusive")


def test_each_cell_is_a_row_of_trials_csv(survey):
    with (survey("skylake", *RETIRED).folder / "trials.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["event"] == "INST_RETIRED.ANY_P"]
    library = {row["kernel"]: (row["expected"], row["state"]) for row in rows if row["group"] == "library"}
    assert (library["loop"], library["rep-movs"][1]) == (("10000", "clean"), "recurring")
    assert {row["counter"] for row in rows if row["group"] == "counters"} == {"0", "1", "2", "3", "f0"}


@pytest.mark.parametrize(
    ("cpu", "pattern", "cores"),
    [("alderlake", "br_inst*", 2), ("zen4", "ex_ret*", 1), ("prescott", "instr_ret*,instructions", 1)],
)
def test_other_kinds_of_core(survey, cpu, pattern, cores):
    result = survey(cpu, "--without", "all", "--events", pattern)
    exact = {event["core"] for event in result.run["events"] if event["class"] == "exact"}
    assert (result.status, len(exact)) == (0, cores), result.stdout


def test_the_linux_runner(survey):
    result = survey(*MENDED, "--boot", "linux", "--events", "br_inst_retired.near_call,stlb_miss_loads")
    classes = {name: event["class"] for name, event in events(result).items()}
    assert classes == {"BR_INST_RETIRED.NEAR_CALL": "exact", "MEM_INST_RETIRED.STLB_MISS_LOADS": "refused"}


def test_diff_compares_two_surveys(survey, pmuvet):
    before, after = survey("skylake", *RETIRED), survey("skylake", "--without", "SKL091", *RETIRED)
    words = pmuvet("diff", before.folder, after.folder).words
    assert "INST_RETIRED.ANY_P" in words and "-> follows_interrupts" in words and "NEAR_CALL" not in words


def test_a_survey_that_is_cut_short_reports_what_it_has(survey, pmuvet, tmp_path):
    log = survey(*MENDED).log.read_bytes()
    (tmp_path / "cut.log").write_bytes(log[: log.index(b"name=BR_INST_RETIRED.FAR_BRANCH")])
    result = pmuvet("report", tmp_path / "cut.log", output=tmp_path / "out")
    assert (result.status, result.verdicts) == (3, {"survey": "inconclusive"})
    assert events(result)["INST_RETIRED.ANY"]["class"] == "exact"


def test_opcodes_names_the_doubled_one_and_no_other(survey):
    """LEA is also among the helpers of other forms."""
    opcodes = survey(*MENDED, "--opcodes", "--inject", "double-opcode=0x8d").run["opcodes"]
    assert opcodes["forms"] >= 1500
    assert {(each["mnemonic"], each["expected"], each["observed"]) for each in opcodes["miscounted"]} == {
        ("lea", 1, 2)
    }
    assert {each["reason"] for each in opcodes["skipped"]} == {"the processor lacks it (#UD)"}


def test_opcodes_finds_what_netburst_counts_twice(survey):
    opcodes = survey("prescott", "--opcodes").run["opcodes"]
    assert {"fldcw", "mfence", "sfence"} <= {each["mnemonic"] for each in opcodes["miscounted"]}
    assert not {"lfence", "fnstcw"} & {each["mnemonic"] for each in opcodes["miscounted"]}


def measure(pmuvet, *arguments):
    result = pmuvet("measure", "--sim", "skylake", "--boot", "bios", "--json", *arguments)
    return result.status, [
        (each["per_run"], each["expected"]) for each in json.loads(result.stdout)["events"]
    ]


def test_measure(emulator, pmuvet):
    assert measure(pmuvet, "-e", "instructions,loads", "mov rax, [r14]; add rax, 1") == (0, [(2, 2), (1, 1)])


def test_measure_takes_nanobenchs_assembly_and_config(emulator, pmuvet, tmp_path):
    (tmp_path / "config.txt").write_bytes(b"# Loads\r\nD0.81 ALL_LOADS\r\n\r\nC4.02.CTR=1 CALLS\r\n")
    options = "--syntax=intel", f"--config={tmp_path}/config.txt", "--setup=mov RAX, R14; mov [RAX], RAX"
    snippet = "mov RAX, [RAX]; add qword ptr [rbp], 1; jmp 1f; ud2; 1: 4*|nop|; |15"
    assert measure(pmuvet, *options, snippet) == (0, [(8, 8), (8, None), (2, 2), (0, 0)])


def test_a_survey_takes_a_raw_code_a_generic_name_and_a_whole_name(survey):
    result = survey("zen4", "--without=all", "--smt=off", "--events=r5100d1,conditional,ex_ret_brn")
    classes = {each["name"]: each["class"] for each in result.run["events"]}
    assert classes == dict.fromkeys(("r5100d1", "conditional", "ex_ret_brn"), "exact")


def test_a_group_may_fill_an_ice_lake(boot, experiments):
    events = "instructions,cycles,slots,ref-tsc,branches,loads,stores,conditional,far,not-taken"
    result = boot(
        "icelake", "--without=all", *experiments({"ten": f'kernels = "loop"\nevents = "{{{events}}}"'})
    )
    assert (result.status, result.verdicts) == (0, {"ten": "holds"})


def test_measure_with_a_loop_and_more_events_than_counters(emulator, pmuvet):
    names = "loads,branches,instructions,stores,conditional,not-taken"
    status, counts = measure(pmuvet, "-e", names, "mov ecx, 3; again: push rcx; pop rdx; dec ecx; jnz again")
    assert (status, counts) == (0, [(count, None) for count in (3, 3, 13, 3, 3, 1)])


def test_measure_gives_a_zero_only_from_a_counter_that_counts(emulator, pmuvet):
    assert measure(pmuvet, "-e", "stores", "nop") == (0, [(0, 0)])
    assert measure(pmuvet, "-e", "stores", "--inject", "dead-counter=0", "nop") == (1, [(None, None)])


def test_measure_tells_a_miscount_and_a_fault(emulator, pmuvet):
    doubled = ("--inject", "double-opcode=0x0faf")
    assert measure(pmuvet, "-e", "instructions", *doubled, "imul eax, ebx") == (1, [(2, 1)])
    assert measure(pmuvet, "-e", "instructions", "hlt") == (3, [(None, None)])


def test_a_snippets_arithmetic_is_shown_but_convicts_nobody(emulator, pmuvet):
    arguments = (
        "-e",
        "fp_arith_inst_retired.128b_packed_single",
        "addps xmm0, xmm1; mulps xmm2, xmm1; addss xmm3, xmm1",
    )
    assert measure(pmuvet, *arguments) == (0, [(2, 2)])
    assert measure(pmuvet, "--inject=drift=2", *arguments)[0] == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ["add rax, 4096; mov qword [rax], -1"],
        ["lea rax, [rel $ - 65536]; mov qword [rax], -1"],
        ["--setup", "mov ecx, 1 << 24; xor edi, edi; rep stosq", "nop"],
    ],
)
def test_a_wild_store_does_not_reach_the_runner(emulator, pmuvet, arguments):
    result = pmuvet("measure", "--sim=skylake", "--boot=bios", "-e", "instructions", *arguments)
    assert result.status == 3 and "it touched memory that is not its own" in result.words


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("measure", "mvo rax, 1"), "at `mvo rax, 1`: nasm"),
        (("measure", " ; "), "no instruction"),
        (("measure", "inc r15"), "writes R15"),
        (("measure", "--cpu", "skylake", "-e", "laods", "nop"), "did you mean 'loads'"),
        (("survey", "--cpu", "skylake", "--events", "zzz*", "-o", "unused"), "no event matches 'zzz*'"),
        (("survey", "--opcodes", "--events", "x", "-o", "unused"), "leave out --events"),
    ],
)
def test_mistakes(pmuvet, arguments, cause):
    result = pmuvet(*arguments, "--sim", "skylake")
    assert result.status == 2 and cause in result.stderr


EXPECTATIONS = [
    ('events = "not-taken"\nkernels = "half"\nexpect = 0.5', "holds"),
    ('events = "not-taken"\nkernels = "half"\nexpect = 0.25', "violated"),
    (
        'events = "branches"\nkernels = "loop"\nexpect = {least=0.4, most=0.6, per="instructions"}',
        "holds",
    ),
    (
        'events = "branches"\nkernels = "loop"\nexpect = {least = 0.6, most = 2, per = "instructions"}',
        "violated",
    ),
    ('events = "cycles"\nkernels = "loop"\nexpect = { least = 0.9, most = 1.1, per = "tsc" }', "holds"),
    ('events = "cycles"\nkernels = "loop"\nexpect = { least = 2, most = 3, per = "tsc" }', "violated"),
    ('events = "not-taken"\nkernels = "random-branches"\nexpect = "mispredicts"', "not_applicable"),
    ('events = "not-taken"\nkernels = "alternating"\nexpect = "mispredicts"', "not_applicable"),
    (
        'events = "r03c7"\nkernels = "fma-scalar-double"\nexpect = "fp_scalar_double"',
        "holds",
    ),
]


@pytest.mark.parametrize("number", range(len(EXPECTATIONS)))
def test_an_experiment_may_expect_a_fraction_a_band_or_a_ratio(boot, experiments, number):
    half = '[kernel.half]\ncounts = { instructions = 2 }\nbody = "test r15b, 1\\njz $ + 2"'
    files = {f"a{n}": f'cpus = "skylake"\n{row[0]}\n{half}\n' for n, row in enumerate(EXPECTATIONS)}
    assert boot(*MENDED, *experiments(files)).verdicts[f"a{number}"] == EXPECTATIONS[number][1]


def test_patterns_may_give_an_experiment_many_groups(boot, tmp_path):
    kernels = ["loop", "calls", "taken", "not-taken", "mixed", "alternating", "loads", "branches"]
    (tmp_path / "a.toml").write_text(f'cpus = "skylake"\nevents = "br_inst_retired.*"\nkernels = {kernels}\n')
    result = boot(*MENDED, "--experiment", tmp_path / "a.toml")
    assert result.verdicts == {"a": "holds"}
    assert len({(trial["event"], trial["kernel"]) for trial in result.trials(role="rule")}) == 80
