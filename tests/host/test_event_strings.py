"""What perf's strings mean in an experiment."""

import pytest

from pmuvet.base.errors import UsageError
from pmuvet.plan.checks import load_check
from pmuvet.plan.fitting import fit_check
from pmuvet.plan.target_warnings import vet_target
from pmuvet.processors.catalogue import load_processors


@pytest.fixture
def check(tmp_path):
    def load(text):
        (tmp_path / "mine.toml").write_text(f'kernels = "loop"\n{text}')
        return load_check(tmp_path / "mine.toml")

    return load


def groups(check):
    fits = fit_check(check, load_processors())
    return {
        cpu: [each.fields | each.notes for _, each in fit.groups] for cpu, fit in fits.items() if fit.groups
    }


@pytest.mark.parametrize(
    ("cpu", "text", "wanted"),
    [
        ("skylake", 'events = "instructions/period=1000/"', [{"measure": "sample", "period": "1000"}]),
        ("icelake", 'events = "instructions:ppp"\nperiods = 500', [{"measure": "pebs", "counter": "f0"}]),
        (
            "skylake",
            'events = "instructions/period=9/"\nmeasure = "overflow"\nperiods = 5',
            [{"period": "9"}],
        ),
        (
            "skylake",
            'events = "instructions/period=9/p"\nmeasure = "count"',
            [{"measure": "count", "period": ""}],
        ),
        (
            "broadwell",
            'events = "cycles/period=2048/ppp"\nexpect = "instructions"',
            [{"measure": "pebs", "event": "0x108201c0", "counter": "1"}],
        ),
        ("skylake", 'events = "{instructions,branches}:u"', [{"event": "0x100c0", "also": "self:1:0x100c4"}]),
        ("skylake", 'events = "instructions,cpu/event=0xc4,period=7/"', [{"period": ""}, {"period": "7"}]),
        ("skylake", 'events = "cycles/period=2048/ppp"', [{"needs": "pebs,stick"}]),
        ("skylake", 'events = "prec-dist/period=2048/ppp"', [{"needs": "pebs"}]),
        ("haswell", 'events = "loads:k"', [{"needs": "no-smt", "counts": "loads"}]),
        ("haswell", 'events = "r81d0"', [{"needs": "", "counts": "loads"}]),
        ("haswell", 'events = "C0.00"', [{"gate": "local"}]),
        (
            "haswell",
            'events = "inst_retired.any"',
            [{"gate": "local", "counter": "f0", "counts": "instructions"}],
        ),
        ("lunarlake", 'events = "r100000000c4"', [{"needs": "umask2", "counts": "unknown"}]),
        (
            "skylake",
            'events = "cpu/event=0xb7,umask=0x1,offcore_rsp=0x3f803c0001/"',
            [
                {
                    "event": "0x201b7",
                    "steps": "write:0x1a6:0x3f803c0001",
                    "decoded": "r01b7:config1=0x3f803c0001:k=1",
                }
            ],
        ),
        ("sierraforest", 'events = "mem_load_uops_retired.l2_miss"', [{"event": "0x280d1"}]),
    ],
)
def test_a_string_shapes_its_group(check, cpu, text, wanted):
    found = groups(check(f'cpus = "{cpu}"\n{text}'))[cpu]
    assert [{key: group[key] for key in keys} for group, keys in zip(found, wanted, strict=True)] == wanted


def test_a_kind_of_core_means_that_kind_alone(check):
    big, small = (groups(check(f'events = "cpu_{kind}/branches/"')) for kind in ("core", "atom"))
    assert {"alderlake", "arrowlake", "skylake"} <= big.keys() and {"e-core", "sierraforest"} <= small.keys()
    assert not big.keys() & small.keys() and "zen5" not in big | small


def test_a_string_may_name_another_core_of_the_chosen_chip(check):
    small = check('cpus = "arrowlake"\nevents = "cpu_atom/branches/"')
    assert list(groups(small)) == ["arrowlake-skymont"]
    assert vet_target(small, load_processors(), "arrowlake", smt=False) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('events = "cycles/freq=1000/"', "give period=N"),
        ('events = "branches:p"\nmeasure = "sample"\nperiods = 100', "asks for PEBS"),
        ('events = "{cycles"', "not a group"),
        ('events = "cycles"\nalso = "cycles:pppp"', "also: .* too much precision"),
        ('cpus = "zen4"\nevents = "instructions/period=100/p"', "no PEBS on AMD"),
    ],
)
def test_mistakes(check, text, cause):
    with pytest.raises(UsageError, match=rf"mine\.toml:\d.*{cause}"):
        groups(check(text))
