"""Builds logs by the letter of docs/formats.md, without the package's own formatting code."""

import json
import zlib

from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.report.forms.json_report import run_json


class Log:
    def __init__(
        self,
        driver="intel",
        hypervisor="pmuvet-sim",
        boot="3fa2c1",
        brand="Test",
        smi="counter",
        microcode="0x2f",
        runner=None,
        name="test",
        begin="",
    ):
        self.boot = boot
        self.lines = []
        self._check = None
        self._groups = 0
        notes = [f"runner={runner}" if runner else "", begin]
        self.add(" ".join(["begin format=1 build=1 plan=2 id=3", *filter(None, notes)]))
        identity = f'vendor=GenuineIntel family=6 model=61 brand="{brand}" microcode={microcode}'
        self.add(f"machine {identity} hypervisor={hypervisor}")
        self.add(f"core name={name} smt=on driver={driver} smi={smi} -- label=Test")

    def add(self, text):
        body = f"#pv {self.boot} {len(self.lines)} {text}"
        self.lines.append(f"{body} *{zlib.crc32(body.encode()):08x}")
        return self

    def core(self, name):
        self._done()
        return self.add(f"core name={name} smt=on driver=intel")

    def check(self, name, kind="rule", fields="", notes=""):
        self._done()
        self._check = name, len(self.lines)
        return self.add(f"check id={name} {fields} -- kind={kind} title=Title {notes}")

    def group(self, fields="", role="rule", notes="", trials=1):
        self._groups += 1
        notes = f"role={role} what=instructions {notes}"
        return self.add(f"group g={self._groups} kernel=loop {fields} trials={trials} -- {notes}")

    def trial(self, tries, fields=""):
        return self.add(f"trial g={self._groups} {fields} tries={tries}")

    def count(self, *tries, counter=0, expected=10000, fields=""):
        """Each try is (slope, intercept). The firmware's own `dev` is always given as 0."""
        outcomes = ",".join(f"{slope + 2 + extra}/{2 * slope + 2 + extra}" for slope, extra in tries)
        return self.trial(outcomes, f"counter={counter} {fields} exp={expected} dev=0 base=2")

    def end(self, status="complete"):
        self._done()
        return self.add(f"end status={status} records={len(self.lines)}")

    def bytes(self, ending="\r\n"):
        return "".join(line + ending for line in self.lines).encode()

    def judged(self):
        (run,) = reports(self.end().bytes())
        return run

    def _done(self):
        if self._check:
            name, start = self._check
            self.add(f"done id={name} records={len(self.lines) - start - 1}")
        self._check = None


def reports(capture):
    return [json.loads("".join(run_json(judge(boot, "log")))) for boot in read_log(capture)]


def verdicts(run):
    return {check["id"]: check["verdict"] for check in run["checks"]}


def findings(run):
    return [(finding["kind"], finding["value"]) for finding in run["findings"]]


def erratum(log, trigger="1*30", control="0*30", workaround="0*30", predicts="more", name="E1"):
    log.check(name, "erratum", notes=f"predicts={predicts}")
    for role, tries in ("trigger", trigger), ("control", control), ("workaround", workaround):
        log.group("measure=pebs counter=1 period=64", role).trial(tries, "exp=100")
    return log


EXACT = [(10000, 1)] * 3


def rule_and_erratum(**options):
    log = Log(**options).check("exact").group(notes="judge=intercept").count(*EXACT).count(*EXACT, counter=1)
    return erratum(log).end()
