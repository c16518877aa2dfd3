import subprocess
from pathlib import Path

from pmuvet.base.tools import built_file

FUZZER = Path(__file__).parents[2] / "build/tests/fuzz/plan"
PLAN = """plan format=1 id=1 end=reboot uart=mmio:0xfe000000:4 baud=9600 listen=3
cpu name=a vendor=GenuineIntel family=6 models=0x3d,0x40..0x47 core=0x20 -- label="A"
microcode hex=0100
kernel hex={kernel}
check id=a cpus=a needs=smt,pebs soak=2 -- kind=rule
group kernel=loop event=0xc0 measure=sample period=16..99,128..2048:64 counter=0..3,f0 limit=128:64
group kernel=loop event=1 counts=instructions also=self:1:0xc0:5,sibling:same:2 steps=set:0x1d9:1 ring=3
"""


def test_the_plan_parser_survives_a_short_fuzz_run(tmp_path):
    kernel = built_file("kernels/loop.bin").read_bytes()
    seeds = [PLAN.format(kernel=(kernel + bytes(-len(kernel) % 64)).hex()), "data at=0 text=a+%41"]
    seeds.append("start run=a plan=00000000 skip=1,5..9 resumes=abcdef")
    for number, seed in enumerate(seeds):
        (tmp_path / str(number)).write_text(seed)
    done = subprocess.run(
        [FUZZER, "-seed=1", "-runs=40000", "."], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert "Done 40000 runs" in done.stderr
