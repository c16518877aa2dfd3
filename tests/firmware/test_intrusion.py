"""What pmuvet adds to what it measures. The simulator counts it, so nothing here is timed."""

import pytest
from bench.counts import longest_handler, window


@pytest.mark.parametrize(("cpu", "inject"), [("broadwell", ["x2apic=1"]), ("prescott", [])])
def test_an_interrupt_takes_at_most_60_instructions(tmp_path, cpu, inject):
    assert 40 < longest_handler(tmp_path, cpu, inject=inject) <= 60


def test_a_window_adds_3_instructions(tmp_path):
    assert window(tmp_path, "broadwell", "event=0x200c0") == 3
