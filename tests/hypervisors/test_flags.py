"""QEMU 7.2 can leave an operand in RFLAGS after CMPXCHG8B or CMPXCHG16B. The simulator prevents that."""

import subprocess

import pytest

pytestmark = pytest.mark.usefixtures("emulator")

CARRY, ALWAYS_SET, PARITY, ADJUST, ZERO, SIGN = 0x01, 0x02, 0x04, 0x10, 0x40, 0x80

BOOT_SECTOR = """
    xor eax, eax
    xor edx, edx
    mov ds, ax
    mov ss, ax
    mov sp, 0x7000
    mov dword [0x6000], {memory}
    mov [0x6004], eax
    mov ebx, 0x04802401
    push dword 2
    popfd
    cmp eax, ebx
    cmpxchg8b [0x6000]
    pushfd
    mov si, sp
    mov cx, 4
    mov dx, 0xe9
    cld
    rep outsb
    out 0xf4, al
    times 510 - ($ - $$) db 0
    dw 0xaa55
"""


@pytest.mark.parametrize(("memory", "equal"), [(0, ZERO), (1, 0)])
def test_a_wide_cmpxchg_changes_only_the_zero_flag(pmuvet, tmp_path, memory, equal):
    source, disk, flags = (tmp_path / name for name in ("boot.asm", "disk", "flags"))
    source.write_text(BOOT_SECTOR.format(memory=memory))
    subprocess.run(["nasm", source, "-o", disk], check=True)
    devices = ("-debugcon", f"file:{flags}", "-device", "isa-debug-exit,iobase=0xf4")
    pmuvet("sim", "zen4", "--", "-display", "none", "-drive", f"file={disk},format=raw", *devices)
    of_compare = CARRY | ALWAYS_SET | PARITY | ADJUST | SIGN
    assert int.from_bytes(flags.read_bytes(), "little") == of_compare | equal
