import pytest
from host.synthetic import EXACT, Log, erratum

from pmuvet.base.fields import format_fields

HOSTILE = '=cmd|"<script>document.title=1</script><img src=http://localhost:1/x>[red]&\x1b[2J\x01\u202e'


@pytest.fixture(scope="session")
def reports(boot, stored, pmuvet, tmp_path_factory):
    """A passing, a failing, an incomplete and a hostile run, and all four at once."""
    folder = tmp_path_factory.mktemp("reports")
    passing, failing = stored("broadwell"), boot("prescott", "--inject", "stuck-mode=3")
    whole = passing.log.read_bytes()
    (folder / "cut.log").write_bytes(whole[: whole.index(b"id=exact-count") + 5000])
    text = format_fields({"x": HOSTILE}).removeprefix("x=")
    log = (
        Log(brand=text.strip('"'))
        .add(f"note text={text}")
        .check(text, notes=f"source={text} prediction={text}")
    )
    log.group(notes=f"label={text} decoded={text}").count(*EXACT).count((9990, 1), (9990, 1), counter=1)
    log.trial("", f"counter=2 fault={text} regs={text}")
    (folder / "hostile.log").write_bytes(erratum(log).end().bytes())
    logs = {"incomplete": [folder / "cut.log"], "hostile": [folder / "hostile.log"]}
    logs["fleet"] = [passing.log, failing.log, folder / "cut.log", folder / "hostile.log"]
    judged = {name: pmuvet("report", *paths, output=folder / name) for name, paths in logs.items()}
    return {"passing": passing, "failing": failing, **judged}
