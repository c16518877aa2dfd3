"""No form, and no kernel of the library, raises a floating-point exception that it is not there to raise.

An x87 stack overflow adds an instruction (Weaver, Terpstra and Moore, ISPASS 2013), and other exceptions can
take a microcode assist. Only an inexact result is allowed.
"""

from runner.native import INVALID_OPCODE, State, run_natively

from pmuvet.kernels.declarations import shipped_kernels
from pmuvet.kernels.forms import all_forms

# The flags of an invalid operation, a denormal, a division by zero, an overflow and an underflow.
EXCEPTIONS = 0x1F
X87_CONTROL, MXCSR, INEXACT = 0x37F, 0x1F80, 0x20
PUSH_ONE, DIVIDE_ZEROS = "d9e8", "0f57c00f5ec0"  # fld1; xorps xmm0, xmm0; divps xmm0, xmm0


def raised(state):
    return (state.x87_status | state.mxcsr) & EXCEPTIONS


def run_snippets(codes):
    turns = 2 * shipped_kernels()["snippet"].turns
    return run_natively([f"scan snippets={code or 'none'} turns={turns} ring=3" for code in codes])


def test_the_exceptions_can_be_seen():
    assert [raised(state) for state in run_snippets([PUSH_ONE, "", DIVIDE_ZEROS])] == [1, 0, 1]


def test_no_form_raises_an_exception_or_changes_a_control():
    texts = {code.hex(): form.text for form in all_forms() for code in (form.helpers, form.code)}
    outcomes = dict(zip(texts, run_snippets(texts), strict=True))
    states = {code: each for code, each in outcomes.items() if isinstance(each, State)}
    assert len(states) >= 1500
    assert [(texts[code], raised(state)) for code, state in states.items() if raised(state)] == []
    assert {(each.x87_control, each.mxcsr & ~INEXACT) for each in states.values()} == {(X87_CONTROL, MXCSR)}
    faulted = {texts[code] for code in outcomes.keys() - states if outcomes[code] != INVALID_OPCODE}
    assert faulted <= {"rdpmc", "rdpru"}


def test_only_the_kernel_that_is_meant_to_raises_one():
    names = [
        name
        for name, kernel in shipped_kernels().items()
        if 3 in kernel.rings and name not in ("faults", "interrupts", "chase-memory", "chase-l3")
    ]
    outcomes = run_natively([f"scan kernels={name} ring=3" for name in names])
    raising = {
        name for name, each in zip(names, outcomes, strict=True) if isinstance(each, State) and raised(each)
    }
    assert raising <= {"fnclex-set"}
