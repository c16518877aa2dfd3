import random

import pytest

NEXT, REPEAT, CONDITIONAL, DIRECT, INDIRECT = range(5)
CF, ZF, SF, OF = 0x1, 0x40, 0x80, 0x800

ACCESSES = {
    "mov rax, [rbx]": ("488b03", 1, 0),
    "mov [rbx], rax": ("488903", 0, 1),
    "mov rbx, rax": ("4889c3", 0, 0),
    "lock add [rbx], eax": ("f00103", 1, 1),
    "cmp [rbx], eax": ("3903", 1, 0),
    "cmp dword [rbx], 1": ("833b01", 1, 0),
    "sub dword [rbx], 1": ("832b01", 1, 1),
    "mov dword [rbx], 1": ("c70301000000", 0, 1),
    "lea rax, [rbx]": ("488d03", 0, 0),
    "nop [rax]": ("0f1f00", 0, 0),
    "push r8": ("4150", 0, 1),
    "pop rax": ("58", 1, 0),
    "push qword [rbx]": ("ff33", 1, 1),
    "pop qword [rbx]": ("8f03", 1, 1),
    "call near": ("e800000000", 0, 1),
    "call [rbx]": ("ff13", 1, 1),
    "ret": ("c3", 1, 0),
    "movsb": ("a4", 1, 1),
    "cmpsb": ("a6", 2, 0),
    "movzx eax, byte [rbx]": ("0fb603", 1, 0),
    "sete [rbx]": ("0f9403", 0, 1),
    "movd [rbx], xmm0": ("660f7e03", 0, 1),
    "movq xmm0, [rbx]": ("f30f7e03", 1, 0),
    "vmovups [rbx], ymm0": ("c5fc1103", 0, 1),
    "pextrd [rbx], xmm0, 0": ("660f3a160300", 0, 1),
    "fstp qword [rbx]": ("dd1b", 0, 1),
    "mfence": ("0faef0", 0, 0),
    "inc eax, in 32-bit code": ("40", 0, 0),
}


def test_memory_accesses(boot):
    chip = boot("broadwell")
    for name, (code, loads, stores) in ACCESSES.items():
        decoded = chip.decode(code)
        assert (decoded["loads"], decoded["stores"]) == (loads, stores), name


@pytest.mark.parametrize(
    ("code", "flow", "displacement"),
    [
        ("75fb", CONDITIONAL, -5),
        ("0f8500010000", CONDITIONAL, 256),
        ("e2fe", CONDITIONAL, -2),
        ("e9f0ff", DIRECT, -16),
        ("41ffe0", INDIRECT, 0),
        ("48cf", INDIRECT, 0),
        ("f348ab", REPEAT, 0),
        ("f3c3", INDIRECT, 0),
        ("f390", NEXT, 0),
    ],
)
def test_flow(boot, code, flow, displacement):
    decoded = boot("broadwell").decode(code)
    assert (decoded["flow"], decoded["displacement"]) == (flow, displacement % 2**32)


def test_slow_instructions(boot):
    chip = boot("broadwell")
    assert [chip.decode(code)["ticks"] for code in ("90", "48f7e1", "48f7f1", "f390")] == [1, 1, 30, 5000]


def test_special_instructions(boot):
    chip = boot("broadwell")
    codes = ["0f01f8", "f4", "0fa2", "0f32", "0f30", "0f33", "0f31", "0f01f9"]
    assert [chip.decode(code)["special"] for code in codes] == list(range(8))


def test_conditions(boot):
    chip = boot("broadwell")
    taken = [("7400", ZF, 0), ("0f8500000000", 0, 0), ("7c00", SF, 0), ("7600", CF, 0), ("e200", 0, 1)]
    not_taken = [("7400", 0, 0), ("7c00", SF | OF, 0), ("7f00", ZF, 0), ("e200", 0, 0), ("e300", 0, 1)]
    assert [chip.was_taken(*case) for case in taken + not_taken] == [1] * 5 + [0] * 5


def test_any_bytes_decode(boot):
    chip, source = boot("broadwell"), random.Random(0)
    for _ in range(2000):
        lead = source.choice(["", "0f", "0f38", "0f3a", "c4", "c5", "66" * 13])
        assert chip.decode((lead + source.randbytes(source.randint(1, 9)).hex())[:30])["ticks"] >= 1
