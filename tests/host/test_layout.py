"""Imports run one way, and a name means one thing."""

import ast
import re
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pmuvet
from pmuvet.cli import _COMMANDS
from pmuvet.judge.methods import METHODS
from pmuvet.log.outcomes import SHAPES
from pmuvet.measures import MEASURES
from pmuvet.plan import checks

PACKAGE = Path(pmuvet.__file__).parent
MODULES = {path: ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}
ORDER = re.findall(r"(?m)^\| `pmuvet\.(\w+)` \|", (PACKAGE.parents[1] / "docs/architecture.md").read_text())


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


def imports():
    known, found = set(map(module_name, MODULES)), defaultdict(set)
    for path, tree in MODULES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "pmuvet":
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                found[module_name(path)] |= {name if name in known else node.module for name in names}
    return found


def test_the_manual_lists_every_package():
    assert sorted(ORDER) == sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))
    assert sorted(path.stem for path in PACKAGE.glob("*.py")) == ["__init__", "__main__"]


def test_a_package_imports_only_those_before_it():
    def rank(module):
        return [*ORDER, "__main__"].index(module.split(".")[1])

    assert [(a, b) for a, used in imports().items() for b in used if rank(b) > rank(a)] == []


def test_no_modules_import_each_other():
    TopologicalSorter(imports()).prepare()  # It raises CycleError.


def test_no_command_imports_another():
    commands = {f"pmuvet.cli.{module}" for module, _ in _COMMANDS.values()}
    assert [(a, b) for a, used in imports().items() for b in used & commands] == []


def test_no_two_classes_or_modules_share_a_name():
    """A command's module has the command's name, and a package's `model` has its data."""
    classes = (node.name for tree in MODULES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    modules = (path.stem for path in MODULES if path.parent.name != "cli")
    names = Counter([*classes, *modules])
    assert {name for name, times in names.items() if times > 1 and name[0] != "_"} == {"model"}


def test_each_method_and_measure_that_a_file_may_name_can_be_judged():
    assert (set(checks.METHODS), set(SHAPES)) == (set(METHODS), set(MEASURES))
