"""The Linux runner under Debian's Linux on the simulator, with the timer tick and a busy process."""

import functools

import pytest
from linux.runner import MOST_INSTRUCTIONS, boot_runner, plan_of

from pmuvet.targets.guest import GuestSettings

RULES = ("exact-count", "overflow-period")
HOLDS = dict.fromkeys(RULES, "holds")
CPUS = [*(pytest.param(cpu, marks=pytest.mark.slow) for cpu in ("broadwell", "alderlake")), "zen4"]
LINUX = ("--boot", "linux")


@pytest.fixture(scope="module")
def mended(emulator, pmuvet, once):
    """Gives the report on a mended processor, and the instructions that it took."""

    def run(cpu, only, settings, folder):
        booted = boot_runner(folder, cpu, plan_of(*only, chip=cpu), GuestSettings(**settings))
        return pmuvet("report", booted.log, output=folder), booted.instructions

    return lambda cpu, *only, **keys: once((cpu, only, keys), functools.partial(run, cpu, only, keys))


@pytest.mark.parametrize("cpu", CPUS)
def test_a_mended_chip_keeps_the_rules(mended, cpu):
    result, _ = mended(cpu)
    assert (result.status, result.findings) == (0, []), result.stdout
    assert (result.run["runner"], result.run["source"]) == ("linux", "simulated")
    assert result.run["machine"]["paranoid"] == "2"
    assert {check["verdict"] for check in result.run["checks"]} <= {
        "holds",
        "not_reproduced",
        "not_applicable",
    }
    cores = [core["name"] for core in result.run["cores"]]
    assert len(cores) == (2 if cpu == "alderlake" else 1)
    for rule in RULES:
        verdicts = [
            (check["core"], check["verdict"]) for check in result.run["checks"] if check["id"] == rule
        ]
        assert verdicts == [(core, "holds") for core in cores]


@pytest.mark.parametrize("cpu", CPUS)
def test_the_standard_plan_keeps_within_its_instructions(mended, cpu):
    result, instructions = mended(cpu)
    assert result.run["complete"]
    assert 0 < instructions < MOST_INSTRUCTIONS


def test_drift_is_caught(boot):
    result = boot("broadwell", *LINUX, "--without=all", "--inject=drift=1000", "--only=exact-count")
    assert (result.status, result.verdicts) == (1, {"exact-count": "violated"})
    ((kind, value),) = result.findings
    assert kind == "drift" and abs(value - 1000) < 20
    assert "--inject drift=1000 --boot linux" in (result.folder / "report.html").read_text()


def test_speclockmap_shows_until_it_is_mended(boot, mended):
    result = boot("zen2", *LINUX, "--only=SpecLockMap")
    assert (result.status, result.verdicts) == (0, {"SpecLockMap": "reproduced"})
    assert mended("zen4")[0].verdicts["SpecLockMap"] == "not_reproduced"


def test_a_kernels_own_iret_is_no_interrupt(boot):
    assert boot("sierraforest", *LINUX, "--only=SRF7").verdicts == {"SRF7": "reproduced"}


def test_noise_convicts_nothing(boot):
    checks = ",".join([*RULES, "BDM130"])
    result = boot("broadwell", *LINUX, "--without=all", "--inject=noise=1", "--only", checks)
    assert (result.status, result.findings, result.decided) == (0, [], HOLDS)
    # Linux's interrupts would pass for that erratum's redundant records.
    check = result.check("BDM130")
    assert check["verdict"] == "not_applicable" and "needs the stick" in check["reason"]


def test_without_rdpmc_the_counts_are_read(mended):
    result, _ = mended("broadwell", *RULES, rdpmc=0)
    assert (result.status, result.verdicts) == (0, HOLDS)
    assert [core["read"] for core in result.run["cores"]] == ["read"]
    assert [core["read"] for core in mended("zen4")[0].run["cores"]] == ["rdpmc"]


def test_a_forbidding_paranoid_level_is_named_with_its_remedy(mended):
    result, _ = mended("broadwell", *RULES, paranoid=3)
    assert (result.status, result.verdicts) == (3, {})
    (problem,) = result.run["problems"]
    assert "perf_event_paranoid" in problem["text"] and "sysctl" in problem["text"]


def test_root_runs_at_that_level_but_only_on_its_allowed_cpus(mended):
    result, _ = mended("broadwell", "exact-count", paranoid=3, root=True, cpus=(0,))
    assert (result.status, result.verdicts) == (0, {"exact-count": "holds"})
    assert [core["barred"] for core in result.run["cores"]] == ["1"]
    assert "The sibling was outside the allowed CPUs" in result.words
    assert {trial["thread"] for trial in result.trials()} == {0}


def test_an_event_that_is_not_modelled_convicts_nothing(boot, pmuvet, tmp_path):
    (tmp_path / "uops.toml").write_text('events = "UOPS_ISSUED:ANY"\nkernels = "loop"\n')
    result = boot("broadwell", *LINUX, "--experiment", tmp_path / "uops.toml")
    assert "event 0x10e on counter" in result.stderr
    for judged in result, pmuvet("report", result.log, output=tmp_path):
        assert (judged.status, judged.findings) == (3, [])
        assert set(judged.verdicts.values()) <= {"inconclusive"}


def test_a_machine_that_resets_ends_the_run(boot):
    result = boot("broadwell", *LINUX, "--inject=reset=20", "--only=exact-count")
    assert (result.status, result.findings) == (3, [])
    assert "the run was cut short" in result.stderr


OWN_KERNELS = """
events = "instructions"

[kernel.illegal]
body = "ud2"
counts = { instructions = 1 }

[kernel.endless]
body = "jmp $"
counts = { instructions = 1 }

[kernel.gate]
body = "int 0x80"
counts = { instructions = 1 }

[[trials]]
name = "own"
kernels = ["illegal", "endless", "gate"]
turns = 10

[[trials]]
name = "long"
kernels = "long"
turns = 4000

[[trials]]
name = "beside"
kernels = "branches"
counters = 2
also = ["branches", "cycles"]

[[trials]]
name = "other ring"
kernels = "loop"
levels = "user"
expect = "zero"
"""


def test_a_users_kernels_companions_and_long_windows(boot, tmp_path):
    (tmp_path / "own.toml").write_text(OWN_KERNELS)
    result = boot("broadwell", *LINUX, "--without=all", "--experiment", tmp_path / "own.toml")
    faults = {trial["kernel"]: trial["fault"] for trial in result.trials(group="own")}
    assert faults.keys() == {"illegal", "endless"}
    assert faults["illegal"].startswith("6:kernel+") and faults["endless"] == "timeout"
    (long,) = result.trials(group="long")
    assert long["observed"] == 600_000 and int(long["evidence"]["pieces"]) > 12
    (beside,) = result.trials(group="beside")
    assert (beside["counter"], beside["observed"], beside["also"][0]["spread"]) == (2, 6000, [4000, 4000])
    assert beside["evidence"]["given"].startswith("2,")
    log = result.log.read_text()
    assert log.count("skip=stick") == log.count("skip=paranoid") == 1


def test_errata_of_precise_sampling_show_through_linux(boot):
    result = boot("alderlake", *LINUX, "--only=pdist-period")
    assert (result.status, result.decided) == (0, {"pdist-period": "reproduced"})
