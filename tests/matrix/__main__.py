"""`make matrix`: each command on each mended processor under each runner.

Exits with 1 unless all end with status 0, and the runners agree wherever they count the same thing.
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from matrix.cells import COMMANDS, CPUS, RUNNERS, Cell, obstacle
from matrix.table import judge_row, run_cell


def add_list(option, known, default):
    def parse(text):
        if unknown := set(text.split(",")) - set(known):
            raise argparse.ArgumentTypeError(f"{', '.join(sorted(unknown))}: choose from {', '.join(known)}")
        return list(dict.fromkeys(text.split(",")))

    parser.add_argument(option, type=parse, default=list(default), help=f"some of {','.join(known)}")


parser = argparse.ArgumentParser(prog="matrix", description=__doc__)
add_list("--cpus", CPUS, CPUS)
add_list("--commands", COMMANDS, COMMANDS)
add_list("--runners", RUNNERS, ["stick", "linux", "kvm"])
parser.add_argument("--events", type=int, help="surveys only so many drawn events, beside two that are known")
parser.add_argument("--seed", type=int, default=1, help="for those, and for what unmodelled events count")
parser.add_argument("--smt", choices=["on", "off"], help="by default on, but under KVM")
parser.add_argument("--jobs", type=int, default=2)
parser.add_argument("--output", type=Path, default=Path("out/matrix"))
parser.add_argument("--resume", action="store_true", help="keeps the output's cells that have status 0")
options = parser.parse_args()


def print_row(cpu, command, entries, compared):
    print(f"{cpu:17}{command:9}{''.join(f'{entry:>14}' for entry in entries)}{compared:>10}", flush=True)


def start(cell):
    arguments = cell.arguments(options.seed, options.events, options.smt)
    return pool.submit(run_cell, cell, arguments, options.output, options.resume)


pool = ThreadPoolExecutor(options.jobs)
rows = {
    (cpu, command): {
        each: start(Cell(cpu, command, each)) for each in options.runners if not obstacle(cpu, each, command)
    }
    for command in options.commands
    for cpu in options.cpus
}
print("Each cell has its status, and its seconds of processor time.")
print_row("processor", "command", options.runners, "compared")
cells = failed = seconds = 0
try:
    for cpu, command in list(rows):
        results = {runner: future.result() for runner, future in rows.pop((cpu, command)).items()}
        entries = {runner: f"{result.status} {result.seconds:5.0f} s" for runner, result in results.items()}
        compared, wrong = judge_row(command, results)
        print_row(cpu, command, [entries.get(runner, "-") for runner in options.runners], compared or "-")
        for each in wrong:
            print(f"    WRONG: {each}", flush=True)
        cells += len(results)
        failed += bool(wrong)
        seconds += sum(result.seconds for result in results.values())
finally:
    pool.shutdown(cancel_futures=True)
for reason in sorted(
    {obstacle(*each) or "" for each in product(options.cpus, options.runners, options.commands)} - {""}
):
    print(f"Left out where {reason}.")
print(f"{cells} cells took {seconds / 60:.1f} minutes of processor time. Rows that are wrong: {failed}.")
sys.exit(bool(failed) or not cells)
