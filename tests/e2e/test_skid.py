"""Every interrupt's skid reaches the report, however many different ones there are."""

from pmuvet.base.fields import parse_fields, parse_tally

EXPERIMENT = """
events = "ex_ret_cond"
kernels = "loop"
measure = "overflow"
ring = 3
periods = 500
turns = 15000
repeats = 60
"""


def test_the_greatest_skid_is_the_true_one_and_late_interrupts_count(boot, tmp_path):
    (tmp_path / "skid.toml").write_text(EXPERIMENT)
    result = boot("zen4", "--inject", "noise=3", "--experiment", tmp_path / "skid.toml")
    records = [parse_fields(line) for line in result.log.read_text().splitlines() if " wrapped=" in line]
    for trial, record in zip(result.trials(role="rule"), records, strict=True):
        positions = parse_tally(record["at"])
        assert len(positions) > 12 and sum(positions.values()) == trial["seen"] > trial["late"] > 0
        assert trial["skid"] == [int(end) for end in record["over"].split("..")]
