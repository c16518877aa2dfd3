"""The judge stays right on an untidy chip."""

import pytest

from pmuvet.plan.checks import SHIPPED

CPUS = (
    "prescott core2 nehalem sandybridge ivybridge haswell broadwell skylake "
    "icelake alderlake sierraforest k10 zen2 milan zen4"
)


def noisy(boot, cpu, seed, *options):
    return boot(cpu, "--inject", f"noise={seed}", *options)


@pytest.mark.parametrize(("seed", "cpu"), list(enumerate(CPUS.split())))
def test_a_mended_chip_is_accused_of_nothing(boot, seed, cpu):
    result = noisy(boot, cpu, seed, "--without", "all")
    assert (result.status, result.findings) == (0, [])
    assert "holds" in result.decided.values()
    assert {check["verdict"] for check in result.run["checks"]} <= {
        "holds",
        "not_reproduced",
        "not_applicable",
    }


def test_the_noise_is_there_to_be_seen(boot):
    zen = noisy(boot, "zen2", 12, "--without", "all")
    skids = [trial["skid"][1] for trial in zen.run["trials"] if trial["skid"]]
    assert max(skids) > 5000 and any(trial.get("late") for trial in zen.run["trials"])
    icelake = noisy(boot, "icelake", 8, "--without", "all")
    (outlier,) = icelake.trials(state="sporadic")
    assert "Sporadic deviations, too rare to change a verdict: 1" in icelake.tables
    assert max(max(attempt["outcome"]) for attempt in outlier["tries"]) >= 16 * outlier["expected"]

    costs = [
        noisy(boot, cpu, seed, "--without", "all").trials(check="exact-count", ring=0)[0]["intercept"]
        for seed, cpu in [(6, "broadwell"), (7, "skylake"), (8, "icelake")]
    ]
    assert costs == [0, 1, 2]


def test_errata_are_still_found(boot):
    assert noisy(boot, "haswell", 1).verdicts == boot("haswell").verdicts


def test_a_fault_in_one_try_of_fifty_is_bounded_and_with_more_tries_found(boot, tmp_path):
    longer = tmp_path / "BV52.toml"
    longer.write_text((SHIPPED / "BV52.toml").read_text().replace("repeats = 20", "repeats = 1000"))
    rare = ("ivybridge", "--inject", "rare=100")  # A try has two windows.
    brief, long = (
        boot(*rare, "--only", "BV52").check("BV52"),
        boot(*rare, "--experiment", longer).check("BV52"),
    )
    assert (brief["verdict"], brief["rate"]["tries"]) == ("not_reproduced", 20)
    assert brief["rate"]["at_most"] > 1 / 50 and "could have been missed" in brief["reason"]
    assert long["verdict"] == "reproduced" and 10 <= long["rate"]["hits"] <= 30
    assert f"({long['rate']['hits'] / 10:g}%)" in long["reason"]
