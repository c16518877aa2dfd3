"""A check that the user asked for is answered, even where it does not apply."""

from pmuvet.plan.checks import choose_checks
from pmuvet.plan.compiler import compile_plan
from pmuvet.processors.catalogue import load_processors


def test_the_plan_marks_only_what_was_named():
    def plan(*names):
        return compile_plan(choose_checks([], names), load_processors(), chip="zen4")

    assert plan("BDM11", "top-down").count(" asked=1") == 2
    assert "asked=" not in plan()


def test_the_terminal_gives_the_reason(boot):
    result = boot("icelake", "--only", "BDM11,core-clks,top-down")
    assert result.verdicts == {"BDM11": "not_applicable", "core-clks": "not_applicable", "top-down": "holds"}
    assert "not_applicable core-clks: It needs AnyThread" in result.words
    assert "BDM11 not_applicable" in result.tables and "It is not for this processor." in result.tables


def test_a_lab_gives_the_reason(emulator, pmuvet, tmp_path):
    (tmp_path / "lab.toml").write_text(
        '[machines.a]\nsim = "icelake"\nboot = "bios"\nonly = ["BDM11", "top-down"]\n'
    )
    result = pmuvet("lab", tmp_path / "lab.toml", output=tmp_path / "out")
    assert result.status == 0 and "a: BDM11 not_applicable: It is not for this processor." in result.words
