import csv
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from pmuvet.base.errors import UsageError
from pmuvet.cli import app
from pmuvet.processors.cpuid import read_dump

DUMPS = Path(__file__).resolve().parents[3] / "shared" / "cpuid"
needs_dumps = pytest.mark.skipif(not DUMPS.is_dir(), reason="there is no ../shared/cpuid")
UNLISTED_FIXED = {"core2-x6800.txt": "3", "bonnell-atom-330.txt": "3"}
UNKNOWN_MODEL = """CPU:
   0x00000000 0x00: eax=0x0000000a ebx=0x756e6547 ecx=0x6c65746e edx=0x49656e69
   0x00000001 0x00: eax=0x000f06e1 ebx=0x00010800 ecx=0x00000000 edx=0x00000000
   0x0000000a 0x00: eax=0x07300404 ebx=0x00000000 ecx=0x00000000 edx=0x00000603
   0x80000000 0x00: eax=0x80000001 ebx=0x00000000 ecx=0x00000000 edx=0x00000000
   0x80000001 0x00: eax=0x00000000 ebx=0x00000000 ecx=0x00000000 edx=0x20000000
"""


def identify(path):
    return json.loads(CliRunner().invoke(app, ["cpu", str(path), "--json"], catch_exceptions=False).stdout)


def checks(path):
    return {check["id"]: check["depends_on"] for check in identify(path)["checks"]}


@needs_dumps
def test_every_dump_is_identified():
    rows = list(csv.DictReader((DUMPS / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    assert rows
    for row in rows:
        found = identify(DUMPS / row["file"])
        del found["checks"], found["core_kinds"]
        row["fixed_counters"] = UNLISTED_FIXED.get(row["file"], row["fixed_counters"])
        assert found == {key: int(value) if value.isdigit() else value for key, value in row.items()}


@needs_dumps
def test_checks_follow_the_processor():
    assert checks(DUMPS / "broadwell-i7-5775c.txt")["BDM11"] == ["pebs"]
    assert "BDM11" not in checks(DUMPS / "skylake-i7-6700k.txt")
    assert checks(DUMPS / "prescott-pentium4-640.txt")["netburst-active-thread"] == []
    assert checks(DUMPS / "northwood-pentium4-2.80.txt") == {}


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
def test_an_unknown_model_runs_what_is_architectural(tmp_path, encoding):
    path = tmp_path / "dump"
    path.write_text(UNKNOWN_MODEL, encoding, newline="\r\n")
    found = identify(path)
    assert (found["model"], found["microarchitecture"], found["logical_cpus"]) == (0xFE, "unknown", 1)
    assert {tuple(check["cpus"]) for check in found["checks"]} == {("architectural",)}


@pytest.mark.parametrize("junk", [b"", b"\xff\xfe\0", b"CPU 0:\nhello", UNKNOWN_MODEL.encode()[:120]])
def test_junk_is_refused(tmp_path, junk):
    (tmp_path / "dump").write_bytes(junk)
    with pytest.raises(UsageError, match=r"not a dump|damaged"):
        read_dump(tmp_path / "dump")
