"""A user's kernel gets the counts that its code decides."""

import pytest

from pmuvet.base.errors import UsageError
from pmuvet.kernels.counting import count_turn
from pmuvet.kernels.declarations import ARITHMETIC, MEMORY_QUANTITIES, shipped_kernels, special_kernels
from pmuvet.plan.checks import load_experiments


def kernel(tmp_path, body, counts=""):
    path = tmp_path / "a.toml"
    path.write_text(f'events = "instructions"\n[kernel.own]\n{counts}\nbody = """{body}"""\n')
    ((own,),) = (check.own_kernels for check in load_experiments([path]))
    return own


def test_what_is_worked_out_is_what_the_shipped_kernels_declare():
    kernels = shipped_kernels() | special_kernels()
    worked_out = {name: count_turn(each).known for name, each in kernels.items()}
    assert sum(map(bool, worked_out.values())) > 35
    for name, known in worked_out.items():
        shipped = kernels[name]
        sure = [key for key in known if not (shipped.microcoded and key in MEMORY_QUANTITIES)]
        assert {key: known[key] for key in sure} == {key: shipped.per_turn.get(key, 0) for key in sure}, name


def test_counts_may_be_left_out(tmp_path):
    own = kernel(tmp_path, "call .f\njmp .end\n.f: lock add dword [r14], 1\nret\n.end:")
    assert own.per_turn == {
        **{"instructions": 6, "branches": 4, "conditional": 1, "taken": 4},
        **{"calls": 1, "returns": 1, "loads": 2, "stores": 2, "locked": 1},
    }


def test_a_rep_string_leaves_its_accesses_open(tmp_path):
    own = kernel(tmp_path, "mov ecx, 4\nrep movsb", "counts = { loads = 4 }")
    assert (own.per_turn["instructions"], own.per_turn["loads"]) == (4, 4)


@pytest.mark.parametrize(
    ("body", "counts", "cause"),
    [
        ("nop\nnop", "counts = { instructions = 3 }", "1 more instructions than the body has"),
        ("push rax\npop rax", "counts = { loads = 0 }", "1 fewer loads"),
        ("jz $ + 2", "", "cannot be worked out, because the code does not show where it goes after `je"),
        ("jmp $", "", "its turn does not end"),
    ],
)
def test_wrong_or_unknown_counts_are_caught_before_the_boot(tmp_path, body, counts, cause):
    with pytest.raises(UsageError, match=cause):
        kernel(tmp_path, body, counts)


def test_the_arithmetic_that_is_worked_out_is_what_the_shipped_kernels_declare():
    compared = 0
    for each in shipped_kernels().values():
        known = count_turn(each, ARITHMETIC).known
        assert known == {name: each.further.get(name, 0) for name in known}, each.name
        compared += any(known.values())
    assert compared >= 8


def test_arithmetic_that_the_makers_count_differently_is_unknown(tmp_path):
    assert count_turn(kernel(tmp_path, "maxps xmm0, xmm1"), ARITHMETIC).known == {}
