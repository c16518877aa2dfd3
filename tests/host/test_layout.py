"""Imports run one way."""

import ast
from pathlib import Path

import pmuvet
from pmuvet.judge.methods import METHODS
from pmuvet.plan import checks

PACKAGE = Path(pmuvet.__file__).parent
LAYERS = [
    *("errors", "fields", "limits", "tools", "inputs", "kernels", "instructions", "processors"),
    *("period", "events", "log", "measures", "hypervisors", "plan", "image", "targets", "judge", "session"),
    *(
        "proof",
        "probe",
        "findings",
        "narrowing_run",
        "report",
        "diff",
        "lab",
        "testing",
        "checks",
        "exits",
        "cli",
        "__main__",
        "__init__",
    ),
]
"""A part imports only those before it."""


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "pmuvet":
            yield from node.module.split(".")[1:2] or [alias.name for alias in node.names]


def test_no_import_runs_backwards():
    backwards = {
        (part, imported)
        for path in PACKAGE.rglob("*.py")
        for part in [path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
        for imported in imported_parts(path)
        if LAYERS.index(imported) > LAYERS.index(part)
    }
    # A measure interprets the log's outcomes, and the reader asks it to.
    assert backwards == {("log", "measures")}


def test_the_judge_has_every_method_that_a_file_may_name():
    assert set(checks.METHODS) == set(METHODS)
