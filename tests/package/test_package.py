"""Installs outside the checkout, from a wheel and from git."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from pmuvet.base.errors import UsageError
from pmuvet.base.tools import built_file
from pmuvet.targets import installed

ROOT = Path(__file__).parents[2]


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


@pytest.fixture(scope="module")
def home(emulator, tmp_path_factory):
    """A wheel that pip built from a repository of the working tree, installed in a new environment."""
    home = tmp_path_factory.mktemp("package")
    shutil.copytree(
        ROOT, home / "source", ignore=shutil.ignore_patterns(".git", ".venv", "build", "dist", "out")
    )
    git = ("git", "-C", home / "source", "-c", "user.name=test", "-c", "user.email=test@localhost")
    for words in ("init",), ("add", "."), ("commit", "-m", "test"):
        call(*git, *words)
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", home, f"git+file://{home}/source")
    shutil.rmtree(home / "source")
    venv.create(home / "env")
    (wheel,) = home.glob("pmuvet-*-py3-none-linux_x86_64.whl")
    call(sys.executable, "-m", "pip", "--python", home / "env/bin/python", "install", "--no-deps", wheel)
    # The libraries are borrowed. A folder named this way brings no .pth file, and so not the checkout.
    (site,) = home.glob("env/lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return home


def test_it_runs_and_writes_images_from_any_folder(home):
    pmuvet = home / "env/bin/pmuvet"
    assert "errata explain every recurring deviation" in call(
        pmuvet, "run", "--sim", "broadwell", "--only=BDM55", "-o", "out", cwd=home
    )
    call(pmuvet, "image", "--experiment", ROOT / "examples/stack-stores.toml", "-o", "stick.img", cwd=home)
    assert (home / "stick.img").stat().st_size > 32 << 20
    assert built_file("build-id").read_text().strip() in call(pmuvet, "--version")
    call(pmuvet, "report", "out/serial.log", "-o", "again", cwd=home, env={"PATH": "/nowhere"})
    assert "BDM55" in (home / "again/report.html").read_text()


def test_it_ships_the_linux_runner_and_the_guests_init_but_no_kernel(home):
    (built,) = home.glob("env/lib/*/site-packages/pmuvet/built")
    assert all(os.access(built / name, os.X_OK) for name in ("pmuvet-linux", "guest-init"))
    assert not list(built.rglob("vmlinuz*"))
    linux = ("--boot=linux", "--linux", installed.UNPACKED_LINUX, "--only=exact-count")
    assert "holds" in call(home / "env/bin/pmuvet", "run", "--sim=zen4", *linux, "-o", "linux", cwd=home)


@pytest.mark.parametrize("name", ["pmuvet.efi", "pmuvet.elf"])
def test_the_firmware_builds_to_the_same_bytes_twice(home, name):
    (theirs,) = home.glob(f"env/lib/*/site-packages/pmuvet/built/{name}")
    assert theirs.read_bytes() == built_file(name).read_bytes()


def test_the_shell_completes_commands(pmuvet):
    words = {"_PMUVET_COMPLETE": "complete_bash", "COMP_WORDS": "pmuvet di", "COMP_CWORD": "1"}
    assert sorted(pmuvet(env=words).stdout.split()) == ["diff", "discover"]


@pytest.mark.parametrize(
    "code", ["OVMF/OVMF_CODE_4M.fd", "edk2/ovmf/OVMF_CODE.fd", "edk2/x64/OVMF_CODE.4m.fd"]
)
def test_ovmf_is_found_where_each_distribution_has_it(monkeypatch, tmp_path, code):
    monkeypatch.setattr(installed, "SHARE", tmp_path)
    with pytest.raises(UsageError, match="edk2-ovmf"):
        installed.find_ovmf(None)
    pair = tmp_path / code, tmp_path / code.replace("CODE", "VARS")
    pair[0].parent.mkdir(parents=True)
    for path in pair:
        path.touch()
    assert installed.find_ovmf(None) == pair


def test_qemu_and_a_split_ovmf_can_be_named(emulator, pmuvet, tmp_path):
    os.symlink(shutil.which("qemu-system-x86_64"), tmp_path / "emulator")
    where = ("--qemu", tmp_path / "emulator", "--ovmf", "/usr/share/OVMF/OVMF_CODE_4M.fd")
    result = pmuvet("run", "--sim", "k10", "--only", "exact-count", *where, output=tmp_path / "out")
    assert (result.status, result.run["machine"]["boot"]) == (0, "uefi")
