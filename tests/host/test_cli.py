import json
import struct
import subprocess

import pytest
from host.synthetic import Log, rule_and_erratum

from pmuvet.base.tools import built_file, find_program


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run --sim z80", ["'z80'", "prescott", "no-pmu"]),
        ("run --sim broadwell --without BDM99", ["'BDM99'", "BDM55", "all"]),
        ("run --sim prescott --without BDM55", ["'BDM55'", "all"]),
        ("run --sim broadwell --inject rust=1", ["'rust'", "overcount"]),
        ("run --sim broadwell --inject skid", ["skid=N"]),
        ("run --sim prescott --inject stuck-mode=4", ["0 to 3"]),
        ("run --sim broadwell --smt maybe", ["'maybe'", "on, off"]),
        ("run --sim no-pmu --inject skid=1", ["no PMU"]),
        ("run --sim broadwell --only BDM55,nothing", ["'nothing'", "exact-count"]),
        ("image --only nothing", ["'nothing'", "exact-count"]),
        ("image --end explode", ["poweroff"]),
        ("report absent.log", ["absent.log", "No such file"]),
    ],
)
def test_bad_usage_is_one_line_and_writes_nothing(pmuvet, tmp_path, arguments, words):
    result = pmuvet(*arguments.split(), output=tmp_path / "out")
    assert result.status == 2
    assert len(result.stderr.splitlines()) == 1
    assert all(word in result.stderr for word in words), result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("arguments", ["run --sim broadwell", "image"])
def test_an_unwritable_output_is_named(pmuvet, tmp_path, arguments):
    (tmp_path / "file").touch()
    result = pmuvet(*arguments.split(), output=tmp_path / "file" / "out")
    assert result.status == 2
    assert str(tmp_path / "file") in result.stderr


def test_a_missing_program_is_named_with_its_package(pmuvet, tmp_path):
    result = pmuvet("run", "--sim", "broadwell", output=tmp_path, env={"PATH": str(tmp_path)})
    assert result.status == 2
    assert "package qemu-system-x86 (Fedora: qemu-system-x86-core" in result.stderr


@pytest.mark.parametrize(
    ("catalogue", "name"),
    [
        ("errata", "BDM55"),
        ("checks", "exact-count"),
        ("kernels", "ten-thousand"),
        ("cpus", "no-pmu"),
        ("faults", "skid"),
    ],
)
def test_catalogues(pmuvet, catalogue, name):
    rows = json.loads(pmuvet("list", catalogue, "--json").stdout)
    assert name in [row.get("id") or row["name"] for row in rows]
    assert name in pmuvet("list", catalogue).stdout


def test_a_kernel_shows_its_declared_counts(pmuvet):
    kernels = {row["name"]: row for row in json.loads(pmuvet("list", "kernels", "--json").stdout)}
    assert (kernels["ten-thousand"]["turns"], kernels["ten-thousand"]["per_turn"]["instructions"]) == (
        1000,
        10,
    )


def test_the_image_is_gpt_and_fat32_and_holds_the_firmware_and_the_plan(pmuvet, tmp_path):
    assert pmuvet("image", "--only", "BDD53", output=tmp_path / "stick.img").status == 0
    layout = subprocess.check_output([find_program("sfdisk", "fdisk"), "--json", "stick.img"], cwd=tmp_path)
    partition, _ = json.loads(layout)["partitiontable"]["partitions"]
    assert partition["type"] == "EBD0A0A2-B9E5-4433-87C0-68B6B72699C7"  # Basic data, which desktops mount.

    offset = partition["start"] * 512
    boot_sector = (tmp_path / "stick.img").read_bytes()[offset : offset + 512]
    per_cluster, reserved, fats, sectors, fat_size = struct.unpack_from("<BHB15xII", boot_sector, 13)
    assert sectors <= partition["size"]
    assert (sectors - reserved - fats * fat_size) // per_cluster >= 65525

    def read(name):
        return subprocess.check_output(["mcopy", "-i", f"stick.img@@{offset}", name, "-"], cwd=tmp_path)

    assert read("::EFI/BOOT/BOOTX64.EFI") == built_file("pmuvet.efi").read_bytes()
    assert read("::PMUVET/PLAN.TXT").count(b"\ncheck ") == 1


def test_several_logs_give_the_worst_status(pmuvet, tmp_path):
    (tmp_path / "a").write_bytes(rule_and_erratum().bytes())
    (tmp_path / "b").write_bytes(Log().bytes())
    result = pmuvet("report", tmp_path / "a", tmp_path / "b", output=tmp_path / "out")
    assert (result.status, [run["status"] for run in result.runs]) == (3, [0, 3])


def test_text_from_a_log_stays_text(pmuvet, tmp_path):
    (tmp_path / "log").write_bytes(rule_and_erratum(brand="[/red]%1B[2J :smile:").bytes())
    result = pmuvet("report", tmp_path / "log", output=tmp_path / "out")
    assert "[/red]?[2J :smile:" in result.stdout
    assert "\x1b" not in result.stdout


def test_sporadic_and_invalid_trials_are_shown(pmuvet, tmp_path):
    log = Log().check("r").group().count((10000, 1), (10007, 1)).trial("", "counter=1 invalid=smi*3")
    (tmp_path / "log").write_bytes(log.end().bytes())
    result = pmuvet("report", tmp_path / "log", "--verbose", output=tmp_path / "out")
    assert "10,007 events were counted" in result.words
    assert "invalid because of SMIs (smi)" in result.words
