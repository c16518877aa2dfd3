"""Every shipped kernel on the simulator in both rings, and kernels that come with the plan."""

import subprocess

import pytest
from stick import boot_plan

from pmuvet.base.tools import built_file

NAMES = sorted(path.stem for path in built_file("kernels").glob("*.bin"))
RINGS = {"control-register": [0], "interrupts": [3], "faults": [3]}
OWN = {"fine": "nop", "undefined": "ud2", "endless": "jmp $", "stackless": "mov esp, 0\npush rax"}


def plan_lines(folder, name, body):
    source = folder / f"{name}.asm"
    source.write_text(
        f'%include "kernel.inc"\nkernel "{name}", 9, ""\ncounts instructions, 1\nbody\n{body}\nend_body\n'
    )
    subprocess.run(["nasm", "-I", f"{built_file('kernels')}/", source], check=True)
    blob = source.with_suffix("").read_bytes()
    return f"kernel hex={(blob + bytes(-len(blob) % 64)).hex()}\n"


def group(name, ring, event=0xC0, counts="instructions"):
    event |= 1 << (16 if ring else 17)
    return f"group kernel={name} ring={ring} event={event} counts={counts} -- name={name}-{ring}-{counts}\n"


@pytest.fixture(scope="module")
def booted(emulator, tmp_path_factory):
    folder = tmp_path_factory.mktemp("boot")
    plan = "".join(plan_lines(folder, name, body) for name, body in OWN.items()) + "check id=own\n"
    plan += "".join(group(name, ring) for name in OWN for ring in (0, 3))
    for name in NAMES:
        plan += f"check id={name}\n"
        for ring in RINGS.get(name, [0, 3]):
            plan += (
                group(name, ring) + group(name, ring, 0xC4, "branches") + group(name, ring, 0x81D0, "loads")
            )
    return boot_plan(folder, "broadwell", plan, without=["all"], boot="bios")


def test_kernels_that_the_processor_cannot_run_are_named(booted):
    assert booted.trials("fp-512-single-0-instructions")[0]["fault"].startswith("6:")
    assert {group["skip"] for group in booted.of("group") if group["kernel"] == "chase-l3"} == {"memory"}


# QEMU has no AVX-512, and its third cache is only four times its second.
@pytest.mark.parametrize("name", [name for name in NAMES if "512" not in name and name != "chase-l3"])
def test_a_shipped_kernel_counts_exactly(booted, name):
    for ring in RINGS.get(name, [0, 3]):
        for counts in "instructions", "branches":
            assert booted.trials(f"{name}-{ring}-{counts}")[0]["dev"] == "0"
        assert booted.trials(f"{name}-{ring}-loads")[0].get("dev", "0") == "0"


def test_loads_are_not_expected_of_microcode(booted):
    assert "exp" not in booted.trials("rep-movs-0-loads")[0]
    assert booted.trials("calls-0-loads")[0]["exp"] == "2000"


@pytest.mark.parametrize("ring", [0, 3])
def test_kernels_from_the_plan(booted, ring):
    fine, undefined, endless, stackless = (booted.trials(f"{name}-{ring}-instructions")[0] for name in OWN)
    assert (fine["exp"], fine["obs"]) == ("27", "27")
    assert undefined["fault"] == "6:kernel+0x100"
    assert endless["fault"] == "timeout"
    assert stackless["fault"] == "14:kernel+0x105"
