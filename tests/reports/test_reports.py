"""Every form of report, on real boots and on a log whose text is hostile."""

import csv
import json
import shlex
from importlib.resources import files
from xml.etree import ElementTree

import jsonschema
import pytest
from host.synthetic import Log
from playwright.sync_api import sync_playwright

from pmuvet.base.tools import find_program
from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.report.folder.files import write_reports
from pmuvet.report.forms.json_report import trial_entry

NAMES = ["passing", "failing", "incomplete", "hostile", "fleet"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_program("chromium", "chromium"))


@pytest.fixture
def show(browser, reports):
    page = browser.new_page(viewport={"width": 1200, "height": 800})
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    def visit(name):
        url = (reports[name].folder / "report.html").as_uri()
        page.goto(url)
        assert requests == [url]
        return page

    yield visit
    page.close()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("passing", ["errata explain every", "0x2f", "SMT on", "▲ reproduced BDM11", "Invalid trials none"]),
        (
            "failing",
            ["no erratum explains", "Finding: stuck-mode=3", "where 0 were expected, in all 3 tries"],
        ),
        ("incomplete", ["Incomplete", "without its end record", "inconclusive"]),
    ],
)
def test_the_first_screen_has_the_answer(show, tmp_path, name, words):
    page = show(name)
    blocks = page.locator("article > :not(.check)").all()
    text = " ".join(" ".join(each.inner_text().split()) for each in blocks if each.bounding_box()["y"] < 800)
    assert [word for word in ["SIMULATED", *words] if word not in text] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 1200
    page.screenshot(path=tmp_path / f"{name}.png", full_page=True)


def opened(page, name):
    page.get_by_role("link", name=name, exact=True).click()
    return page.locator(".check:target")


def test_what_holds_is_folded_until_a_link_leads_to_it(show):
    page = show("passing")
    assert page.evaluate("document.documentElement.scrollHeight") < 3200
    assert not page.locator(".check", has_text="exact-count:").locator("header").is_visible()
    assert "Standing" in opened(page, "exact-count").locator("header").inner_text()


def test_a_violation_is_open(show):
    assert show("failing").locator(".check").first.locator(".card.recurring").first.is_visible()


def test_a_check_shows_its_roles_side_by_side_down_to_the_log(show, reports):
    section = opened(show("passing"), "BDM55")
    cards = section.locator(".card").all()
    assert [card.locator("h4 small").text_content() for card in cards] == [
        "trigger",
        *["control"] * 3,
        "workaround",
    ]
    assert len({card.bounding_box()["y"] for card in cards}) == 1
    facts = dict(zip(*(cards[0].locator(tag).all_inner_texts() for tag in ("dt", "dd")), strict=True))
    assert facts["MSR 0x187"] == "0x4201c0"
    line = reports["passing"].log.read_bytes().split(b"\n")[int(facts["Log line"]) - 1].decode().strip()
    assert line[:300] in cards[0].locator("pre").first.text_content()


def test_the_command_in_the_page_repeats_the_check(emulator, show, pmuvet, tmp_path):
    command = shlex.split(show("failing").locator(".check header dd code").first.inner_text())
    assert pmuvet(*command[1:-2], "--boot=bios", output=tmp_path).verdicts == {
        "netburst-active-thread": "violated"
    }


def test_triggers_are_plotted_in_the_predicted_region_and_the_workaround_outside(show):
    plot = opened(show("passing"), "BDM11").locator("svg")
    shade, trigger, workaround = (
        plot.locator(name).bounding_box() for name in (".shade", ".series0", ".series2")
    )
    assert shade["x"] < trigger["x"] < shade["x"] + shade["width"] < workaround["x"]
    assert trigger["y"] > workaround["y"] + 50


@pytest.mark.parametrize(
    ("name", "titles"),
    [
        ("passing", ["PREC_DIST: distance", "Skid", "One thread measured"]),
        ("failing", ["Sibling state: spin"]),
    ],
)
def test_the_other_plots_are_there(show, name, titles):
    page = show(name)
    for title in titles:
        assert page.locator("figure", has_text=title).first.locator("path").count()


def test_it_prints_and_fits_a_phone(show):
    page = show("failing")
    assert 2 < page.pdf().count(b"/Type /Page\n") < 15
    page.set_viewport_size({"width": 480, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 480


def test_a_fleet_is_a_matrix(show, reports):
    rows = show("fleet").locator("#fleet tbody tr").all()
    cells = [row.locator("td[title^='exact-count']").get_attribute("title").split(": ")[1] for row in rows]
    assert cells == ["holds", "not in the run", "inconclusive", "holds"]
    assert "netburst-active-thread - VIOL" in reports["fleet"].words


def test_text_stays_text(show, reports):
    page, result = show("hostile"), reports["hostile"]
    assert page.locator("script, img").count() == 0
    assert "<script>document.title=1</script>" in page.locator("dd").first.inner_text()
    assert "[red]&?[2J" in result.stdout
    for name in "report.html", "junit.xml", "report.ktap", "trials.csv", "summary.txt":
        assert not {"\x1b", "\x01", "\u202e"} & set((result.folder / name).read_text())
    rows = list(csv.DictReader((result.folder / "trials.csv").read_text().splitlines()))
    assert rows[0]["group"].startswith("'=cmd") and rows[1]["deviation"] == "-10"
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


def closed(schema):
    """The same, but with no room for keys that it does not name."""
    if not isinstance(schema, dict):
        return schema
    shut = {"additionalProperties": False} if "required" in schema else {}
    return shut | {key: closed(value) for key, value in schema.items()}


@pytest.mark.parametrize("name", NAMES)
def test_the_forms_agree_with_the_json_and_that_with_its_schema(reports, name):
    result = reports[name]
    schema = closed(json.loads((files("pmuvet") / "report/report.schema.json").read_text()))
    jsonschema.validate({"format": 1, "runs": result.runs}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(
            {"format": 1, "runs": [result.runs[0] | {"source": "real", "trials": []}]}, schema
        )

    rows = list(csv.DictReader((result.folder / "trials.csv").read_text().splitlines()))
    trials = [trial for run in result.runs for trial in run["trials"]]
    assert [(row["source"], int(row["line"]), row["state"]) for row in rows] == [
        ("simulated", t["line"], t["state"]) for t in trials
    ]

    for suite, run in zip(ElementTree.parse(result.folder / "junit.xml").getroot(), result.runs, strict=True):
        assert suite.get("name").endswith("(simulated)") and int(suite.get("tests")) == len(run["checks"]) + 2
        assert (suite.get("failures") != "0", suite.get("errors") != "0") == (
            run["status"] == 1,
            run["status"] == 3,
        )

    summary = (result.folder / "summary.txt").read_text()
    breakable = [line for line in summary.splitlines() if not line.startswith("    --experiment '")]
    assert summary.startswith("SIMULATED") and max(map(len, breakable)) <= 72


def test_trials_that_are_nearly_alike_keep_what_tells_them_apart(tmp_path):
    log = Log().check("sweep").group("measure=overflow counter=1", trials=6)
    for n, (period, skid, surplus) in enumerate([(8, 0, 0), (9, 2, 0), (10, 0, 1), (11, 0, 0), (12, 1, 1)]):
        log.trial(f"{surplus}*3 at={period + skid}*3 over=4..{4 + (n == 3)}", f"n={n} period={period} exp=1")
    run = judge(*read_log(log.end().bytes()), "serial.log")
    write_reports([run], tmp_path)
    each_alone = [json.loads(json.dumps(trial_entry(trial, run.checks[0].core))) for trial in run.trials]
    assert json.loads((tmp_path / "report.json").read_text())["runs"][0]["trials"] == each_alone
    rows = list(csv.DictReader((tmp_path / "trials.csv").open()))
    for key in "period", "line", "deviation":
        assert [row[key] for row in rows] == [str(entry[key]) for entry in each_alone]
