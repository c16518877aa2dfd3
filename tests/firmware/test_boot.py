"""What the firmware does with plans that no shipped check has."""

import subprocess

import pytest
from stick import boot_image, boot_plan, command, mtools

from pmuvet.base.fields import parse_tally
from pmuvet.image.write import write_image

pytestmark = pytest.mark.usefixtures("emulator")

KERNEL = "kernel=ten-thousand counts=instructions"
LINUX = "reload=linux limit=128:64 series=8"
INTEL = f"""
check id=a
group {KERNEL} event=0x200c0 steps=write:0x38e:1 thread=0,1 -- name=read-only
group {KERNEL} event=0x10000000200c0 -- name=reserved
group {KERNEL} event=0x200c0 counter=0..7 -- name=after
group {KERNEL} event=0x200c0 preload=0xfffffff0,0xfffffffffff0 -- name=carry
group {KERNEL} event=0x200c0 preload=0x80000000 write=plain -- name=extended
group {KERNEL} event=0x200c0 measure=sample period=2 repeats=1 -- name=storm
group {KERNEL} event=0x100c0 measure=sample ring=3 period=160 turns=64 {LINUX} -- name=linux
group {KERNEL} event=0x2100c0 ring=3 sibling=paired sibling_kernel=loop sibling_turns=7 -- name=any-thread
group {KERNEL} event=0x201c0 measure=pebs counter=1 period=128 turns=100000 repeats=1 -- name=full
group {KERNEL} event=0x101c0 measure=pebs counter=1 ring=3 period=1024 reload=handler -- name=handler
group {KERNEL} event=0x200c0 measure=overflow period=10000..10006 -- name=edge
group kernel=loop event=0x2003c sibling=part share=0,50,100 also=sibling:f1:0x20000 repeats=5 -- name=part
"""


@pytest.fixture(scope="module")
def intel(tmp_path_factory):
    return boot_plan(tmp_path_factory.mktemp("boot"), "broadwell", INTEL, without=["all"])


def values(trials, key):
    return [trial.get(key) for trial in trials]


def test_a_faulting_msr_is_a_result_and_the_run_goes_on(intel):
    assert values(intel.trials("read-only"), "fault") == ["msr:0x38e"] * 2
    assert values(intel.trials("reserved"), "fault") == ["msr:0x186"]
    assert values(intel.trials("after"), "obs") == ["10000"] * 4
    assert intel.of("end")[0]["status"] == "complete"


def test_counts_carry_across_32_bits_and_the_counters_width(intel):
    assert values(intel.trials("carry"), "tries") == ["10003/20003*3"] * 2


def test_a_plain_write_extends_the_sign(intel):
    (trial,) = intel.trials("extended")
    assert trial["tries"] == f"{10003 - 2**32}/{20003 - 2**32}*3"


def test_a_period_at_the_kernels_end_is_no_deviation(intel):
    assert values(intel.trials("edge"), "obs") == list("1111000")
    assert values(intel.trials("edge"), "tries") == ["0*3"] * 7


def test_a_storm_is_cut_off_and_recorded(intel):
    (trial,) = intel.trials("storm")
    assert (trial["tries"], trial["seen"]) == ("0/0/0/1", "4096")


def test_the_handler_reloads_as_linux_does(intel):
    (trial,) = intel.trials("linux")
    assert (trial["armed"], trial["counted"], trial["dev"]) == ("128*5", "128*5", "0")


def test_any_thread_adds_the_siblings_kernel(intel):
    (trial,) = intel.trials("any-thread")
    assert (trial["exp"], trial["obs"]) == ("10014", "10014")


def test_a_full_pebs_buffer_invalidates_the_trial(intel):
    (trial,) = intel.trials("full")
    assert trial["invalid"] == "full*1"
    assert "tries" not in trial


def test_pebs_reloaded_by_the_handler(intel):
    (trial,) = intel.trials("handler")
    assert (trial["gaps"], trial["dev"], trial["seen"]) == ("1025..1025", "0", "27")


def test_a_partly_busy_sibling_runs_for_its_share(intel):
    # Now and then QEMU's timer gives the sibling an extra turn.
    tallies = [parse_tally(trial["tries"]) for trial in intel.trials("part")]
    counts = [list(map(int, max(tally, key=tally.get).split("/"))) for tally in tallies]
    assert [long - short for _, _, short, long in counts] == [0, 5000, 10000]


def test_the_stick_holds_the_same_records_as_the_wire(intel):
    on_the_wire = [line for line in intel.serial.splitlines() if line.startswith(b"#pv")]
    assert intel.file("PMUVET/LOG0001.TXT").splitlines() == on_the_wire


def test_the_screen_sums_up(intel):
    assert b"Finished (complete): 25 trials, 0 deviating, 4 invalid." in intel.serial


def test_a_bad_plan_names_its_line_and_earlier_logs_stay(tmp_path):
    first = boot_plan(tmp_path, "broadwell", "check id=a\ngroup kernel=loop event=1 perod=5\n")
    assert first.of("error") == [{"line": "3", "text": "unknown key: perod"}]
    assert not first.of("trial")
    log = first.file("PMUVET/LOG0001.TXT")
    second = boot_image(first.image, "broadwell")
    assert second.file("PMUVET/LOG0001.TXT") == log != second.file("PMUVET/LOG0002.TXT")


@pytest.mark.parametrize(("cpu", "boot", "trials"), [("prescott", "bios", 102), ("broadwell", "uefi", 44)])
def test_without_a_plan_file_the_built_in_one_runs(tmp_path, cpu, boot, trials):
    image = tmp_path / "stick.img"
    write_image(image, "")
    mtools(image, "mdel", "::PMUVET/PLAN.TXT")
    # The built-in plan waits at its end, so that the screen can be read.
    limited = ["timeout", "120", *command(image, cpu, boot=boot)]
    with subprocess.Popen(limited, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as qemu:
        end = next((line for line in qemu.stdout if b" end status=" in line), b"")
        qemu.terminate()
    assert b" status=complete " in end and f" trials={trials} deviating=0 invalid=0 ".encode() in end
