"""What pmuvet adds to what it measures. The simulator counts it, so nothing here is timed."""

import pytest
from bench.counts import PACED, longest_handler, window

pytestmark = pytest.mark.usefixtures("emulator")


@pytest.mark.parametrize("cpu", ["broadwell", "prescott", "zen4"])
@pytest.mark.parametrize(("keys", "most"), [("", 40), (PACED, 60)])
def test_an_interrupt_takes_few_instructions_even_in_x2apic_mode(tmp_path, cpu, keys, most):
    assert longest_handler(tmp_path, cpu, keys, inject=["x2apic=1"]) <= most


def test_a_window_adds_3_instructions(tmp_path):
    assert window(tmp_path, "broadwell", "event=0x200c0") == 3
