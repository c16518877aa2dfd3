"""`pmuvet encode` and `pmuvet decode`, run as a user would."""

import json

import pytest


def test_an_alias_resolves_to_its_event(pmuvet):
    result = pmuvet("encode", "--cpu", "core2", "rs_uops_dispatched_none")
    assert result.status == 0
    assert "typed rs_uops_dispatched_none" in result.words
    assert "qualified RS_UOPS_DISPATCHED:k=0:u=1:e=0:i=1:c=1 value 0x1d100a0" in result.words
    assert "event_sel=0xa0 umask=0x0 usr=1 os=0 edge=0 int=1 en=1 inv=1 cnt_mask=1" in result.words


@pytest.mark.parametrize(
    ("arguments", "value"),
    [
        ("core2 rs_uops_dispatched_none:c=1", "0x1d100a0"),
        ("core2 Inst_Retired.Any_P --plm uk", "0x5300c0"),
        ("core2 inst_retired:k --plm u", "0x5200c0"),
        ("core2 r01c0 --plm k", "0x5201c0"),
        ("skx cpu/event=0xc0,umask=0x01/k", "0x5201c0"),
        ("zen4 cpu/event=0x1c0,cmask=2/uk", "0x1025300c0"),
        ("prescott instr_retired:nbogusntag:nbogustag", "0x400060500039000"),
    ],
)
def test_encode(pmuvet, arguments, value):
    assert json.loads(pmuvet("encode", "--json", "--cpu", *arguments.split()).stdout)["value"] == value


@pytest.mark.parametrize(
    ("arguments", "shortest", "unnamed"),
    [
        ("core2 0x513fa1", "RS_UOPS_DISPATCHED_CYCLES:ANY", "0x0"),
        ("core2 0x5205a1", "RS_UOPS_DISPATCHED_CYCLES:PORT_0:PORT_2:k=1", "0x0"),
        ("core2 0x5941a1", "RS_UOPS_DISPATCHED_CYCLES:PORT_0", "0x84000"),
        ("prescott 0x4000205 0x39000", "instr_retired:NBOGUSNTAG", "0x0"),
        ("prescott 4000205:29000", "instr_retired:NBOGUSNTAG", "0x20000"),
        ("prescott 0x400020800008000", "instr_retired:NBOGUSNTAG:k=1", "0x0"),
    ],
)
def test_decode(pmuvet, arguments, shortest, unnamed):
    found = json.loads(pmuvet("decode", "--json", "--cpu", *arguments.split()).stdout)
    assert (found["shortest"], found["unnamed"]) == (shortest, unnamed)


def test_decode_gives_the_makers_names_too(pmuvet):
    assert (
        "event RETIRED_INSTRUCTIONS listed as ex_ret_instr"
        in pmuvet("decode", "--cpu", "zen2", "0x5100c0").words
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("encode core2 rs_uops_dispatched_none:c=2", "c=1 is hard-wired"),
        ("encode core2 rs_uops_dispatched_none:i=0", "i=1 is hard-wired"),
        ("encode core2 rs_uops_dispatched_none:c=1 --strict", "--strict refuses"),
        ("encode core2 inst_retried", "did you mean 'INST_RETIRED'"),
        ("encode skylake inst_retired:prec_dst", "did you mean 'PREC_DIST'"),
        ("encode core2 inst_retired:c=256", "0..255"),
        ("encode core2 inst_retired:t", "no modifier 't'"),
        ("encode core2 [red]é", "no event '[red]é'"),
        ("encode core2 cpu/event=0x100/", "0..255"),
        ("encode core2 r01c0 --plm x", "u, k, uk"),
        ("encode prescott instr_retired", "needs a unit mask"),
        ("encode pentium r00c0", "unknown CPU"),
        ("decode core2 xyz", "not a hexadecimal"),
        ("decode core2 0x10000000000000000", "64 bits"),
        ("decode prescott 0x4000205", "ESCR and a CCCR"),
    ],
)
def test_a_mistake_gets_one_line(pmuvet, arguments, cause):
    command, *rest = arguments.split()
    result = pmuvet(command, "--cpu", *rest)
    assert (result.status, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert cause in line
