"""junit.xml, as junit-10.xsd has it: a suite for each run, and a case for each check."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from pmuvet.base.errors import printable
from pmuvet.judge.model import Run
from pmuvet.report.forms.cases import CaseResult, cases, suite_names
from pmuvet.report.words import machine, wording
from pmuvet.report.words.warnings import answer, warnings

_TAGS = {
    CaseResult.FAILURE: "failure",
    CaseResult.ERROR: "error",
    CaseResult.SKIP: "skipped",
    CaseResult.EXPECTED_FAILURE: "skipped",
}
_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error"}


def write_junit(runs: Sequence[Run], path: Path) -> None:
    root = Element("testsuites", name="pmuvet")
    for run, name in zip(runs, suite_names(runs), strict=True):
        _add_suite(root, run, name)
    _add_totals(root, _TOTALS)
    indent(root)
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _add_totals(element: Element, totals: dict[str, str]) -> None:
    element.attrib |= {key: str(len(element.findall(f".//{tag}"))) for key, tag in totals.items()}


def _add_suite(root: Element, run: Run, name: str) -> None:
    source, found = machine.source(run.boot), warnings(run)
    suite = SubElement(root, "testsuite", name=f"{name} ({source})")
    properties = SubElement(suite, "properties")
    facts = {"source": source, "log": run.log} | wording.facts(run)
    if caveats := wording.caveats(run):
        facts["caveats"] = " ".join(caveats)
    facts["conclusion"] = answer(run, found)
    for label, value in facts.items():
        SubElement(properties, "property", name=label.lower(), value=printable(value))
    for case in cases(run, found):
        element = SubElement(suite, "testcase", classname=name, name=printable(case.name))
        if tag := _TAGS.get(case.outcome):
            kind = {"type": "xfail"} if case.outcome == CaseResult.EXPECTED_FAILURE else {}
            SubElement(element, tag, kind, message=printable(case.message))
        SubElement(element, "system-out").text = "\n".join(map(printable, (case.message, *case.notes)))
    _add_totals(suite, _TOTALS | {"skipped": "skipped"})
