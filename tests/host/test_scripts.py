"""A script's mistakes are named before anything boots, and its outcomes give each verdict."""

import pytest
from host.synthetic import Log, verdicts

from pmuvet.plan.checks import shipped_checks
from pmuvet.plan.scripts import ScriptError, compile_script
from pmuvet.processors.census import published_errata

ERRATA = {check.id: check for check in shipped_checks() if check.kind == "erratum"}


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("COUNT = 1", "nothing is expected"),
        ("expect GLOBAL_CTL == 0", "GLOBAL_CTRL"),
        ("expect PMC == 0", "needs an index"),
        ("expect rdpmc() == 0", "takes 1 argument"),
        ("expect 1 +", "is not a statement"),
        ("expect 1.5", "cannot work out"),
        ("expect __import__('os')", "__import__"),
        ("EN = 1\nexpect 1", "is no register"),
        ("lbr_select = 0\nexpect 1", "write LBR_SELECT"),
        ("count = 0\nexpect 1", "write COUNT"),
        ("cr4 = 0\nexpect 1", "write CR4"),
        ("efer = 0\nexpect 1", "write EFER"),
        ("Turns = 5\nexpect 1", "unknown register"),
        ("if turns expect 1", "if CONDITION: STATEMENT"),
    ],
)
def test_a_mistake_is_named(script, words):
    with pytest.raises(ScriptError, match=words):
        compile_script(script, "intel")


def test_a_name_is_its_vendors_own():
    script = "expect GLOBAL_CTRL  # a comment"
    assert compile_script(script, "intel") == compile_script("expect MSR[0x38f]", "intel")
    assert compile_script(script, "amd") == compile_script("expect MSR[0xc0000301]", "amd")


@pytest.mark.parametrize(
    ("trigger", "control", "verdict"),
    [
        ("1/5/6*20", "0*20", "reproduced"),
        ("0*20", "0*20", "not_reproduced"),
        ("1/5/6*20", "1/5/6*20", "contradicted"),
        ("-1/14/0*20", "0*20", "inconclusive"),
    ],
)
def test_an_erratum_with_scripts(trigger, control, verdict):
    log = Log().check("E1", "erratum")
    for role, tries in ("trigger", trigger), ("control", control):
        log.group("measure=script counter=0", role).trial(tries)
    assert verdicts(log.judged()) == {"E1": verdict}


def test_the_census_and_the_checks_agree():
    names = {name: check.id for check in ERRATA.values() for name in (check.id, *check.aliases)}
    rules = {check.id for check in shipped_checks()} - set(ERRATA)
    for each in published_errata():
        assert each.processors and (each.rule is None or each.rule in rules)
        assert each.check in ERRATA or (each.why and not names.keys() & {each.id, *each.aliases})


def test_the_list_of_errata_shows_each_processors_coverage(pmuvet):
    rows = [line.split() for line in pmuvet("list", "errata").stdout.splitlines()]
    own = [ERRATA.get(each.check) for each in published_errata() if "skylake" in each.processors]
    kinds = [check and bool(check.on_request) for check in own]
    assert ["skylake", *(str(kinds.count(kind)) for kind in (False, True, None))] in rows


@pytest.mark.parametrize(
    ("smi", "line", "tries", "verdict"),
    [
        ("event", "expect COUNT == 8000", "0*10,1/13270/8000*5,1/426/8000*5", "inconclusive"),
        ("gaps", "expect rdpmc(0) == 8000", "1/13270/8000*10,1/9000/8000*10", "inconclusive"),
        ("counter", "expect COUNT == 8000", "0*10,1/13270/8000*10", "violated"),
        ("event", "expect COUNT == 8000", "1/13270/8000*20", "violated"),
        ("event", "expect COUNT == 8000", "0*10,1/8001/8000*10", "violated"),
        ("event", "expect COUNT == 8000", "0*10,1/4294975296/8000*10", "violated"),
        ("event", "expect SELECT == 8000", "0*10,1/13270/8000*10", "violated"),
    ],
)
def test_an_smi_that_nothing_could_notice_fails_no_script(smi, line, tries, verdict):
    log = Log(smi=smi).check("rule").group("measure=script counter=0", notes=f'says="{line}"').trial(tries)
    run = log.judged()
    assert (run["checks"][0]["verdict"], bool(run["findings"])) == (verdict, verdict == "violated")
    doubt = "could come from SMIs, which pmuvet cannot rule out on this processor"
    assert (doubt in run["checks"][0]["reason"]) == (verdict == "inconclusive")
