"""A fault on one core is pinned to it, and every report says what was measured."""

import pytest

SIXTEEN = ("broadwell", "--sim-cores", "16", "--without", "all")
ONE_BAD = ("--inject", "dead-counter=1", "--inject", "only-core=11")


def test_a_fault_on_one_core_names_its_processors_and_no_others(boot):
    result = boot(*SIXTEEN, *ONE_BAD, "--only=exact-count,every-cpu")
    assert (result.status, result.findings) == (1, [("dead-counter", 1)])
    assert result.run["findings"][0]["cpus"] == [22, 23]
    assert "It showed on processors 22,23 (core 11)" in result.words
    assert "22,23" in (result.folder / "report.html").read_text()


def test_a_sound_machine_says_that_all_were_measured(boot):
    result = boot(*SIXTEEN, "--only=every-cpu")
    assert (result.status, result.verdicts["every-cpu"]) == (0, "holds")
    assert "32 of 32 processors" in result.words


def test_a_run_without_the_check_does_not_claim_the_other_cores(boot):
    result = boot(*SIXTEEN, *ONE_BAD, "--only", "exact-count")
    assert result.status == 0
    assert "2 of 32 processors" in result.words


@pytest.mark.parametrize(("cores", "status", "measured"), [("10-12", 1, 6), ("0,12", 0, 4), ("all", 1, 32)])
def test_cores_runs_the_plan_on_those_named(boot, cores, status, measured):
    result = boot(*SIXTEEN, *ONE_BAD, "--only", "exact-count", "--cores", cores)
    assert result.status == status
    assert f"{measured} of 32 processors" in result.words
    assert [finding["cpus"] for finding in result.run["findings"]] == [[22, 23]] * status


def test_a_core_that_the_machine_lacks_is_an_error(boot):
    result = boot("broadwell", "--only", "exact-count", "--cores", "5")
    assert result.status == 3
    assert "core 5" in result.words


def test_a_processor_that_does_not_start_is_not_counted(boot):
    result = boot(*SIXTEEN, "--inject", "deaf-cpu=7", "--only", "every-cpu")
    assert "31 of 32 processors" in result.words


def test_a_small_core_of_a_hybrid_chip(boot):
    fault = ("--inject", "overcount=3", "--inject", "only-core=4")
    result = boot("alderlake", "--sim-cores", "5", "--without", "all", *fault, "--only", "every-cpu")
    assert "8 of 8 processors" in result.words
    assert [finding["cpus"] for finding in result.run["findings"]] == [[7]]


def test_the_linux_runner_names_the_core_too(boot):
    fault = ("--inject", "drift=100", "--inject", "only-core=2")
    result = boot("broadwell", "--boot", "linux", "--sim-cores", "3", *fault, "--only", "every-cpu")
    assert "6 of 6 processors" in result.words
    assert [finding["cpus"] for finding in result.run["findings"]] == [[4, 5]]


def test_processors_that_agree_share_their_records(boot):
    few, many = (boot("broadwell", "--sim-cores", cores, "--only", "every-cpu") for cores in ("2", "64"))
    assert "128 of 128 processors" in many.words
    assert many.log.stat().st_size - few.log.stat().st_size < 500


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--sim-cores", "128"), "at most 254 processors"),
        (("--sim-cores", "0"), "--sim-cores must be a number above 0"),
        (("--cores", "first"), "bad cores 'first'"),
        (("--inject", "only-core=1"), "after the last, which is 0"),
        (("--kvm-cpu", "host"), "--kvm-cpu is for --kvm"),
        (("--qemu-arg", "-name 'x"), "no closing quotation"),
    ],
)
def test_mistakes(pmuvet, tmp_path, options, cause):
    result = pmuvet("run", "--sim=broadwell", *options, output=tmp_path)
    assert result.status == 2
    assert cause in " ".join(result.stderr.split())
