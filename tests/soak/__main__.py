"""`make soak`: runs drawn machines, and exits with 1 if a target of docs/verdicts.md is missed."""

import argparse
import json
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from soak import draws, score

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--mended", type=int, default=300)
parser.add_argument("--faulty", type=int, default=100)
parser.add_argument("--seed", type=int, default=random.randrange(1 << 20))
parser.add_argument("--jobs", type=int, default=2)
parser.add_argument("--stick-only", action="store_true", help="leaves out the slow runs under Linux")
parser.add_argument("--output", type=Path, default=Path("out/soak"), help="keeps the runs that need a look")
options = parser.parse_args()


def run(number, draw):
    folder = options.output / f"{options.seed}-{number}"
    command = [Path(sys.executable).with_name("pmuvet"), *draw.arguments, "-o", folder]
    subprocess.run(command, capture_output=True, check=False)
    report = folder / "report.json"
    result = score.outcome(draw, json.loads(report.read_text())["runs"][-1] if report.exists() else None)
    if result in ("clean", "found"):
        shutil.rmtree(folder)
    else:
        print(f"{result}: pmuvet {' '.join(draw.arguments)} -o {folder}", flush=True)
    return draw, result


chance = random.Random(options.seed)
drawn = [draws.mended(chance, number) for number in range(options.mended)]
drawn += [draws.faulty(chance, number) for number in range(options.faulty)]
drawn = [draw for draw in drawn if not (options.stick_only and draw.linux)]
print(f"Seed {options.seed}: {len(drawn)} simulated runs, {sum(draw.linux for draw in drawn)} under Linux.")
with ThreadPoolExecutor(options.jobs) as pool:
    targets = score.targets(list(pool.map(run, range(len(drawn)), drawn)))
for words, count, limit in targets:
    print(f"{words}: {count} (at most {limit})")
sys.exit(any(count > limit for _, count, limit in targets))
