"""A trial of a log, written as a table, compiles to the group that ran."""

import gzip
from pathlib import Path

import pytest

from pmuvet.findings.trial_tables import compile_table, table_of
from pmuvet.findings.variants import variant_tables
from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.processors.catalogue import find_processor

RESULTS = Path(__file__).parents[2] / "results"
FIELDS = "event kernel ring counts steps gate write reload limit pmi unmask prime learn series also tsc"
NOTES = "says band per_turn"


def first_trials(name):
    (boot,) = read_log(gzip.decompress((RESULTS / name / "serial.log.gz").read_bytes()))
    for judged in judge(boot, "log").checks:
        processor = find_processor(judged.core.fields["name"])
        yield from ((each, processor) for each in {trial.group: trial for trial in judged.trials}.values())


def plain(fields, keys):
    values = {key: str(fields.get(key) or "") for key in keys.split()}
    return {key: value for key, value in values.items() if value not in ("", "0", "unknown")}


@pytest.mark.parametrize(
    "name",
    [*(f"simulated/{cpu}" for cpu in ("prescott", "nehalem", "broadwell", "alderlake")), "hypervisors/kvm-7"],
)
def test_every_group_of_a_stored_log_can_be_run_again(name):
    for trial, processor in first_trials(name):
        where = f"{trial.check.id}, line {trial.trial.line}"
        table = table_of([trial], processor, "unused.asm")
        assert table, where
        group, *_ = compile_table(table, processor)
        assert plain(group.fields, FIELDS) == plain(trial.group.fields, FIELDS), where
        assert plain(group.notes, NOTES) == plain(trial.group.fields, NOTES), where
        point = trial.trial.point
        assert (group.fields["counter"], group.fields["turns"]) == (point.counter, str(point.turns)), where
        assert group.fields["period"] == str(point.period or ""), where


def test_each_variant_changes_one_thing():
    trial, processor = next(
        pair for pair in first_trials("simulated/zen4") if pair[0].check.id == "overflow-period"
    )
    same, *others = variant_tables(trial, table_of([trial], processor, ""), processor)
    del same["transcript"]
    changed = {
        each["name"]: {key for key in each if each[key] != same.get(key)}
        - {"name", "turns", "expect", "needs"}
        for each in others
    }
    assert changed == {
        "other counters": {"counters"},
        "another period": {"periods"},
        "another sibling state": {"siblings"},
        "another kernel": {"kernels"},
        "another event": {"events"},
    }
