"""Fetches Debian's KVM and Xen in several versions, and keeps a run under each in results/hypervisors.

With --programs, keeps a search by generated programs in results/programs instead.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from stored import RESULTS, ROOT, run_and_keep

NOT_SERVED = 4
"""The status of scripts/unpack-package."""


class Version(NamedTuple):
    hypervisor: str
    package: str
    """A pattern. The newest match is taken."""
    suite: str
    options: tuple[str, ...] = ()


def kvm(release: str, suite: str, *options: str) -> Version:
    return Version("kvm", f"linux-image-{release}-cloud-amd64", suite, options)


VERSIONS = {
    "kvm-5.10": kvm(r"5\.10\.0-[0-9]+", "bullseye"),
    "kvm-6.1": kvm(r"6\.1\.0-[0-9]+", "bookworm"),
    "kvm-6.12.43": kvm(r"6\.12\.43\+[^-]*", "bookworm-backports"),
    "kvm-6.12": kvm(r"6\.12\.[^-]*", "trixie"),
    "kvm-7": kvm(r"7\.[^-]*", "trixie-backports"),
    "kvm-7-mediated": kvm(r"7\.[^-]*", "trixie-backports", "--linux-arg=kvm_amd.enable_mediated_pmu=1"),
    "xen-4.17": Version("xen", r"xen-hypervisor-4\.17-amd64", "bookworm"),
    "xen-4.20": Version("xen", r"xen-hypervisor-4\.20-amd64", "trixie"),
}


def remake(name: str, version: Version, scratch: Path, programs: int | None) -> None:
    files = scratch / name
    fetch = [str(ROOT / "scripts/unpack-package"), str(files), version.package, version.suite]
    status = subprocess.run(fetch, check=False).returncode
    if status == NOT_SERVED:
        print(f"Skipped {name}: Debian no longer serves it. Its stored run stays.", flush=True)
        return
    if status:
        sys.exit(f"{name} could not be fetched")
    option = "--linux" if version.hypervisor == "kvm" else "--xen"
    arguments = ["--sim=zen4", f"--hypervisor={version.hypervisor}", f"{option}={name}", *version.options]
    if programs:
        arguments.append(f"--programs={programs}")
    folder, verb = ("programs", "discover") if programs else ("hypervisors", "run")
    run_and_keep(arguments, scratch / "out", RESULTS / folder / name, (0, 1), verb)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("versions", nargs="*", help="by default all")
    parser.add_argument("--programs", type=int)
    given = parser.parse_args()
    if unknown := [name for name in given.versions if name not in VERSIONS]:
        sys.exit(f"There is no version {unknown[0]}; there are {', '.join(VERSIONS)}")
    for name in given.versions or VERSIONS:
        with tempfile.TemporaryDirectory() as scratch:
            remake(name, VERSIONS[name], Path(scratch), given.programs)


if __name__ == "__main__":
    main()
