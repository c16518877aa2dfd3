"""The options of `pmuvet image`."""

import struct
import subprocess

import pytest
from stick import mtools

from pmuvet.base.errors import UsageError
from pmuvet.plan.settings import parse_uart
from pmuvet.processors.microcode import read_microcode
from pmuvet.processors.signature import Signature


def words(*values):
    return struct.pack(f"<{len(values)}I", *(value % 2**32 for value in values))


def update(
    version=1,
    loader=1,
    signature=0x306D4,
    size=976,
    total=1024,
    length=976,
    others=(),
    platforms=0xC0,
    revision=0x2F,
):
    head = [version, revision, 0x11122019, signature, 0, loader, platforms, size, total, 0, 0, 0]
    head[4] = -sum(head)
    entries = [word for other in others for word in (other, 0xC0, head[4] + signature - other)]
    table = words(len(others), -len(others) - sum(entries), 0, 0, 0, *entries) if others else b""
    return words(*head) + bytes(length) + table


EXTENDED = update(size=944, length=944, others=[0x40671])
OLD = update(size=0, total=0, length=2000)


def test_settings_reach_the_plan(pmuvet, tmp_path):
    (tmp_path / "a").write_bytes(update() + EXTENDED)
    (tmp_path / "b").write_bytes(OLD)
    options = [
        "--uart",
        "com2",
        "--baud",
        "9600",
        "--microcode",
        tmp_path / "a",
        "--microcode",
        tmp_path / "b",
    ]
    assert pmuvet("image", "--only", "exact-count", *options, output=tmp_path / "s.img").status == 0
    plan = mtools(tmp_path / "s.img", "mtype", "::PMUVET/PLAN.TXT").decode()
    lines = plan.partition("\ncheck ")[0].splitlines()
    assert lines[0].endswith(" uart=io:0x2f8 baud=9600 listen=3 hold=30")
    digits = "".join(line.partition("=")[2] for line in lines if line.startswith("microcode "))
    assert bytes.fromhex(digits) == update() + EXTENDED + OLD


def test_name_chooses_the_iso(pmuvet, tmp_path):
    assert pmuvet("image", "--only", "exact-count", output=tmp_path / "s.ISO").status == 0
    assert (tmp_path / "s.ISO").read_bytes()[0x8001:0x8006] == b"CD001"
    assert "an ISO is read-only" in pmuvet("report", tmp_path / "s.ISO", output=tmp_path).stderr


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("none", "none"),
        ("760", "io:0x2f8"),
        ("mmio:0xFE03:4", "mmio:0xfe03:4"),
        ("pci:00:16.3", "pci:0:22:3"),
    ],
)
def test_uart_forms(text, form):
    assert parse_uart(text) == form


@pytest.mark.parametrize("text", ["", "com5", "io:0x10000", "mmio:0x1000:3", "pci:00:20.0", "pci:0:1.8"])
def test_bad_uart(text):
    with pytest.raises(UsageError, match="bad UART"):
        parse_uart(text)


BAD_MICROCODE = {
    "is empty": b"",
    "header version": update(version=2),
    "loader revision": update(loader=2),
    "names no processor": update(signature=0),
    "impossible sizes": update(size=2000),
    "at byte 1024 is cut short": update() + update()[:500],
    "wrong checksum$": update()[:-1] + b"\x01",
    "extended signature table": EXTENDED[:-1] + b"\x01",
    "over 8 MiB": update() * 8193,
}


def test_of_a_folder_only_the_chips_own_updates_are_taken(tmp_path):
    for name, data in {
        "a": update(),
        "b": EXTENDED,
        "c": update(signature=0x506E3),
        "notes": b"text",
    }.items():
        (tmp_path / name).write_bytes(data)
    assert read_microcode([tmp_path], Signature("GenuineIntel", 6, 0x47, 1)) == EXTENDED
    assert read_microcode([tmp_path], Signature("GenuineIntel", 6, 0x3D, 4)) == update() + EXTENDED
    assert len(read_microcode([tmp_path])) == 3 * 1024
    with pytest.raises(UsageError, match="no update for this processor, 06-3d-05"):
        read_microcode([tmp_path], Signature("GenuineIntel", 6, 0x3D, 5))


def test_a_first_boot_tells_which_updates_to_send(emulator, pmuvet, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/own").write_bytes(update(platforms=0xFF))
    for name in "abc":  # Together they are more than a plan can hold.
        (tmp_path / "folder" / name).write_bytes(update(signature=0x506E3) * 3000)
    options = "--sim=broadwell", "--boot=bios", "--only=wrap", f"--microcode={tmp_path}/folder"
    result = pmuvet("run", *options, output=tmp_path / "out")
    assert (result.status, {each["result"] for each in result.run["microcode"]}) == (0, {"current"})


@pytest.mark.parametrize(
    ("below", "says"),
    [(0x31, "old first changes at microcode 0x31: holds -> not_applicable"), (0x40, "No verdict changes")],
)
def test_several_revisions_run_in_rising_order(emulator, pmuvet, tmp_path, below, says):
    own = [update(platforms=0xFF, revision=each) for each in (0x32, 0x30, 0x31)]
    (tmp_path / "updates").write_bytes(b"".join([*own, update(signature=0x506E3, revision=0x20)]))
    (tmp_path / "old.toml").write_text(
        f'events = "branches"\nkernels = "loop"\naffects = [{{ microcode_below = {below} }}]'
    )
    options = "--sim=broadwell", "--boot=bios", f"--experiment={tmp_path}/old.toml"
    result = pmuvet("run", *options, f"--microcode={tmp_path}/updates", output=tmp_path / "out")
    assert (result.status, result.run["cpu"]["microcode"]) == (0, "0x32")
    assert sorted(each.name for each in result.folder.glob("microcode-*")) == ["microcode-30", "microcode-31"]
    assert f"It ran under microcode 0x30, 0x31, 0x32. {says}" in result.words


@pytest.mark.parametrize("cause", BAD_MICROCODE)
def test_bad_microcode(tmp_path, cause):
    (tmp_path / "update").write_bytes(BAD_MICROCODE[cause])
    with pytest.raises(UsageError, match=cause):
        read_microcode([tmp_path / "update"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--format", "vhd"], "unknown format"),
        (["--baud", "1234"], "bad baud rate"),
        (["--listen", "-1"], "bad time to listen"),
        (["--key", "db.key"], "both --key and --cert"),
        (["--key", __file__, "--cert", __file__], "not a private key"),
        (["--key", "/usr/share/ovmf/PkKek-1-snakeoil.key", "--cert", __file__], "is encrypted"),
    ],
)
def test_bad_option(pmuvet, tmp_path, options, cause):
    result = pmuvet("image", "--only", "exact-count", *options, output=tmp_path / "s.img")
    assert (result.status, len(result.stderr.splitlines())) == (2, 1)
    assert cause in result.stderr
    assert not (tmp_path / "s.img").exists()


def test_key_of_another_certificate(pmuvet, tmp_path):
    subprocess.run(["openssl", "genrsa", "-out", tmp_path / "key", "2048"], check=True)
    options = ["--key", tmp_path / "key", "--cert", "/usr/share/ovmf/PkKek-1-snakeoil.pem"]
    result = pmuvet("image", "--only", "exact-count", *options, output=tmp_path / "s.img")
    assert result.status == 2
    assert "is not the key of" in result.stderr


@pytest.mark.parametrize("option", ["--end=wait", "--uart=com2", "--baud=9600", "--microcode=x", "--key=x"])
def test_the_linux_runner_takes_no_option_of_the_stick(pmuvet, tmp_path, option):
    result = pmuvet("image", "--format=linux", option, output=tmp_path / "runner")
    assert result.status == 2 and f"{option.partition('=')[0]} is for the stick" in result.stderr
    assert not (tmp_path / "runner").exists()
