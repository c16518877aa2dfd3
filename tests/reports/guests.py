"""Logs of guests, and the text of every form of report on them."""

import csv
import html
import io

from host.synthetic import EXACT, Log
from rich.console import Console

from pmuvet.base.fields import format_fields
from pmuvet.judge.pipeline import judge
from pmuvet.lab.results_table import lab_notes, print_lab
from pmuvet.log.reader import read_log
from pmuvet.report.folder.files import WRITERS, write_reports
from pmuvet.report.terminal.details import print_run
from pmuvet.report.terminal.overview import print_overview
from pmuvet.report.words.fleet import outline

WRONG = [(9000, 1)] * 6


def guest(signature="KVMKVMKVM", brand="Simulated Zen", vendor="AuthenticAMD", smt="on", general="", **begin):
    log = Log()
    log.lines.clear()
    log.add(f"begin format=1 build=1 plan=2 id=3 {format_fields(begin)}".strip())
    fields = {"vendor": vendor, "family": "25", "model": "17", "brand": brand, "hypervisor": signature}
    log.add(f"machine {format_fields(fields)}")
    return log.add(f"core name=zen4 smt={smt} general={general} driver=intel smi=counter -- label=Zen")


def rule(log, name, **groups):
    """Each group is given as its tries."""
    log.check(name)
    for label, tries in (groups or {"plain": EXACT}).items():
        log.group(notes=f"label={label}").count(*tries)
    return log


def judged(log, name="serial.log"):
    (boot,) = read_log(log.end().bytes())
    return judge(boot, name)


def print_as_lab(console, run):
    print_lab(console, [outline(run)], {run.anchor: lab_notes(run)})


def forms(run, folder):
    """By the form's name, with its layout and its escapes taken out."""
    write_reports([run], folder)
    texts = {name: (folder / name).read_text() for name in WRITERS}
    texts["report.json"] = texts["report.json"].replace('\\"', '"')
    texts["trials.csv"] = " ".join(
        cell for row in csv.reader(texts["trials.csv"].splitlines()) for cell in row
    )
    for name, show in ("glance", print_overview), ("verbose", print_run), ("lab", print_as_lab):
        console = Console(file=io.StringIO(), width=200)
        show(console, run)
        texts[name] = console.file.getvalue()
    return {name: " ".join(html.unescape(text).split()) for name, text in texts.items()}


def lacking(texts, words):
    return [name for name, text in texts.items() if words not in text]


def having(texts, words):
    return [name for name, text in texts.items() if words in text]
