"""Finds a Linux kernel with its KVM for AMD: in a package, among unpacked ones, or in a build tree."""

import gzip
import lzma
import os
import re
import subprocess
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pmuvet.base.errors import UsageError, naming
from pmuvet.base.tools import find_program
from pmuvet.targets.installed import UNPACKED, linux_banner, newest_installed_linux

_IN_TREE = Path("arch/x86/boot/bzImage")
_KVM = "kvm_amd"
_MODULE = re.compile(r"(.+)\.ko(\.xz|\.gz|\.zst)?")
_DECOMPRESS: dict[str, Callable[[bytes], bytes]] = {".xz": lzma.decompress, ".gz": gzip.decompress}
_PACKAGE = re.compile(r"linux-(?:image|binary|modules)-(?:unsigned-|extra-)?(\d[^_]*?)(?:-unsigned)?_.*\.deb")
# Debian's and Ubuntu's releases hide the stable version. It is elsewhere in the banner, or not there at all.
_VERSION = re.compile(
    r" Debian (\d+\.\d+(?:\.\d+|~rc\d+)?)|^(\d+\.\d+\.\d+(?:-rc\d+)?)(?!\d|-\d)|^(\d+\.\d+)"
)


@dataclass(frozen=True)
class Linux:
    image: bytes
    version: str
    """As upstream numbers it."""
    modules: dict[str, bytes]
    """By name, in the order in which they load."""


def find_kvm(given: Path | None) -> Linux:
    path = (
        given or next(filter(Path.exists, [UNPACKED / "hypervisors/kvm"]), None) or newest_installed_linux()
    )
    if path is None:
        raise UsageError(
            "--hypervisor kvm needs a Linux kernel; give --linux PATH, or run `make` in a checkout to "
            "unpack Debian's"
        )
    try:
        with naming(path):
            return _open(path)
    except _BadKernel as error:
        raise UsageError(f"--linux: {path} {error}" if given else f"{path} {error}") from None


def upstream_version(banner: str) -> str:
    found = sorted(_VERSION.finditer(banner), key=lambda match: match.lastindex or 0)
    return found[0][found[0].lastindex or 0].replace("~", "-") if found else ""


class _BadKernel(Exception):
    """The message follows the path."""


def _open(path: Path) -> Linux:
    if not path.exists():
        raise _BadKernel("does not exist")
    if (path / "Kconfig").exists() or (path / ".config").exists() or (path / _IN_TREE).exists():
        if not linux_banner(path / _IN_TREE):
            raise _BadKernel(f"has no {_IN_TREE}; build the kernel first")
        return _gather(path / _IN_TREE, [path])
    if path.is_dir():
        packages = [file for file in sorted(path.glob("*.deb")) if _PACKAGE.fullmatch(file.name)]
        images = _images_in(path)
        return _unpack(packages) if packages and not images else _gather(_only(images), [path])
    if linux_banner(path):
        return _gather(path, _module_folders(path))
    if path.suffix == ".deb":
        return _unpack([path, *_parts_beside(path)])
    raise _BadKernel("is not an x86 Linux kernel (a bzImage), a Debian package or a folder")


def _release(image: Path) -> str:
    return linux_banner(image).partition(" ")[0]


def _images_in(folder: Path) -> dict[str, Path]:
    files = sorted([*folder.rglob("vmlinuz*"), *folder.rglob("bzImage*")])
    return {_release(file): file for file in files if linux_banner(file)}


def _only(images: dict[str, Path]) -> Path:
    if len(images) > 1:
        raise _BadKernel(f"holds several kernels ({', '.join(images)}); name one's vmlinuz")
    if not images:
        raise _BadKernel("holds no kernel; from Linux 7 on, that is in the package linux-binary-VERSION")
    return next(iter(images.values()))


def _module_folders(image: Path) -> list[Path]:
    """Where the modules of a lone image may be."""
    image, release = image.resolve(), _release(image)
    if image.parts[-len(_IN_TREE.parts) :] == _IN_TREE.parts:
        return [image.parents[len(_IN_TREE.parts) - 1]]
    tops = image.parent, image.parent.parent, Path("/")
    folders = [top / modules / release for top in tops for modules in ("lib/modules", "usr/lib/modules")]
    return (
        [image.parent]
        if image.parent.name == release
        else [folder for folder in folders if folder.is_dir()][:1]
    )


def _parts_beside(package: Path) -> list[Path]:
    """From Linux 7 on, Debian splits a kernel into an image's package and a modules' one."""
    named = {file: _PACKAGE.fullmatch(file.name) for file in sorted(package.parent.glob("*.deb"))}
    own = named.get(package)
    return [file for file, name in named.items() if own and name and name[1] == own[1] and file != package]


def _unpack(packages: Sequence[Path]) -> Linux:
    with tempfile.TemporaryDirectory(prefix="pmuvet-") as folder:
        for package in packages:
            _run("dpkg-deb", "dpkg", "--extract", package.absolute(), folder)
        return _gather(_only(_images_in(Path(folder))), [Path(folder)])


def _run(program: str, package: str, *words: str | Path) -> bytes:
    done = subprocess.run([find_program(program, package), *words], capture_output=True)
    if done.returncode:
        raise _BadKernel(f"cannot be unpacked: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def _files_in(folders: Sequence[Path]) -> Iterator[Path]:
    for top in folders:
        for folder, _, names in os.walk(top):
            yield from (Path(folder, name) for name in names if ".ko" in name or "config" in name)


def _gather(image: Path, folders: Sequence[Path]) -> Linux:
    files = list(_files_in(folders))
    release = _release(image)
    configs = [
        *(folder / ".config" for folder in folders),
        *(f for f in files if f.name == f"config-{release}"),
    ]
    config = next((file.read_bytes() for file in configs if file.is_file()), None)
    setting = re.search(rb"^CONFIG_KVM_AMD=([ym])", config or b"", re.MULTILINE)
    if config is not None and not setting:
        raise _BadKernel("was built without KVM for AMD; set CONFIG_KVM and CONFIG_KVM_AMD")
    known: dict[str, list[Path]] = {}
    for file in files:
        if name := _MODULE.fullmatch(file.name):
            known.setdefault(name[1].replace("-", "_"), []).append(file)
    # With neither a configuration nor modules, KVM may be built in. The boot tells.
    is_module = setting[1] == b"m" if setting else _KVM in known
    modules = _with_dependencies(_KVM, known, release) if is_module else {}
    return Linux(image.read_bytes(), upstream_version(linux_banner(image)), modules)


def _with_dependencies(name: str, known: dict[str, list[Path]], release: str) -> dict[str, bytes]:
    """A module names its kernel and what it needs in its .modinfo (Linux's scripts/mod/modpost.c)."""
    copies = map(_read_module, known.get(name, []))
    module = next((each for each in copies if f"\0vermagic={release} ".encode() in each), None)
    if module is None:
        raise _BadKernel(
            f"has no module {name} for Linux {release}; build the modules, or put the package "
            f"linux-modules-{release} with it"
        )
    needs = re.search(rb"\0depends=([-\w,]*)\0", module)
    modules: dict[str, bytes] = {}
    for need in filter(None, needs[1].decode().replace("-", "_").split(",") if needs else []):
        modules |= _with_dependencies(need, known, release)
    return modules | {name: module}


def _read_module(file: Path) -> bytes:
    if file.suffix == ".zst":
        return _run("zstd", "zstd", "-dc", file.absolute())
    try:
        return _DECOMPRESS.get(file.suffix, bytes)(file.read_bytes())
    except (lzma.LZMAError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise _BadKernel(f"has a damaged {file.name}: {error}") from None
