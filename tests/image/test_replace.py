"""Writing an image over another file."""

import errno
import os

import pytest
from stick import mtools

from pmuvet.base.errors import UsageError, WriteFailed
from pmuvet.image.logs import find_streams, stick_logs
from pmuvet.image.write import FORMATS, write_image

EXPERIMENT = """events = "instructions"
kernels = "mine"
[kernel.mine]
file = "body.asm"
counts = { instructions = 1 }
"""


@pytest.mark.parametrize("name", ["x.toml", "link", "body.asm"])
def test_an_input_is_never_overwritten(pmuvet, tmp_path, name):
    (tmp_path / "x.toml").write_text(EXPERIMENT)
    (tmp_path / "body.asm").write_text("nop\n")
    (tmp_path / "link").symlink_to("x.toml")
    before = (tmp_path / name).read_text()
    result = pmuvet("image", "--experiment", tmp_path / "x.toml", output=tmp_path / name)
    assert result.status == 2 and "would overwrite its input" in result.stderr
    assert (tmp_path / name).read_text() == before


def test_an_images_logs_are_saved_each_time(pmuvet, tmp_path):
    image, log = tmp_path / "stick.img", tmp_path / "log"
    assert write_image(image, "") is None
    for folder, form in ("stick.img.logs", "gpt"), ("stick.img.logs-2", "linux"):
        log.write_text(folder)
        mtools(image, "mcopy", log, "::PMUVET/LOG0001.TXT")
        before = image.read_bytes()
        with pytest.raises(UsageError, match=r"holds logs.*--force"):
            write_image(image, "", form)
        assert image.read_bytes() == before
        result = pmuvet("image", "--only", "BDM55", "--format", form, "--force", output=image)
        assert result.status == 0 and str(tmp_path / folder) in result.stdout
        assert stick_logs(image) == []
    for folder in "stick.img.logs", "stick.img.logs-2":
        assert [b"".join(found.chunks) for found in find_streams(tmp_path / folder)] == [folder.encode()]


def test_a_file_of_the_users_is_replaced_only_by_force(pmuvet, tmp_path):
    keep = tmp_path / "keep.log"
    keep.write_text("a night's capture")
    result = pmuvet("image", "--only=BDM55", output=keep)
    assert result.status == 2 and "--force" in result.stderr and keep.read_text() == "a night's capture"
    assert pmuvet("image", "--only=BDM55", "--format=efi", "--force", output=keep).status == 0
    assert keep.read_bytes().startswith(b"MZ")


def test_each_form_of_our_own_is_replaced_freely(tmp_path):
    for form in *FORMATS, "gpt":
        assert write_image(tmp_path / "image", "", form) is None


@pytest.mark.parametrize("kind", ["a file added", "a larger disk", "a blank disk", "another program"])
def test_what_only_resembles_an_image_is_refused(tmp_path, kind):
    image = tmp_path / "image"
    write_image(image, "")
    if kind == "a file added":
        mtools(image, "mcopy", __file__, "::PMUVET/notes.txt")
    elif kind == "a larger disk":
        os.truncate(image, 1 << 30)
    else:
        image.write_bytes(bytes(image.stat().st_size) if kind == "a blank disk" else b"\x7fELF" + bytes(99))
    with pytest.raises(UsageError, match="did not write"):
        write_image(image, "")


def test_a_full_disk_leaves_the_old_image(monkeypatch, tmp_path):
    def fail(file):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "old").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(WriteFailed, match="old"):
        write_image(tmp_path / "old", "", "linux", force=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_link_and_a_mode_are_kept(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_image(tmp_path / "link", "", "linux")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_bytes().startswith(b"\x7fELF")
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o700
