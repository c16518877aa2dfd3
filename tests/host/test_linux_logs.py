"""What only the Linux runner logs: moved groups, unknown counters, and windows in pieces."""

import tomllib

import pytest
from host.synthetic import EXACT, Log, findings, verdicts

from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.plan.checks import load_check
from pmuvet.report.forms.finding_files import finding_files
from pmuvet.report.words.advice import next_step

MOVED = "ring=3 moved=1 event=0x100c0 counts=instructions turns=5000"


def linux():
    return Log(runner="linux", smi="gaps", name="skylake")


def read(log):
    (boot,) = read_log(log.end().bytes())
    return boot


def first_group(log):
    return read(log).cores[0].checks[0].groups[1]


def test_the_runner_is_the_firmware_unless_the_log_says_otherwise():
    assert (read(Log()).runner, read(linux()).runner) == ("firmware", "linux")
    assert "the Linux runner stopped: no" in str(read(linux().add("error text=no")).problems[0])


@pytest.mark.parametrize(
    ("planned", "used"),
    [
        ("INST_RETIRED:ANY_P:k=1", "INST_RETIRED:ANY_P"),
        ("INST_RETIRED:ANY_P", "INST_RETIRED:ANY_P:k=1"),
        ("INST_RETIRED:ANY_P:u=1:k=1", "INST_RETIRED:ANY_P:u=1:k=1"),
        ("OFFCORE_RESPONSE_0:ANY_RFO:k=1:u=0:e=0", "OFFCORE_RESPONSE_0:ANY_RFO:e=0"),
        ("r00ff:k=1 (unnamed bits 0xff)", "r00ff (unnamed bits 0xff)"),
    ],
)
def test_a_moved_group_names_the_ring_that_it_counted(planned, used):
    notes = f'decoded="{planned}" also_decoded="{planned}"'
    for fields, name in (MOVED, used), ("ring=3", planned):
        group = first_group(linux().check("r").group(f"{fields} also=self:1:0x100c0", notes=notes))
        assert (group.decoded, group.companions[0].event) == (name, name)


@pytest.mark.parametrize(
    "what", ["INST_RETIRED:k", "inst_retired.any:kp", "0x200c0", "r200c0", "cpu/event=0xc0/k"]
)
def test_a_users_event_that_names_the_wrong_ring_gives_way_to_the_value(what):
    assert first_group(linux().check("r").group(MOVED, notes=f"what={what}")).event == "0x100c0"
    assert first_group(linux().check("r").group("event=0x200c0", notes=f"what={what}")).event == what


@pytest.mark.parametrize("what", ["instructions", "ref-xclk", "UOPS_RETIRED:ALL"])
def test_any_other_event_keeps_its_name(what):
    assert first_group(linux().check("r").group(MOVED, notes=f"what={what}")).event == what


def drifting(counter, fields=MOVED, check="r"):
    log = linux().check(check).group(fields, notes="judge=intercept")
    return log.trial("10019/20029*3", f"counter={counter} exp=10000 base=8")


@pytest.mark.parametrize(
    ("counter", "words"), [(0, "on counter 0."), ("any", "on counters that Linux chose.")]
)
def test_a_drift_is_inferred_from_moved_groups(counter, words):
    (finding,) = drifting(counter).judged()["findings"]
    assert finding["kind"] == "drift" and finding["range"][0] <= 1000 <= finding["range"][1]
    assert words in finding["text"]


def test_a_drift_is_not_inferred_across_a_change_of_ring():
    assert findings(drifting(0, "ring=3 counts=instructions").judged()) == [("unexplained", None)]


@pytest.mark.parametrize(("pieces", "kinds"), [(50, ["drift"]), (1, ["drift", "unexplained"])])
def test_each_piece_of_a_window_may_round_a_drift(pieces, kinds):
    log = drifting(0).group(MOVED).trial("100400/200460*3", f"exp=100000 pieces={pieces}")
    assert [kind for kind, _ in findings(log.judged())] == kinds


def test_a_window_has_at_least_one_piece():
    run = linux().check("r").group().trial("5/10*3", "exp=5 pieces=0").judged()
    assert (verdicts(run), run["complete"]) == ({"r": "inconclusive"}, False)


@pytest.mark.parametrize(("counter", "finding"), [(2, ("dead-counter", 2)), ("any", ("unexplained", None))])
def test_only_a_known_counter_is_called_dead(counter, finding):
    run = linux().check("r").group().count(*EXACT).trial("0/0*3", f"counter={counter} exp=10000").judged()
    assert (findings(run), run["trials"][1]["counter"]) == ([finding], counter)


@pytest.mark.parametrize(
    ("fields", "counters"),
    [("counter=0", ["1", "2"]), ("counter=0 given=0,f1,3", ["f1", "3"]), ("counter=any", ["any", "any"])],
)
def test_companions_are_on_the_counters_that_linux_gave(fields, counters):
    group = first_group(linux().check("r").group("also=self:1:0xc4,self:2:0xc5").trial("1/2/3/4/5/6", fields))
    (trial,) = group.trials.values()
    assert [each.counter for each in group.companions_in(trial)] == counters


@pytest.mark.parametrize(
    "reason", ["interrupt", "preempted", "migrated", "page-fault", "multiplexed", "throttled"]
)
def test_disturbed_tries_are_no_evidence(reason):
    log = linux().check("redone").group().count(*EXACT, fields=f"redone={reason}*9")
    run = log.check("invalid").group().trial("", f"invalid={reason}*3").judged()
    assert (verdicts(run), findings(run)) == ({"redone": "holds", "invalid": "inconclusive"}, [])
    assert (run["trials"][0]["redone"], run["trials"][1]["invalid"]) == ({reason: 9}, {reason: 3})


@pytest.mark.parametrize(("reason", "advice"), [("throttled", "max_sample_rate"), ("preempted", "--soak")])
def test_more_tries_are_no_cure_for_throttling(reason, advice):
    log = linux().check("r").group().trial("", f"invalid={reason}*3")
    assert advice in next_step(judge(read(log), "log"))


def reproducer(log, folder):
    text, *_ = finding_files([judge(read(log), "log")]).values()
    path = folder / "finding.toml"
    path.write_text(text)
    load_check(path)
    return tomllib.loads(path.read_text())


def test_a_reproducer_names_the_real_ring_and_no_unknown_counter(tmp_path):
    keys = reproducer(drifting("any", check="discover"), tmp_path)
    assert (keys["ring"], keys["events"]) == (3, "instructions")
    assert not keys.keys() & {"counters", "judge", "needs"}


@pytest.mark.parametrize(("intercept", "counters"), [(33, 0), (4, [0, "f0"])])
def test_a_small_excess_is_reproduced_beside_a_sound_counter(tmp_path, intercept, counters):
    log = linux().check("discover").group(MOVED).count(*[(10000, intercept)] * 3)
    assert reproducer(log.count(*[(10000, 1)] * 3, counter="f0"), tmp_path)["counters"] == counters
