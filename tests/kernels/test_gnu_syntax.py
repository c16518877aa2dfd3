import iced_x86
import pytest

from pmuvet.base.errors import UsageError
from pmuvet.kernels.gnu_syntax import machine_code
from pmuvet.plan.snippets import snippet_kernels


@pytest.mark.parametrize(
    ("text", "syntax", "code"),
    [
        ("ADD RAX, RBX", "intel", "4801d8"),
        ("addq %rbx, %rax", "att", "4801d8"),
        ("1: dec ecx; jnz 1b", "intel", "ffc975fc"),
        ("3*|nop|; 2*||2|", "intel", "90909066906690"),
        ("mov eax, 1|2", "intel", "b803000000"),
    ],
)
def test_machine_code(text, syntax, code):
    assert machine_code(text, syntax, "the snippet").hex() == code


@pytest.mark.parametrize("length", range(1, 16))
def test_a_long_nop_is_one_instruction(length):
    (nop,) = iced_x86.Decoder(64, machine_code(f"|{length}", "intel", "the snippet"))
    assert (nop.mnemonic, nop.len) == (iced_x86.Mnemonic.NOP, length)


@pytest.mark.parametrize(
    ("text", "syntax", "words"),
    [
        ("nop; frob rax", "intel", "at `frob rax`: as: no such instruction"),
        ("jmp nowhere", "intel", "no label or register nowhere"),
        ("|16", "intel", "1 to 15 bytes"),
        ("99999*|nop|", "intel", "too many"),
        ("movq %rax, %r12", "att", "writes R12"),
        ("syscall", "nasm", "is a system call"),
        ("add qword ptr [r14], 1", "nasm", "give --syntax intel"),
    ],
)
def test_a_bad_snippet_is_refused(text, syntax, words):
    with pytest.raises(UsageError, match=words):
        snippet_kernels(text, "", syntax=syntax)
