"""libpfm4 stays behind its package, and its names get the same hints as the makers'."""

import re
from pathlib import Path

import pytest

import pmuvet
from pmuvet.events import encode
from pmuvet.events.model import UnknownEvent


def test_nothing_else_imports_the_packages_modules():
    inside = re.compile(r"libpfm(\.| import )_")
    users = {
        path.parent.name
        for path in Path(pmuvet.__file__).parent.rglob("*.py")
        if inside.search(path.read_text())
    }
    assert users == {"libpfm"}


@pytest.mark.parametrize("cpu", ["core2", "skylake", "arrowlake"])
def test_a_table_that_comes_nearer_has_the_greater_likeness(cpu):
    def error(text):
        with pytest.raises(UnknownEvent) as caught:
            encode(cpu, text)
        return caught.value

    errors = [error(text) for text in ("zzz", "inst_retird", "inst_retired:zzz", "inst_retired:anyp")]
    assert errors[0].likeness < errors[1].likeness < errors[2].likeness < errors[3].likeness
    hints = ["pmuvet list events", "did you mean 'INST_RETIRED'", "choose from: ", "did you mean 'ANY_P'"]
    assert all(hint in str(each) for hint, each in zip(hints, errors, strict=True))


def test_eq_works_on_a_name_that_libpfm4_has():
    assert encode("architectural", "unhalted_core_cycles:c=2:eq").fields["eq"] == 1
