"""`report` on large surveys, and on a fleet's logs."""

import functools
import gzip
import os
import random
import re
import shutil
import subprocess
import time
import zlib
from pathlib import Path

from bench.figure import Figure
from bench.times import PMUVET, medians, opening_time, released, run
from command import RESULTS

RELEASE = "48efbde"
EVENTS, LOGS = 2344, 1000
TEMPLATE = Path(__file__).with_name("survey-20-no-formula.log")
"""Twenty steady events that fit no formula, as that release logs them."""
_COUNTS = re.compile(r"(?<=[=,:])[1-9]\d+000\b(?=[, ])|(?<=[=,])[1-9]\d00\b(?=[, ])|18010[-+\d]*")


def no_formula(text, _):
    return text


def mixed(text, chance):
    """As the simulator's `all-events` draws them, less those that fit no formula: silent, or noisy."""
    head, cells = text.split(" s1=")
    if chance.random() < 0.6:
        return f"{head} s1=" + _COUNTS.sub("0", f"={cells}")[1:]

    def noisy(count):
        usual = int(count[0]) if count[0].isdecimal() else 13000
        return f"{usual + chance.randrange(20)}{chance.randrange(-9, 9):+}{chance.randrange(-9, 9):+}"

    return f"{head} s1=" + _COUNTS.sub(noisy, f"={cells}")[1:]


def write_survey(path, events, change):
    records = [line.split(" ", 3)[3].rpartition(" *")[0] for line in TEMPLATE.read_text().splitlines()]
    first = next(at for at, text in enumerate(records) if text.startswith("event "))
    chance = random.Random(1)
    own = [change(records[first], chance).replace("name=E0", f"name=E{number}") for number in range(events)]
    texts = [*(text.replace(" of=20 ", f" of={events} ") for text in records[:first]), *own]
    texts += [f"done id=survey records={len(texts) - 5}", f"end status=complete records={len(texts) + 1}"]
    lines = (f"#pv 000001 {number} {text}" for number, text in enumerate(texts))
    path.write_text("".join(f"{line} *{zlib.crc32(line.encode()):08x}\n" for line in lines))
    return path


def report(program, log):
    """Seconds and MB."""
    shutil.rmtree(log.with_suffix(""), ignore_errors=True)
    return run(*program, "report", log, "-o", log.with_suffix(""))


def formulas(folder):
    def each_event(program, many):
        logs = (write_survey(folder / f"{n}.log", n, no_formula) for n in (2, 2 + many))
        few, more = medians(
            *(functools.partial(lambda log: report(program, log)[0], log) for log in logs), rounds=3
        )
        return (more - few) / many

    both = each_event(released(folder, RELEASE), 20), each_event(PMUVET, 500)
    yield Figure("A hundred steady events that fit no formula", "s", *(100 * each for each in both), 0.02)


def large_surveys(folder):
    log, larger = (write_survey(folder / f"{n}.log", n, mixed) for n in (EVENTS, 10 * EVENTS))
    (old, old_peak), (new, peak) = report(released(folder, RELEASE), log), report(PMUVET, log)
    yield Figure(f"`report` on a survey of {EVENTS:,} events", "s", old, new, 0.5)
    yield Figure("Its memory", "MB", old_peak, peak, 150)
    longer, larger_peak = report(PMUVET, larger)
    yield Figure("The same on ten times as many", "s", new, longer, 11)
    yield Figure("Their memory", "MB", peak, larger_peak, 500)


def _shared_memory(pid):
    """In MB, of a process and its children, with each shared page counted once."""
    try:
        own = int(re.search(r"Pss:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) * 1024 / 1e6
        return own + sum(map(_shared_memory, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    except (OSError, TypeError):
        return 0


def _watched(*arguments):
    """Seconds of processor time, and the peak of memory in MB."""
    process, peak = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL), 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, _shared_memory(process.pid))
        time.sleep(0.2)
    assert ended[1] == 0, arguments
    return ended[2].ru_utime + ended[2].ru_stime, peak


def fleet(folder):
    stored = sorted(RESULTS.glob("simulated/*/serial.log.gz"))
    logs = [folder / f"machine-{number}.log" for number in range(LOGS)]
    for number, log in enumerate(logs):
        log.write_bytes(gzip.decompress(stored[number % len(stored)].read_bytes()))
    singles = [_watched(*PMUVET, "report", log, "-o", log.with_suffix("")) for log in logs[: len(stored)]]
    seconds, peak = _watched(*PMUVET, "report", *logs, "-o", folder / "fleet")
    alone = LOGS * sum(each for each, _ in singles) / len(singles)
    yield Figure(f"One report of {LOGS:,} standard logs", "s", alone, seconds, 0.5)
    yield Figure("Its memory, in all processes", "MB", max(each for _, each in singles), peak, 1000)
    pages = logs[0].with_suffix("") / "report.html", folder / "fleet/report.html"
    yield Figure("Opening the fleet's page", "ms", *opening_time(*pages), 1000)
    shutil.rmtree(folder / "fleet")
