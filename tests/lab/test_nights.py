"""A lab from night to night, on captures."""

import json

import pytest
from host.synthetic import EXACT, Log


def capture(tries=EXACT):
    return (
        Log().check("exact-count").group().count(*tries).check("BDM55", "erratum", "skip=cpu").end().bytes()
    )


CLEAN, FAULTY = capture(), capture([(10007, 1)] * 30)
EMPTY = {
    "silent": b"",
    "cut": CLEAN[:300],
    "no verdict": Log().check("BDM55", fields="skip=cpu").end().bytes(),
}


@pytest.fixture
def night(pmuvet, tmp_path):
    def run(*options, keys="", **captures):
        for name, data in captures.items():
            (tmp_path / f"{name}.log").write_bytes(data)
        tables = (f'[machines.{path.stem}]\nlog = "{path.name}"\n{keys}\n' for path in tmp_path.glob("*.log"))
        (tmp_path / "lab.toml").write_text("".join(tables))
        out = tmp_path / "out"
        return pmuvet("lab", tmp_path / "lab.toml", "--baseline", out, *options, output=out)

    return run


@pytest.mark.parametrize("empty", EMPTY)
def test_an_empty_night_leaves_the_baseline(night, tmp_path, empty):
    assert night(m=CLEAN).status == 0
    assert night(m=EMPTY[empty]).status == night().status == (1 if empty == "no verdict" else 3)
    third = night(m=FAULTY)
    assert third.status == 1 and "holds -> violated" in third.words
    assert not (tmp_path / "out/baseline.json").exists()
    assert night().status == 0


def test_a_machine_with_no_baseline_has_its_violation_printed(night):
    assert night(m=b"").status == 3
    second = night(m=FAULTY, added=FAULTY)
    assert second.status == 1 and second.words.count("no verdict -> violated") == 2


def test_a_machine_that_sat_out_keeps_its_baseline(night):
    night(a=CLEAN, b=CLEAN)
    assert night("--machine=a").status == 0
    assert "holds -> violated" in night(b=FAULTY).words


def test_a_mistyped_baseline_is_refused(night, tmp_path):
    result = night("--baseline", tmp_path / "typo", m=CLEAN)
    assert result.status == 2 and "typo" in result.stderr


def test_an_unmet_requirement_is_status_3_every_night(night):
    assert night(m=CLEAN, keys='require = "EXACT-count"').status == 0
    for _ in range(2):
        result = night(keys='require = ["exact-count", "bdm55"]')
        assert (result.status, result.runs[0]["unmet"]) == (3, ["BDM55"])
        assert "no verdict on the required BDM55" in result.stderr


def test_an_unknown_requirement_is_a_mistake_with_its_line(pmuvet, tmp_path):
    (tmp_path / "lab.toml").write_text('[machines.m]\nsim = "zen2"\nrequire = "BDM555"\n')
    result = pmuvet("lab", tmp_path / "lab.toml", output=tmp_path / "out")
    assert result.status == 2 and "lab.toml:3" in result.stderr and "BDM555" in result.stderr


def test_a_machine_that_never_starts_keeps_its_last_run_and_does_not_pass_on_it(pmuvet, tmp_path):
    (tmp_path / "lab.toml").write_text('[machines.m]\nexec = "cat m.log"\nany-plan = true\n')
    for data, status in (CLEAN, 0), (b"", 3):
        (tmp_path / "m.log").write_bytes(data)
        result = pmuvet("lab", tmp_path / "lab.toml", output=tmp_path / "out")
        assert result.status == status
    assert f"its files are in {tmp_path}/out/m/not-started" in result.stderr
    assert (tmp_path / "out/m/serial.log").read_bytes() == CLEAN
    assert json.loads((tmp_path / "out/m/report.json").read_text())["runs"][0]["status"] == 0


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["-k", "BDM55"], 0, "1 skipped"),
        (["-k", "BDM55", "--pmuvet-require=exact-count,bdm55"], 1, "1 failed"),
        (["-k", "exact-count", "--pmuvet-require=BDM55"], 1, "Warning: BDM55 is required"),
    ],
)
def test_pytest_does_not_skip_what_is_required(run_pytest, tmp_path, options, status, words):
    (tmp_path / "m.log").write_bytes(CLEAN)
    done = run_pytest(tmp_path, "--pmuvet-target=log:m.log", *options)
    assert done.returncode == status and words in done.stdout, done.stdout
