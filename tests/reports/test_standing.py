"""A check's standing, from made-up results. test_manual.py holds standing.json to the stored ones."""

import gzip
import importlib
import json
import shutil
from pathlib import Path

import pytest
from host.synthetic import EXACT, Log, erratum
from reports.guests import WRONG, forms, guest, having, judged, lacking, rule

from pmuvet.plan.checks import SHIPPED, choose_checks, load_experiments
from pmuvet.plan.compiler import compile_plan
from pmuvet.processors.catalogue import load_processors
from pmuvet.report.words import standing
from pmuvet.report.words.standing import describe, describe_standing, standings


def chip(brand, **options):
    return Log(hypervisor="", brand=brand, **options)


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    logs = {
        "hardware/a": erratum(rule(rule(chip("Core  A "), "wrap"), "rdpmc")),
        "hardware/b": erratum(rule(chip("Core B", runner="linux"), "wrap", a=WRONG), trigger="0*30"),
        "hardware/c": rule(guest(brand="EPYC C", host="kvm", host_version="6.1"), "rdpmc"),
        "hardware/misfiled": rule(Log(), "exact-count"),
        "hardware/own": chip("Core D").check("exact-count", notes="asked=1 origin=own").group().count(*EXACT),
        "hardware/undecided": chip("Core E").check("exact-count").group().trial("", "invalid=smi*3"),
        "hypervisors/kvm": rule(rule(guest(host="kvm", host_version="6.1"), "wrap"), "counter-mask", a=WRONG),
        "hypervisors/kvm-7": rule(guest(host="kvm", host_version="7", host_args="m=1"), "counter-mask"),
    }
    for name, log in logs.items():
        (tmp_path / "results" / name).mkdir(parents=True)
        (tmp_path / "results" / name / "serial.log.gz").write_bytes(gzip.compress(log.end().bytes()))
    text = importlib.import_module("make_standing").standing_text(tmp_path / "results")
    found = standings(json.loads(text))
    monkeypatch.setattr(standing, "_stored", lambda: found)
    return found


@pytest.mark.parametrize(
    ("name", "level", "text"),
    [
        (
            "wrap",
            "hardware",
            "On real chips, this check held on Core A; it was violated on Core B under Linux. "
            "With real hypervisors on the simulated chip, it held under KVM 6.1.",
        ),
        ("rdpmc", "hardware", "On real chips, this check held on Core A, EPYC C under KVM 6.1."),
        (
            "E1",
            "hardware",
            "On real chips, this check was reproduced on Core A; "
            "it was not reproduced on Core B under Linux.",
        ),
        (
            "counter-mask",
            "hypervisor",
            "This check has not yet run on a real chip. With real hypervisors on the simulated chip, "
            "it held under KVM 7 with m=1; it was violated under KVM 6.1.",
        ),
        (
            "exact-count",
            "simulator",
            "So far this check has run only on pmuvet's simulator, and on no real chip.",
        ),
    ],
)
def test_the_logs_give_the_standing(stored, name, level, text):
    assert (stored[name].level, describe(stored[name])) == (level, text)


@pytest.mark.parametrize(
    ("notes", "words"),
    [
        ("", "held on Core A"),
        ("asked=1 origin=shipped", "held on Core A"),
        ("asked=1 origin=own", "not one that pmuvet ships"),
        ("asked=1", "does not say whether"),
    ],
)
def test_only_a_shipped_check_has_the_standing_of_its_id(stored, notes, words):
    (check,) = judged(Log().check("wrap", notes=notes).group().count(*EXACT)).checks
    assert words in describe_standing(check)


def test_the_plan_tells_an_experiment_from_the_shipped_check_of_its_id(tmp_path):
    copy = Path(shutil.copy(SHIPPED / "wrap.toml", tmp_path))
    processors = [each for each in load_processors() if each.name == "skylake"]
    assert "origin=own" in compile_plan(choose_checks(load_experiments([copy]), ["wrap"]), processors)
    assert "origin=shipped" in compile_plan(choose_checks([], ["wrap"]), processors)


def test_a_failing_check_has_its_standing_beside_it_and_the_page_has_every_checks(stored, tmp_path):
    texts = forms(judged(rule(rule(Log(), "wrap", a=WRONG), "rdpmc")), tmp_path)
    assert set(lacking(texts, "was violated on Core B")) <= {"trials.csv", "lab"}
    assert sorted(having(texts, "EPYC C under KVM")) == ["report.html", "report.json"]
    (run,) = json.loads((tmp_path / "report.json").read_text())["runs"]
    assert [each["result"] for each in run["checks"][1]["standing"]["seen"]] == ["hardware/a", "hardware/c"]
