"""`--only` and `--skip`."""

import pytest

from pmuvet.base.errors import UsageError
from pmuvet.plan.checks import choose_checks, load_experiments


def chosen(only=(), skip=(), own=()):
    return [check.id for check in choose_checks(own, only, skip)]


def test_patterns_match_ids_and_aliases_in_any_case():
    assert {"BDM11", "BDM55"} <= set(chosen(["bdm*"])) and "rdpmc" not in chosen(["bdm*"])
    assert chosen(["rdpm?", "wra[p]"]) == ["rdpmc", "wrap"]
    (check,) = choose_checks([], ["BDM11"])
    assert "BDM11" in chosen([f"[{check.aliases[0][0]}]{check.aliases[0][1:]}"])


def test_no_pattern_brings_in_a_check_that_runs_on_request():
    assert chosen(["*"]) == chosen() and "discover" not in chosen()
    assert "discover" in chosen(["*", "discover"])
    assert chosen(["wrap", "discover"], ["disc*"]) == ["wrap"]


def test_skip_goes_over_only_and_over_experiments(tmp_path):
    assert set(chosen()) - set(chosen(skip=["RDPMC", "wra?"])) == {"rdpmc", "wrap"}
    assert chosen(["wrap"], ["rdpmc"]) == ["wrap"]
    for name in "one", "two":
        (tmp_path / f"{name}.toml").write_text('events = "instructions"\nkernels = "loop"')
    own = load_experiments(sorted(tmp_path.iterdir()))
    assert chosen([], ["one"], own) == ["two"]
    assert chosen(["wrap"], ["tw?"], own) == ["wrap", "one"]


@pytest.mark.parametrize(
    ("only", "skip", "message"),
    [
        (["zz*"], [], "no check matches 'zz"),
        ([], ["zz*"], "no check matches 'zz"),
        (["["], [], "no check matches"),
        ([], ["rdpcm"], "unknown check 'rdpcm'"),
        (["discove?"], [], "must be named in full: discover"),
        (["wrap"], ["w*"], "leaves no check"),
    ],
)
def test_an_empty_choice_is_refused(only, skip, message):
    with pytest.raises(UsageError, match=message):
        chosen(only, skip)


def test_image_and_run_take_both(pmuvet, boot, tmp_path):
    choice = ("--only", "rdpm?,wra?", "--skip", "rd*")
    assert pmuvet("image", *choice, output=tmp_path / "x.img").status == 0
    image = (tmp_path / "x.img").read_bytes()
    assert b"check id=wrap" in image and b"check id=rdpmc" not in image
    run = boot("zen4", *choice)
    assert run.verdicts == {"wrap": "holds"}
    assert "--skip 'rd*'" in (run.folder / "summary.txt").read_text()
