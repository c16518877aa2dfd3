"""`pmuvet discover` finds what was injected, from the log alone."""

import pytest


@pytest.mark.parametrize(
    ("cpu", "faults"),
    [
        ("nehalem", {"drift": 100, "period-align": 256}),
        ("haswell", {"drift": 100_000, "min-period": 2}),
        ("icelake", {"dead-counter": 0, "period-align": 2}),
        ("skylake", {"overcount": 3, "min-period": 1000}),
        ("sandybridge", {}),
    ],
)
def test_it_returns_exactly_what_was_injected(simulate, pmuvet, tmp_path, cpu, faults):
    broken = ["--without=all", "--inject=noise=5", *(f"--inject={name}={n}" for name, n in faults.items())]
    result = simulate("discover", cpu, *broken)
    assert (result.status, sorted(result.findings)) == (bool(faults), sorted(faults.items()))
    assert pmuvet("report", result.log, output=tmp_path).findings == result.findings
    for finding in result.run["findings"]:
        assert finding["range"] is None
        again = ["run", "--sim", cpu, "--boot=bios", "--experiment", result.folder / finding["experiment"]]
        rerun = pmuvet(*again, *broken, "--no-narrow", output=tmp_path)
        # So small an overcount shows only beside a sound counter.
        trials = 2 if finding["kind"] == "overcount" else 1
        assert (list(rerun.verdicts.values()), len(rerun.run["trials"])) == (["violated"], trials)


def test_it_arrives_at_linuxs_rule_for_broadwell(simulate, pmuvet, tmp_path):
    result = simulate("discover", "broadwell")
    assert result.findings == [("min-period", 100), ("period-align", 64)]
    for finding in result.run["findings"]:
        assert finding["limit"] == {"minimum": 128, "align": 64}
        assert "PEBS" in finding["scope"] and "0x1c0" in finding["scope"]
    assert [finding["resembles"] for finding in result.run["findings"]] == [["BDM11"], ["BDM55"]]
    assert "multiples of 64, from 128" in result.words
    again = [
        "run",
        "--sim=broadwell",
        "--boot=bios",
        "--no-narrow",
        "--experiment",
        result.folder / "findings/period-align.toml",
    ]
    assert [pmuvet(*again, *mend, output=tmp_path).status for mend in ([], ["--without=BDM55"])] == [1, 0]


def test_a_fault_of_both_kinds_of_core_is_one_finding(boot):
    result = boot("alderlake", "--only", "exact-count", "--inject", "overcount=7")
    assert result.findings == [("overcount", 7)]
    assert [check["core"] for check in result.run["checks"]] == ["alderlake", "e-core"]
    assert [core["general"] for core in result.run["cores"]] == ["0,1,2,3,4,5,6,7", "0,1,2,3,4,5"]
