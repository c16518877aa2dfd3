"""A packed log is known by its content."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile
from dataclasses import replace

import pytest
from host.synthetic import rule_and_erratum

from pmuvet.base.errors import UsageError
from pmuvet.base.limits import MIB
from pmuvet.image import logs
from pmuvet.log.reader import read_log

LOG = rule_and_erratum().bytes()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def tarred(data):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo("log")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


PACKERS = {
    "gzip": gzip.compress,
    "xz": lzma.compress,
    "bzip2": bz2.compress,
    "zip": lambda data: zipped({"capture": data}),
    "tar.gz": lambda data: gzip.compress(tarred(data)),
    "gzip in zip": lambda data: zipped({"a.log.gz": gzip.compress(data)}),
}


@pytest.fixture
def find(tmp_path):
    def call(data, name="log.txt"):
        (tmp_path / name).write_bytes(data)
        return [replace(log, chunks=list(log.chunks)) for log in logs.find_streams(tmp_path / name)]

    return call


@pytest.mark.parametrize("pack", [*PACKERS.values(), tarred, bytes], ids=[*PACKERS, "tar", "plain"])
@pytest.mark.parametrize("name", ["log.txt", "log.gz"])
def test_it_is_read_under_any_name(find, pack, name):
    (log,) = find(pack(LOG), name)
    (boot,) = read_log(log.chunks)
    assert (boot.id, boot.problems) == ("3fa2c1", [])


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_it_is_held_to_the_limit_and_damage_is_named(find, monkeypatch, pack):
    with pytest.raises(UsageError, match="cannot be unpacked"):
        find(pack(LOG)[:-30])
    monkeypatch.setattr(logs, "LOG_BYTES", MIB)
    with pytest.raises(UsageError, match="too large"):
        find(pack(b"\n" * 2 * MIB))


def test_it_may_come_through_a_pipe(tmp_path):
    reader, writer = os.pipe()
    with open(reader):
        with open(writer, "wb") as pipe:
            pipe.write(lzma.compress(LOG))
        assert b"".join(logs.stream_capture(tmp_path / f"/dev/fd/{reader}").chunks) == LOG


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x28\xb5\x2f\xfd" + LOG, "zstd format"),
        (b"7z\xbc\xaf\x27\x1c\0\4", "7z format"),
        (b"Rar!\x1a\x07\1\0", "rar format"),
        (lzma.compress(LOG, lzma.FORMAT_ALONE), "lzma format"),
        (tarred(gzip.compress(LOG)), "tar format"),
        (gzip.compress(zipped({"log": LOG})), "zip format"),
        (zipped({"log": LOG}, zipfile.ZIP_BZIP2), "another method than deflate"),
        (zipped({}), "zip file with no log"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_refused_by_name(find, data, cause):
    with pytest.raises(UsageError, match=cause):
        find(data)


@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        (["out/serial.log"], ["out/summary.txt", "out/earlier/1/serial.log", "__MACOSX/out/._serial.log"]),
        (["PMUVET/LOG0001.TXT", "PMUVET/LOG0002.TXT"], ["PMUVET/PLAN.TXT", "README.TXT"]),
        (["putty.log"], ["notes.txt", "screen.jpg"]),
    ],
)
def test_a_zipped_folder_gives_only_its_logs(find, wanted, others):
    found = find(zipped({name: name for name in (*others, *wanted)}))
    assert [b"".join(log.chunks).decode() for log in found] == wanted
