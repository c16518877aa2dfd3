"""`metrics --cpu`."""

import json
import random
import re

import pytest
from metrics.tables import CYCLES, FLOPS, FP, LIKWID, TOP_DOWN, by_name, classes, perf_json

from pmuvet.metrics import local_tables
from pmuvet.processors.catalogue import find_processor


@pytest.fixture
def on_paper(pmuvet, tmp_path):
    def run(cpu, text, *options, encoding="utf-8", name="table.json"):
        (tmp_path / name).write_text(text, encoding=encoding)
        table = f"--metric-table={tmp_path / name}"
        return pmuvet("metrics", f"--cpu={cpu}", table, *options, output=tmp_path / "out")

    return run


def test_a_misencoded_event_makes_a_sound_formula_wrong(on_paper):
    table = perf_json({"GFLOPs": f"({FLOPS}) / 1e9 / duration_time"})
    result = on_paper("skylakex", table)
    metric = by_name(result)["GFLOPs"]
    assert (result.status, metric["class"], metric["fault"]) == (1, "wrong", "encoding")
    out = {each["kernel"]: each["value"] / each["right"] for each in metric["out"]}
    assert (out["fp-256-double"], out["fp-256-single"]) == pytest.approx((3, 0), rel=1e-4)
    assert "fp-128-double" not in metric["kernels"] and result.run["source"] == "paper"
    sound = on_paper("icelakex", table)
    assert (sound.status, classes(sound)) == (0, {"GFLOPs": "right"})


def test_each_metric_gets_its_class_and_a_bad_one_stops_no_other(on_paper, pmuvet, tmp_path):
    formulas = {
        "IPC": "1 / CPI",
        "CPI": f"{CYCLES} / instructions",
        "IpLoad": "instructions / MEM_INST_RETIRED.ALL_STORES",
        "mine": "BR_INST_RETIRED.NEAR_CALL / instructions",
        "uops": "UOPS_ISSUED.ANY",
        "memory": "UNC_M_CAS_COUNT.RD + power@energy\\-pkg@",
        "optional": "NO_SUCH.EVENT if has_event(NO_SUCH.EVENT) else instructions",
        "halved": f"UOPS_ISSUED.ANY / ({CYCLES} / 2 if #SMT_on else {CYCLES})",
        "unknown": "NO_SUCH.EVENT",
        "literal": "#nothing",
        "hen": "egg + 1",
        "egg": "2 * hen",
        "<b>broken": "1 +",
        "needy": "IPC * unknown",
    }
    result = on_paper("skylake", perf_json(formulas), encoding="utf-16")
    kinds = {
        "right": {"IPC", "CPI"},
        "wrong": {"IpLoad", "halved"},
        "consistent": {"mine", "optional"},
        "unchecked": {"uops", "memory"},
    }
    assert classes(result) == {
        name: next((kind for kind, names in kinds.items() if name in names), "unusable") for name in formulas
    }
    metrics = by_name(result)
    assert "hen -> egg -> hen" in metrics["hen"]["evidence"] and "NO_SUCH" in metrics["needy"]["evidence"]
    assert "cases of its `if` disagree" in metrics["halved"]["evidence"]
    page = (result.folder / "report.html").read_text()
    assert "<b>broken" not in page and "IpLoad is wrong" in page and "instructions / loads" in page
    again = pmuvet("report", result.folder / "serial.log", output=tmp_path / "again")
    assert again.run["metrics"] == result.run["metrics"]


def test_a_chosen_metric_may_need_others(on_paper):
    table = perf_json({"IPC": "1 / CPI", "CPI": "cycles / instructions", "bad": "("})
    assert classes(on_paper("zen4", table, "--metrics=ip*")) == {"IPC": "right"}


@pytest.mark.parametrize(("factor", "right"), [("", "consistent"), ("2 * ", "wrong")])
def test_the_first_level_must_share_out_all_the_slots(on_paper, factor, right):
    table = perf_json(TOP_DOWN | {"tma_retiring": factor + TOP_DOWN["tma_retiring"]})
    assert set(classes(on_paper("sapphirerapids", table)).values()) == {right}


def test_intels_format(on_paper):
    def row(name, formula, *events, unit=""):
        aliases = [{"Name": event, "Alias": alias} for alias, event in zip("abc", events, strict=False)]
        constants = [{"Name": "HYPERTHREADING_ON", "Alias": "smt"}]
        return {
            "MetricName": name,
            "Formula": formula,
            "Events": aliases,
            "Constants": constants,
            "UnitOfMeasure": unit,
        }

    rows = [
        row("Info_Core_CORE_CLKS", "a if smt else b", "CPU_CLK_UNHALTED.DISTRIBUTED", CYCLES),
        row("Info_Core_CoreIPC", "a / b", "INST_RETIRED.ANY", CYCLES),
        row(
            "loads_per_instr",
            "100 * a / b",
            "MEM_INST_RETIRED.ALL_LOADS:USER",
            "INST_RETIRED.ANY",
            unit="percent",
        ),
        row("Info_Inst_Mix_IpArith_AVX128", "a / b", "INST_RETIRED.ANY", f"{FP}.SCALAR:u0x0c"),
    ]
    result = on_paper("icelake", json.dumps({"Header": {"Version": "9.9"}, "Metrics": rows}))
    assert list(classes(result).values()) == ["right", "wrong", "right", "right"]
    assert result.run["metrics"][0]["table"] == "table.json 9.9"


def test_perfs_list_brings_its_own_encodings(on_paper):
    metric = {"MetricName": "GFLOPs", "MetricExpr": f"({FLOPS}) / 1e9 / duration_time"}
    mended = {
        "EventName": f"{FP}.8_FLOPS".lower(),
        "Unit": "cpu",
        "Encoding": "cpu/event=0xc7,period=9,umask=0x60/",
    }
    assert classes(on_paper("skylakex", json.dumps([mended, metric, metric]))) == {"GFLOPs": "right"}


def test_a_group_that_cannot_be_scheduled_is_told(on_paper):
    events = [f"UOPS_DISPATCHED_PORT.PORT_{n}" for n in range(8)]
    table = perf_json({"fits": " + ".join(events), "too_many": " + ".join([*events, "UOPS_ISSUED.ANY"])})
    told = {
        name: "do not fit" in each["evidence"] for name, each in by_name(on_paper("skylake", table)).items()
    }
    assert told == {"fits": False, "too_many": True}


@pytest.mark.parametrize(("counter", "right"), [("PMC0", "right"), ("PMC5", "unusable")])
def test_likwids_counters_must_take_their_events(on_paper, counter, right):
    events = f"FIXC0 INSTR_RETIRED_ANY\r\n{counter} MEM_INST_RETIRED_ALL_LOADS"
    group = f"SHORT Mine\r\n\r\nEVENTSET\r\n{events}\r\n\r\nMETRICS\r\nIpLoad FIXC0/{counter}\r\n"
    assert classes(on_paper("skylake", group, name="MINE.txt")) == {"MINE/IpLoad": right}


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("[{", [], "not JSON"),
        ("[]", [], "it has no metric"),
        ('{"Metrics": [3]}', [], "must be a list of objects"),
        (perf_json({"a": "1"}), ["--metrics=b"], "no metric matches 'b'"),
        (perf_json({"a": "1"}), ["--smt=off"], "needs a target"),
    ],
)
def test_bad_input_is_refused(on_paper, text, options, words):
    result = on_paper("skylake", text, *options)
    assert result.status == 2 and words in result.stderr


def test_with_no_table_it_says_how_to_get_one(pmuvet, tmp_path):
    result = pmuvet("metrics", "--cpu=prescott", output=tmp_path)
    assert result.status == 2 and "--metric-table" in result.stderr


def test_likwids_flops_on_zen_2_do_not_tell_the_precisions_apart(pmuvet, tmp_path):
    result = pmuvet("metrics", "--cpu=zen2", f"--metric-table={LIKWID}/zen2", output=tmp_path)
    metrics = by_name(result)
    assert metrics["BRANCH/Branch rate"]["class"] == "right"
    assert all(name.endswith("single") for name in metrics["FLOPS_DP/DP [MFLOP/s]"]["kernels"])


def changed(formula, chance):
    """One number is greater, one sign is another, or one event is."""
    signs = {"+": "-", "-": "+", "*": "/", "/": "*"}
    places = re.finditer(
        r"(?<![\w.=\\])\d+(?![\w.])|(?<= )[-+*/](?= )|(?<![\w#@.])[A-Z]\w+\.\w+(?![\w:\\@])", formula
    )
    place = chance.choice(
        [each for each in places if not formula[: each.start()].endswith(("< ", "> "))] or [None]
    )
    if not place:
        return f"2 * ({formula})"
    other = "MACHINE_CLEARS.COUNT" if "." in place[0] else signs.get(place[0]) or str(int(place[0]) + 1)
    return formula[: place.start()] + other + formula[place.end() :]


@pytest.mark.parametrize("cpu", ["skylake", "sapphirerapids"])
def test_a_drawn_change_to_any_of_perfs_formulas_with_a_known_answer_is_caught(on_paper, cpu):
    installed = local_tables.installed_tables([find_processor(cpu)])[0].metrics
    # No kernel has complex arithmetic, so a change to that term alone would pass.
    complex_term = " + FP_ARITH_INST_RETIRED2.COMPLEX_SCALAR_HALF"
    formulas = {each.name: each.formula.replace(complex_term, "") for each in installed}
    right = [name for name, kind in classes(on_paper(cpu, perf_json(formulas))).items() if kind == "right"]
    assert len(right) >= 25
    chance = random.Random(1)
    changes = {f"change{n}/{name}": changed(formulas[name], chance) for name in right for n in range(3)}
    result = on_paper(cpu, perf_json(formulas | changes), "--metrics=change*")
    assert {name: changes[name] for name, kind in classes(result).items() if kind != "wrong"} == {}
