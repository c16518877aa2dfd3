"""The C folders have one order, and the runner reaches a machine only through machine.h."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOOLCHAIN = {"memset", "memcpy", "memcmp", "_GLOBAL_OFFSET_TABLE_", "image_start", "image_end"}
"""What the compiler calls unasked, and what the linker defines."""


def matches(pattern, file):
    return re.findall(pattern, (ROOT / file).read_text(), re.M)


TABLE = matches(r"^\| `((?:runner|efi|linux|asm)\b.*?)` \|", "docs/architecture.md")
"""The layers, lowest first. A layer is a folder, or a header that later ones answer."""
RUNNER = [layer for layer in TABLE if layer.startswith("runner")]
ORDERS = {
    "firmware": RUNNER + [layer for layer in TABLE if layer.startswith(("efi", "asm"))],
    "linux": RUNNER + [layer for layer in TABLE if layer.startswith("linux")],
}


def layer_of(path):
    return path if path in TABLE else str(Path(path).parent)


def sources(order):
    tops = {ROOT / layer.split("/")[0] for layer in order}
    paths = [path for top in tops for path in top.rglob("*") if path.suffix in (".c", ".h", ".asm", ".inc")]
    return sorted(str(path.relative_to(ROOT)) for path in paths)


def usable_by(file, order):
    return order[: order.index(layer_of(file)) + 1]


def symbols(files, option):
    objects = {f"build/obj/firmware/{Path(file).with_suffix('.o')}": file for file in files}
    listing = subprocess.check_output(["nm", "--portability", "-Ag", option, *objects], cwd=ROOT, text=True)
    return [(objects[name[:-1]], symbol) for name, symbol, *_ in map(str.split, listing.splitlines())]


@pytest.mark.parametrize("machine", ORDERS)
def test_no_include_runs_backwards_or_into_the_other_machine(machine):
    order = ORDERS[machine]
    includes = [
        (file, included)
        for file in sources(order)
        for included in matches(r'^[#%]include "(.*)"', file)
        if included not in ("offsets.inc", "kernels.inc")  # made by the build
    ]
    assert {layer_of(file) for file in sources(order)} == set(order)
    assert [(file, each) for file, each in includes if layer_of(each) not in usable_by(file, order)] == []


def test_a_call_into_a_later_layer_goes_through_machine_h_or_platform_h():
    order = ORDERS["firmware"]
    compiled = [file for file in sources(order) if file.endswith(".c") and not file.endswith("offsets.c")]
    assembled = [file for file in sources(order) if file.startswith("asm/")]
    defined = symbols(compiled + assembled, "--defined-only")
    homes = {symbol: layer_of(file) for file, symbol in defined}
    homes |= dict.fromkeys(matches(r"^function (\w+)", "runner/run/builtin.asm"), "runner/run")
    for header in ("runner/machine.h", "efi/platform.h"):
        homes |= dict.fromkeys(matches(r"^\w.*?(\w+)\((?!\*)", header), header)
    calls = [(file, name) for file, name in symbols(compiled, "--undefined-only") if name not in TOOLCHAIN]
    assert ("runner/log/log.c", "machine_log") in calls
    assert [(file, name) for file, name in calls if homes[name] not in usable_by(file, order)] == []
