"""AMD's containers, laid out as Linux's arch/x86/kernel/cpu/microcode/amd.c reads them."""

import struct

import pytest

from pmuvet.base.errors import UsageError
from pmuvet.processors.microcode import read_microcode, revisions_for
from pmuvet.processors.signature import Signature

GENOA, PHENOM = 0xA111, 0x1022


def container(*patches, table=((0x100F23, PHENOM),)):
    entries = b"".join(struct.pack("<I8xH2x", *each) for each in [*table, (0, 0)])
    sections = (struct.pack("<2I4xI16xH", 1, 90, *patch).ljust(98, b"\0") for patch in patches)
    return struct.pack("<3I", 0x414D44, 0, len(entries)) + entries + b"".join(sections)


def test_a_chip_gets_its_patches_by_the_table_or_by_their_revisions(tmp_path):
    (tmp_path / "old.bin").write_bytes(container((0x10000DC, PHENOM)))
    (tmp_path / "new.bin").write_bytes(container((0xA101148, GENOA), (0xA101248, 0xA112)) * 2)
    (tmp_path / "new.bin.asc").write_text("-----BEGIN PGP SIGNATURE-----")
    for chip, revision in (
        ((0x10, 2, 3), 0x10000DC),
        ((0x19, 0x11, 1), 0xA101148),
        ((0x19, 0x11, 2), 0xA101248),
    ):
        assert revisions_for(read_microcode([tmp_path], Signature("AuthenticAMD", *chip))) == [revision]
    with pytest.raises(UsageError, match="no update for this processor, 10-02-02"):
        read_microcode([tmp_path], Signature("AuthenticAMD", 0x10, 2, 2))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (container(), "has no patch"),
        (container((1, GENOA))[:20], "cut short in its table"),
        (container((1, GENOA))[:-1], "89 of 90 bytes"),
        (container((1, GENOA)) + bytes(100), "which is not a patch"),
    ],
)
def test_a_damaged_container_is_refused(tmp_path, data, cause):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(UsageError, match=cause):
        read_microcode([tmp_path / "file"])


def test_the_revision_that_mends_an_erratum_is_named(emulator, pmuvet, tmp_path):
    """The last patch lies across the cutoff, so the chip cannot take it."""
    (tmp_path / "file").write_bytes(container(*((each, GENOA) for each in (0xA101135, 0xA10113E, 0xA101154))))
    options = "--sim=genoa", "--boot=bios", "--only=stray-status", f"--microcode={tmp_path}/file"
    result = pmuvet("run", *options, output=tmp_path / "out")
    assert "stray-status first changes at microcode 0xa10113e: reproduced -> not_reproduced" in result.words
    assert [(each["after"], each["result"]) for each in result.run["microcode"]] == [
        ("0xa10113e", "applied")
    ] * 2


def test_an_older_chip_finds_its_patch_behind_intels_updates(boot, tmp_path):
    header = [1, 0x30, 0, 0x306D4, 0, 1, 2, 976, 1024]
    header[4] = -sum(header) % 2**32
    (tmp_path / "amd").write_bytes(container((0x10000DC, PHENOM), (0x10000EE, 0x1041)))
    (tmp_path / "intel").write_bytes(struct.pack("<9I", *header).ljust(1024, b"\0"))
    files = [f"--microcode={tmp_path / name}" for name in ("amd", "intel")]
    assert boot("k10", "--only=wrap", *files).run["cpu"]["microcode"] == "0x10000dc"
