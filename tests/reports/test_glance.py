"""The short answer fits a screen, and every form of report gives the same one."""

import html
import shlex

import pytest
from host.synthetic import EXACT, Log

from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.report.words.advice import next_step


def flat(text):
    return " ".join(html.unescape(text).split())


@pytest.fixture
def standard(stored):
    return stored("broadwell")


@pytest.mark.smoke
def test_the_default_run_fits_a_screen_and_names_every_verdict_whole(boot):
    standard = boot("broadwell")
    lines = standard.stdout.splitlines()
    assert len(lines) <= 50 and max(len(line) for line in lines[:-1]) <= 80
    assert set(standard.decided) <= {word.rstrip(",:") for word in standard.stdout.split()}
    assert "Next: Check that your driver" in standard.words


@pytest.mark.parametrize(("options", "env"), [(["--verbose"], {}), ([], {"PMUVET_VERBOSE": "1"})])
def test_verbose_gives_the_tables(pmuvet, standard, tmp_path, options, env):
    assert len(pmuvet("report", standard.log, *options, output=tmp_path, env=env).stdout.splitlines()) > 150


@pytest.mark.parametrize("name", ["summary.txt", "junit.xml", "report.html"])
def test_every_form_has_the_terminals_words(standard, name):
    top = flat((standard.folder / name).read_text().partition('<details class="check"')[0])
    for check in "BDM55", "bdw-limit-period":
        said = standard.words.partition(f" {check}: ")[2].partition(" reproduced ")[0].partition(" holds ")[0]
        assert len(said) > 20 and said.partition(" not_reproduced ")[0] in top
    assert "still needed" in top


def test_the_headline_over_a_reproduced_erratum_is_not_green(standard, boot):
    clean = boot("broadwell", "--only=wrap")
    assert 'class="conclusion warned"' in (standard.folder / "report.html").read_text()
    assert 'class="conclusion status0"' in (clean.folder / "report.html").read_text()


def test_the_repeat_command_gives_the_same_verdicts(emulator, pmuvet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.toml").write_text('events = "branches"\nkernels = "loop"\n')
    options = "--sim=broadwell", "--boot=bios", "--only=BDM55,wrap", "--experiment=mine.toml"
    first = pmuvet("run", *options, output=tmp_path / "first")
    assert first.verdicts == {"BDM55": "reproduced", "wrap": "holds", "mine": "holds"}
    for result in first, pmuvet("report", first.log, output=tmp_path / "later"):
        command = (result.folder / "summary.txt").read_text().partition("To repeat it:")[2]
        words = shlex.split(command.replace("\\\n", " "))
        assert pmuvet(*words[1:-2], "--boot=bios", output=tmp_path / "again").verdicts == first.verdicts


def test_a_findings_box_has_no_stray_marks(boot):
    result = boot("icelake", "--inject=no-freeze=1", "--only=freeze-on-pmi")
    box = (result.folder / "report.html").read_text().partition("<h2>Finding")[2].partition("</section>")[0]
    assert "COUNT &lt; turns" in box and "?" not in box


def test_the_page_gives_the_writes_and_the_code_behind_a_violation(boot):
    page = (
        boot("skylake", "--only", "exact-count", "--inject", "overcount=32").folder / "report.html"
    ).read_text()
    steps = [
        *("wrmsr 0x186      0x4200c0", "PERFEVTSEL0", "wrmsr 0x38f      0x1 ", "run the loop"),
        *("wrmsr 0x38f      0x0 ", "turn:", "jne turn"),
    ]
    rest = page.partition("with interrupts off")[2]
    for step in steps:
        assert step in rest
        rest = rest.partition(step)[2]
    clean = boot("skylake", "--only", "exact-count", "--without", "all")
    assert (
        "wrmsr" not in (clean.folder / "report.html").read_text() and "writes=" not in clean.log.read_text()
    )


def test_a_later_core_has_the_wording_that_the_log_gives_only_once(boot):
    result = boot("alderlake", "--only", "wrap")
    assert result.log.read_text().count("prediction=") == 1
    first, second = result.run["checks"]
    assert first["prediction"] == second["prediction"] and first["title"] == second["title"] is not None


@pytest.mark.parametrize("skip", ["", "skip=busy"])
def test_nothing_needs_mending_only_if_nothing_was_skipped(skip):
    log = Log().check("exact").group().count(*EXACT).check("other", fields=skip)
    if not skip:
        log.group().count(*EXACT)
    (boot,) = read_log(log.end().bytes())
    advice = next_step(judge(boot, "log"))
    assert ("No fault was found" in advice, "1 check ran only in part" in advice) == (not skip, bool(skip))


def test_the_recipe_for_a_constant_excess_does_not_subtract_it(boot):
    result = boot("skylake", "--without=all", "--inject=overcount=40", "--only=exact-count")
    page = flat((result.folder / "report.html").read_text())
    assert "It should read about 10002 and 20002, and read 10043 and 20043." in page
    assert "do not subtract them" in page and "second reading less the first" not in page
