"""The forms that `--linux` and `--xen` take, made of a few bytes each."""

import gzip
import lzma
import subprocess

import pytest

from pmuvet.base.errors import UsageError
from pmuvet.targets.linux_files import find_kvm, upstream_version
from pmuvet.targets.xen_files import find_xen

RELEASE = "7.1.2"


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def image(release=RELEASE):
    """The header points to the banner (Linux's Documentation/arch/x86/boot.rst)."""
    header = bytes(0x202) + b"HdrS" + bytes(8) + (0x10).to_bytes(2, "little")
    return header + f"{release} (a@b) #1 SMP\0".encode()


def module(depends="", release=RELEASE):
    return f"\0depends={depends}\0vermagic={release} SMP\0".encode()


def modules(folder, release=RELEASE):
    write(folder / "arch/kvm-amd.ko.xz", lzma.compress(module("kvm", release)))
    write(folder / "arch/kvm.ko.gz", gzip.compress(module("irqbypass", release)))
    write(folder / "virt/irqbypass.ko", module("", release))


def tree(folder, config):
    write(folder / "arch/x86/boot/bzImage", image())
    write(folder / ".config", config)
    return folder


def package(folder, name):
    control = f"Package: {name}\nVersion: 1\nArchitecture: amd64\nMaintainer: none\nDescription: none\n"
    write(folder / "DEBIAN/control", control.encode()).parent.chmod(0o755)
    file = folder.with_name(f"{name}_1_amd64.deb")
    subprocess.run(["dpkg-deb", "--build", folder, file], check=True, capture_output=True)
    return file


def test_a_build_tree_gives_its_modules_in_the_order_of_loading(tmp_path):
    modules(tree(tmp_path, b"CONFIG_KVM_AMD=m\n"))
    for given in tmp_path, tmp_path / "arch/x86/boot/bzImage":
        linux = find_kvm(given)
        assert (linux.version, list(linux.modules)) == (RELEASE, ["irqbypass", "kvm", "kvm_amd"])
        assert linux.modules["kvm_amd"] == module("kvm")


def test_a_kernel_with_kvm_built_in_needs_no_modules(tmp_path):
    assert find_kvm(tree(tmp_path, b"CONFIG_KVM_AMD=y\n")).modules == {}


def test_a_package_finds_its_other_part(tmp_path):
    write(tmp_path / "a/boot" / f"vmlinuz-{RELEASE}", image())
    modules(tmp_path / "b/usr/lib/modules" / RELEASE)
    binary = package(tmp_path / "a", f"linux-binary-{RELEASE}")
    other = package(tmp_path / "b", f"linux-modules-{RELEASE}")
    for given in binary, other, tmp_path:
        assert len(find_kvm(given).modules) == 3


@pytest.mark.parametrize(
    ("config", "release", "cause"),
    [
        (b"# CONFIG_KVM_AMD is not set\n", RELEASE, "was built without KVM for AMD"),
        (b"CONFIG_KVM_AMD=m\n", "7.1.1", f"has no module kvm_amd for Linux {RELEASE}"),
    ],
)
def test_a_tree_without_a_kvm_of_its_own_is_refused(tmp_path, config, release, cause):
    modules(tree(tmp_path, config), release)
    with pytest.raises(UsageError, match=cause):
        find_kvm(tmp_path)


@pytest.mark.parametrize(
    ("files", "given", "cause"),
    [
        ({"Kconfig": b""}, "", "build the kernel first"),
        ({"notes": b"text"}, "", "holds no kernel"),
        ({"notes": b"text"}, "notes", "is not an x86 Linux kernel"),
        ({"a.deb": b"text"}, "a.deb", "cannot be unpacked"),
        ({"vmlinuz-a": image(), "vmlinuz-b": image("6.1.0")}, "", "holds several kernels"),
        ({"vmlinuz": image(), "kvm-amd.ko.xz": b"text"}, "", "has a damaged kvm-amd.ko.xz"),
    ],
)
def test_what_is_no_kernel_is_refused(tmp_path, files, given, cause):
    for name, data in files.items():
        write(tmp_path / name, data)
    with pytest.raises(UsageError, match=cause):
        find_kvm(tmp_path / given)


@pytest.mark.parametrize(
    ("banner", "version"),
    [
        ("6.1.0-41-cloud-amd64 (a@b) #1 SMP Debian 6.1.158-1 (2025-11-09)", "6.1.158"),
        ("6.17-amd64 (a@b) #1 SMP Debian 6.17~rc7-1~exp1", "6.17-rc7"),
        ("6.18.0-rc3+ (a@b) #5 SMP", "6.18.0-rc3"),
        ("6.8.0-45-generic (a@b) #45-Ubuntu SMP", "6.8"),
    ],
)
def test_the_version_is_upstreams(banner, version):
    assert upstream_version(banner) == version


def test_xen_is_found_in_a_build_tree_and_vetted(tmp_path):
    xen = (0x1BADB002).to_bytes(4, "little") + b"Xen version"
    file = write(tmp_path / "xen/xen.gz", gzip.compress(xen))
    write(tmp_path / "xen/.config", b"# Xen/x86 4.21.1 Configuration\n")
    found = find_xen(tmp_path)
    assert (found.image, found.version) == (xen, "4.21.1")
    for data, cause in (gzip.compress(b"text"), "is not a Xen hypervisor"), (b"text", "is damaged"):
        file.write_bytes(data)
        with pytest.raises(UsageError, match=cause):
            find_xen(file)
