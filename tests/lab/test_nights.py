"""A lab from night to night, on captures."""

import json
import shlex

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
    assert night(m=CLEAN).status == 0


def accept_as_told(pmuvet, red):
    (line,) = (line for line in red.stdout.splitlines() if line.startswith("  pmuvet accept "))
    return pmuvet(*shlex.split(line)[1:])


def test_a_regression_stays_red_until_it_is_accepted(night, pmuvet, tmp_path):
    out = tmp_path / "out"
    assert night(a=CLEAN, b=CLEAN).status == 0
    first = (out / "baseline.json").read_bytes()
    assert night(a=FAULTY, b=FAULTY).status == 1
    assert pmuvet("lab", tmp_path / "lab.toml", "--machine=b", output=out).status == 1
    assert (out / "baseline.json").read_bytes() == first
    for name, cause in ("a", "a has no complete run"), ("c", "unknown machine 'c'"):
        refused = pmuvet("accept", out, "--machine", name)
        assert refused.status == 2 and cause in refused.stderr
    accepted = pmuvet("accept", out)
    assert "holds -> violated" in accepted.words and "a keeps its baseline" in accepted.stderr
    assert [path.read_bytes() for path in out.glob("earlier/*/baseline.json")] == [first]
    red = night()
    assert red.status == 1 and f"pmuvet accept {out} --machine a\n" in red.stdout
    assert accept_as_told(pmuvet, red).status == 0
    green = night()
    assert green.status == 0 and "accept" not in green.stdout


def test_a_regression_stays_red_from_folder_to_folder(night, pmuvet, tmp_path):
    def lab(baseline, output):
        return pmuvet(
            "lab", tmp_path / "lab.toml", "--baseline", tmp_path / baseline, output=tmp_path / output
        )

    night(m=CLEAN)
    (tmp_path / "m.log").write_bytes(FAULTY)
    red = lab("out", "tuesday")
    assert red.status == lab("tuesday", "wednesday").status == 1
    assert accept_as_told(pmuvet, red).status == 0
    assert lab("out", "thursday").status == lab("tuesday", "thursday").status == 0


def test_machines_that_come_and_go(night, pmuvet, tmp_path):
    night(old=CLEAN)
    (tmp_path / "old.log").unlink()
    night(healthy=CLEAN, faulty=FAULTY)
    red = night()
    assert red.status == 1 and "--machine faulty,old\n" in red.stdout and "healthy (" not in red.stdout
    accept_as_told(pmuvet, red)
    assert night().status == 0


def test_a_dead_machine_is_not_accepted(night, pmuvet, tmp_path):
    night(m=CLEAN)
    assert "accept" not in night(m=b"").stdout
    refused = pmuvet("accept", tmp_path / "out")
    assert refused.status == 2 and "no machine has a complete run" in refused.stderr
    assert pmuvet("accept", tmp_path / "typo").status == 2 and not (tmp_path / "typo").exists()


def test_a_baseline_of_only_the_dead_machines_is_read_with_its_report(night, tmp_path):
    path = tmp_path / "out/baseline.json"
    night(dead=CLEAN, alive=CLEAN)
    night(dead=b"")
    runs = [run for run in json.loads(path.read_text())["runs"] if run["name"] == "dead"]
    path.write_text(json.dumps({"format": 1, "runs": runs}))
    assert night(dead=FAULTY, alive=FAULTY).words.count("holds -> violated") == 2
    path.unlink()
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


def test_pytest_keeps_what_its_output_folder_held(run_pytest, tmp_path):
    (tmp_path / "m.log").write_bytes(CLEAN)
    for name in "report.html", "output.txt":
        (tmp_path / name).write_text("mine\n")
    done = run_pytest(tmp_path, "--pmuvet-target=log:m.log", "--pmuvet-output=.", "-k", "exact-count")
    assert f"Kept the earlier report.html in {tmp_path}/earlier/1\n" in done.stdout
    assert (tmp_path / "earlier/1/report.html").read_text() == "mine\n"
    assert (tmp_path / "output.txt").read_text().startswith("mine\n")
