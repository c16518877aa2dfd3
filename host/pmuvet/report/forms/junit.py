"""junit.xml, as junit-10.xsd has it: a suite for each run, and a case for each check."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from pmuvet.base.errors import printable
from pmuvet.report.forms.cases import CaseResult, Suite, named_apart

_TAGS = {
    CaseResult.FAILURE: "failure",
    CaseResult.ERROR: "error",
    CaseResult.SKIP: "skipped",
    CaseResult.EXPECTED_FAILURE: "skipped",
}
_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error"}


def write_junit(suites: Sequence[Suite], path: Path) -> None:
    root = Element("testsuites", name="pmuvet")
    for suite in named_apart(suites):
        _add_suite(root, suite)
    _add_totals(root, _TOTALS)
    indent(root)
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _add_totals(element: Element, totals: dict[str, str]) -> None:
    element.attrib |= {key: str(len(element.findall(f".//{tag}"))) for key, tag in totals.items()}


def _add_suite(root: Element, run: Suite) -> None:
    suite = SubElement(root, "testsuite", name=f"{run.name} ({run.source})")
    properties = SubElement(suite, "properties")
    facts = {"source": run.source, "log": run.log} | run.facts
    if run.caveats:
        facts["caveats"] = " ".join(run.caveats)
    facts["conclusion"] = run.answer
    for label, value in facts.items():
        SubElement(properties, "property", name=label.lower(), value=printable(value))
    for case in run.cases:
        element = SubElement(suite, "testcase", classname=run.name, name=printable(case.name))
        if tag := _TAGS.get(case.outcome):
            kind = {"type": "xfail"} if case.outcome == CaseResult.EXPECTED_FAILURE else {}
            SubElement(element, tag, kind, message=printable(case.message))
        SubElement(element, "system-out").text = "\n".join(map(printable, (case.message, *case.notes)))
    _add_totals(suite, _TOTALS | {"skipped": "skipped"})
