"""The fault `all-events`, under which no event is refused."""

import re
from collections import Counter

import pytest

from pmuvet.base.fields import parse_fields
from pmuvet.events.names import matching_names
from pmuvet.plan.subjects import subjects
from pmuvet.processors.catalogue import find_processor

USER, KERNEL, ENABLE = 1 << 16, 1 << 17, 1 << 22
LOAD, STORE, CALL, JNZ = "488b06", "488906", "e800000000", "75fe"
CODES = range(0x140, 0x1A0)


def work(chip, cpu=0):
    for times, code in (7000, LOAD), (1100, STORE), (130, CALL), (17, "f00106"), (3, "f20f58c0"):
        chip.run(times, code, cpu=cpu)
    chip.run(500, JNZ, taken=True, cpu=cpu)


def intel(code, counter, rings):
    return {0xC1 + counter: 0, 0x186 + counter: code | rings | ENABLE}, 0xC1 + counter


def amd(code, counter, rings):
    select = 0xC0010000 + counter
    return {select + 4: 0, select: code | rings | ENABLE}, select + 4


def netburst(code, counter, rings):
    """On the FIRM ESCRs, of which counters 8 and 10 have one each."""
    number, side = 8 + 2 * (counter % 2), counter % 2
    escr = code % 64 << 25 | code // 64 << 9 | rings >> 14
    return {0x300 + number: 0, 0x3A4 + side: escr, 0x360 + number: 0x33000}, 0x300 + number


def count(chip, back_end, code, counter=0, rings=KERNEL):
    writes, msr = back_end(code, counter, rings)
    chip.write(writes)
    work(chip)
    return chip.read(msr)


BACK_ENDS = [("skylake", intel), ("sierraforest", intel), ("k10", amd), ("zen5", amd), ("prescott", netburst)]


@pytest.mark.parametrize(("cpu", "back_end"), BACK_ENDS)
def test_events_are_silent_steady_or_noisy_on_any_counter(boot, cpu, back_end):
    chip, kinds = boot(cpu, "inject=all-events:0"), Counter()
    for code in CODES:
        counts = [count(chip, back_end, code, counter % 2) for counter in range(4)]
        kinds["silent" if not any(counts) else "steady" if len(set(counts)) == 1 else "noisy"] += 1
        assert min(counts) >= max(counts) // 2 - 3
    assert len(kinds) == 3 and min(kinds.values()) >= 10


@pytest.mark.parametrize(("cpu", "back_end"), BACK_ENDS)
def test_they_obey_the_ring_filter_and_are_refused_without_the_fault(boot, cpu, back_end):
    chip = boot(cpu, "inject=all-events:1")
    assert not any(count(chip, back_end, code, rings=USER) for code in CODES[:20])
    plain = boot(cpu)
    assert any(plain.faults(*write) for write in back_end(CODES[0], 0, KERNEL)[0].items())


def test_the_seed_decides(boot):
    def counts(seed):
        chip = boot("skylake", f"inject=all-events:{seed}")
        return [count(chip, intel, code) for code in CODES[:20]]

    assert counts(0) == counts(0) != counts(1)


def test_a_modelled_event_keeps_its_meaning(boot):
    chip = boot("skylake", "without=all", "inject=all-events:1")
    assert [count(chip, intel, code) for code in (0x81D0, 0x21D0, 0x20CC)] == [7017, 17, 0]


def test_an_invented_event_interrupts_where_it_overflows(boot):
    chip = boot("skylake", "inject=all-events:1")

    def loads(code):
        writes, msr = intel(code, 0, KERNEL)
        chip.write(writes)
        chip.run(5000, LOAD)
        return chip.read(msr)

    code = next(code for code in CODES if loads(code) == loads(code) == 5000)
    chip.write({0x4C1: 2**48 - 100, 0x186: code | KERNEL | ENABLE | 1 << 20})
    before = chip.interrupts()[0]
    chip.run(99, LOAD)
    assert chip.interrupts()[0] == before
    chip.run(1, LOAD)
    assert chip.interrupts()[0] == before + 1


WORK = {
    "instructions": 8750,
    "branches": 630,
    "conditional": 500,
    "taken": 630,
    "calls": 130,
    "loads": 7017,
    "stores": 1247,
    "locked": 17,
    "fp_scalar_double": 3,
    "add_flops_double": 3,
}
"""What `work` does. Without QEMU nothing misses, splits or is mispredicted."""
CORES = {
    **{name: [name] for name in ("core2", "nehalem", "sandybridge", "ivybridge", "haswell", "broadwell")},
    **{name: [name] for name in ("skylake", "icelake", "sierraforest", "graniterapids")},
    **{name: [name] for name in ("k10", "zen1", "zen2", "milan", "zen4", "zen5")},
    "pantherlake": ["pantherlake", "darkmont"],
    "broadwell-server": ["broadwellx"],
    "skylake-server": ["skylakex"],
    "alderlake": ["alderlake", "e-core"],
    "lunarlake": ["lunarlake", "skymont"],
    "arrowlake": ["arrowlake", "arrowlake-skymont", "arrowlake-crestmont"],
}


@pytest.mark.parametrize("profile", CORES)
def test_each_listed_event_is_accepted_and_counts_what_the_host_expects(boot, profile):
    chip = boot(profile, "smt=off", "without=all", "inject=all-events:2")
    for cpu, processor in enumerate(map(find_processor, CORES[profile])):
        for line in subjects(matching_names(processor, []), processor):
            fields = parse_fields(line.replace(" -- ", " "))
            if not fields["counter"][0].isdigit():
                continue
            back_end = amd if processor.driver == "amd" else intel
            writes, msr = back_end(int(fields["event"], 16), int(fields["counter"][0]), KERNEL)
            chip.write(writes, cpu)
            if "quantity" in fields:
                work(chip, cpu)
                terms = re.findall(r"(-?)(?:(\d+)\*)?(\w+)", fields["quantity"])
                expected = sum(
                    int(sign + (factor or "1")) * WORK.get(name, 0) for sign, factor, name in terms
                )
                assert chip.read(msr, cpu) == expected, line
