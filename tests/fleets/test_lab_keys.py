"""A lab file's other commands, and `--resume`."""

import pytest
from fleets.test_fleet_report import capture


def lab(pmuvet, folder, text, *options, env=None):
    (folder / "lab.toml").write_text(text)
    return pmuvet("lab", folder / "lab.toml", *options, output=folder / "out", env=env)


def test_a_lab_runs_surveys_and_metrics_beside_checks(emulator, pmuvet, tmp_path):
    (tmp_path / "own.json").write_text(
        '[{"MetricName": "IpBranch", "MetricExpr": "instructions / branches"}]'
    )
    text = """
    [defaults]
    sim = "skylake"
    boot = "bios"
    without = "all"
    only = "wrap"
    [machines.checks]
    [machines.events]
    command = "survey --events 'br_inst_retired.near_c*'"
    [machines.formulas]
    command = "metrics --metric-table own.json"
    """
    result = lab(pmuvet, tmp_path, text, "--skip=rdpmc")
    checks, events, formulas = result.runs
    assert (result.status, [each["id"] for each in checks["checks"]]) == (0, ["wrap"])
    assert [(each["name"], each["class"]) for each in events["events"]] == [
        ("BR_INST_RETIRED.NEAR_CALL", "exact")
    ]
    assert [(each["name"], each["class"]) for each in formulas["metrics"]] == [("IpBranch", "right")]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ('sim = "zen4"\ncommand = "image"', "3: machines a: command: unknown command 'image'"),
        ('sim = "zen4"\ncommand = "survey --evnts x"', "3: machines a: command: No such option"),
        ('sim = "zen4"\ncommand = "survey --help"', "3: machines a: command: No such option"),
        ('sim = "zen4"\ncommand = "survey --smt off"', "give --smt as the key smt"),
        ('sim = "zen4"\ncommand = "survey \'x"', "no closing quotation"),
        ('sim = "zen4"\ncommand = "survey"\nonly = "wrap"', "No such option: --only"),
        ('sim = "zen4"\nwait = 5', "wait: is for labgrid or slurm, not sim"),
        ('slurm = "all"\nwait = 0', "wait: must be above 0"),
        ('slurm = "all"\ncoordinator = "x"', "is for labgrid, not slurm"),
        ('slurm = "all"\nsim = "zen4"', "give exactly one of"),
    ],
)
def test_a_mistake_is_named_before_anything_starts(pmuvet, tmp_path, keys, cause):
    result = lab(pmuvet, tmp_path, f"[machines.a]\n{keys}")
    assert (result.status, cause in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "out").exists()


def test_an_engine_that_is_missing_loses_no_other_result(pmuvet, tmp_path):
    (tmp_path / "a.log").write_bytes(capture(1))
    text = '[machines.nodes]\nslurm = "all"\n[machines.a]\nlog = "a.log"'
    result = lab(pmuvet, tmp_path, text, env={"PATH": str(tmp_path)})
    assert [run["status"] for run in result.runs] == [3, 0]
    assert "nodes: slurm did not list its machines (sinfo is not installed)" in result.words


def test_only_an_unchanged_result_is_resumed(pmuvet, tmp_path):
    for number, name in enumerate("abc"):
        (tmp_path / f"{name}.log").write_bytes(capture(number))
    text = "".join(f'[machines.{name}]\nlog = "{name}.log"\n' for name in "abc")
    assert "holds no lab's run to resume" in lab(pmuvet, tmp_path, text, "--resume").stderr
    assert lab(pmuvet, tmp_path, text).stderr.count("has ended") == 3
    (tmp_path / "b.log").write_bytes(capture(1, out_by=40))
    resumed = lab(pmuvet, tmp_path, text + 'require = "wrap"', "--resume")
    assert ("a has ended" in resumed.stderr, [run["status"] for run in resumed.runs]) == (False, [0, 1, 3])
    assert lab(pmuvet, tmp_path, text).stderr.count("has ended") == 3
