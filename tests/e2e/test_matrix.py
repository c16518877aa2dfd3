"""Each erratum of each simulated processor is reproduced while it is there, whichever others are."""

from itertools import combinations, count
from math import comb

import pytest

from pmuvet.plan.checks import shipped_checks
from pmuvet.processors.catalogue import select
from pmuvet.targets.simulator import load_catalogue

CHECKS = {check.id: check for check in shipped_checks() if check.kind == "erratum"}
UNSIMULATED = [name for name, check in CHECKS.items() if "simulator" in check.on_request]
OF_GUESTS = ["vmrun-counts"]  # tests/hypervisors has it.
ERRATA = [name for name in CHECKS if name not in UNSIMULATED + OF_GUESTS]
NEED_NO_SMT = {name for name, check in CHECKS.items() if "no-smt" in check.needs}
CPUS = {
    cpu.name: errata
    for cpu in load_catalogue().cpus
    if (errata := [erratum.id for erratum in cpu.errata if erratum.id in ERRATA])
}
del CPUS["broadwell-server"]  # It differs from broadwell in its signature alone.


def only(boot, cpu, *kept):
    mended = [word for erratum in CPUS[cpu] if erratum not in kept for word in ("--without", erratum)]
    smt = ["--smt=off"] if NEED_NO_SMT & {*kept} else []
    return boot(cpu, "--only", ",".join(ERRATA), *mended, *smt)


def mixes(errata):
    """The errata to keep in each boot. Of any two, each is kept in a boot in which the other is mended.

    Each is kept in its own half of the boots, and no half holds another. So six boots serve twenty errata.
    """
    usual = [each for each in errata if each not in NEED_NO_SMT]
    boots = next(n for n in count(2) if comb(n, n // 2) >= len(usual))
    halves = dict(zip(usual, combinations(range(boots), boots // 2), strict=False))
    kept = [[each for each in usual if number in halves[each]] for number in range(boots)]
    return kept + [[each] for each in errata if each in NEED_NO_SMT]


def case_id(cpu, kept):
    """It names the mended errata too, so that `-k ID` selects both outcomes."""
    return "-".join([cpu, *kept, "without", *(each for each in CPUS[cpu] if each not in kept)])


@pytest.mark.parametrize(
    ("cpu", "kept"),
    [pytest.param(cpu, kept, id=case_id(cpu, kept)) for cpu in CPUS for kept in mixes(CPUS[cpu])],
)
def test_just_the_errata_that_are_there_are_reproduced(boot, cpu, kept):
    result = only(boot, cpu, *kept)
    assert (result.status, result.findings) == (0, [])
    others = () if NEED_NO_SMT & {*kept} else set(CPUS[cpu]) - NEED_NO_SMT
    expected = dict.fromkeys({*result.decided, *others}, "not_reproduced")
    assert result.decided == expected | dict.fromkeys(kept, "reproduced")


@pytest.mark.parametrize("cpu", [cpu for cpu in CPUS if NEED_NO_SMT & {*CPUS[cpu]}])
def test_what_needs_no_smt_can_be_mended(boot, cpu):
    errata = sorted(NEED_NO_SMT & {*CPUS[cpu]})
    result = boot(cpu, "--smt=off", "--without=all", "--only", ",".join(errata))
    assert result.verdicts == dict.fromkeys(errata, "not_reproduced")


def test_what_the_simulator_cannot_show_runs_clean_on_a_mended_processor(boot):
    selectors = [each for name in UNSIMULATED for each in CHECKS[name].file.strings("cpus")]
    cpus = [cpu for cpu in CPUS if any(cpu in select(each) for each in selectors)]
    results = [boot(cpu, "--without=all", "--only", ",".join(UNSIMULATED)) for cpu in cpus]
    decided = {each for result in results for each in result.decided.items()}
    # QEMU has no Processor Trace, without which SKL051's trigger is skipped.
    assert decided == {(name, "not_reproduced") for name in UNSIMULATED if name != "SKL051"}


def test_a_check_has_a_row_in_the_simulator_unless_it_says_that_it_has_none():
    simulated = {erratum.id for cpu in load_catalogue().cpus for erratum in cpu.errata}
    assert CHECKS.keys() - simulated == set(UNSIMULATED)


def test_the_report_says_where_two_cannot_be_told_apart(boot):
    ivybridge, skylake = (boot(cpu).check("interrupt-counts") for cpu in ("ivybridge", "skylake"))
    assert (ivybridge["resembles"], skylake["resembles"]) == ("BV52", None)
    assert "No experiment can tell it apart from BV52" in ivybridge["reason"]


def test_a_broken_ring_filter_does_not_pass_for_faults_that_add_to_a_count(boot):
    """It counts each fault's handler."""
    result = boot("nehalem", "--without=all", "--inject=no-ring-filter=1", "--only=interrupt-counts")
    assert (result.check("interrupt-counts")["verdict"], result.status) == ("not_reproduced", 1)


def test_what_is_unsafe_runs_only_by_name(boot):
    assert b"BJ92" not in boot("sandybridge", "--smt", "off").log.read_bytes()


@pytest.mark.parametrize(
    ("cpu", "fault", "erratum", "verdict"),
    [
        ("sandybridge", "no-any-thread=1", "BJ91", "contradicted"),
        ("haswell", "dead-counter=0", "HSD73", "inconclusive"),
        ("nehalem", "overcount=3", "AAJ91", "inconclusive"),
    ],
)
def test_a_look_alike_is_not_taken_for_the_erratum_nor_clears_it(boot, cpu, fault, erratum, verdict):
    assert boot(cpu, "--without=all", "--inject", fault, "--only", erratum).verdicts == {erratum: verdict}


def test_milans_erratum_stays_out_of_the_rules(boot):
    assert boot("milan", "--only", "exact-count").verdicts == {"exact-count": "holds"}


@pytest.mark.parametrize(("skid", "verdict"), [(400, "reproduced"), (50_000, "inconclusive")])
def test_skid_does_not_clear_an_erratum_of_the_reload(boot, skid, verdict):
    assert boot("haswell", f"--inject=skid={skid}", "--only", "irq-loop").verdicts == {"irq-loop": verdict}
