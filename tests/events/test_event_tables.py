"""`pmuvet list events`, and a user's own file of events."""

import json

import pytest

from pmuvet.base.errors import UsageError
from pmuvet.events import encode
from pmuvet.processors.catalogue import load_processors
from pmuvet.processors.event_files import with_event_files

NEW = {
    "EventName": "NEW.THING",
    "EventCode": "0xc4",
    "UMask": "0x10",
    "Counter": "1,2",
    "BriefDescription": "[b]A\x1b",
}


def saved(folder, events, name="events.json", encoding="utf-8"):
    (folder / name).write_text(json.dumps(events), encoding)
    return folder / name


def listed(pmuvet, *arguments):
    return {
        row["name"]: row for row in json.loads(pmuvet("list", "events", "--json", "--cpu", *arguments).stdout)
    }


def test_a_pattern_picks_events(pmuvet):
    rows = listed(pmuvet, "graniterapids", "uops_retired:m")
    assert (rows["UOPS_RETIRED.MS"]["code"], rows["UOPS_RETIRED.MS"]["extra"]) == ("0x4c2", {"0x3f7": "0x8"})
    assert list(listed(pmuvet, "zen5", "ex_ret_i?s*")) == ["ex_ret_instr"]
    assert listed(pmuvet, "zen5", "branches")["branches"]["same_as"] == "ex_ret_brn"
    assert listed(pmuvet, "prescott", "instr_retired")["instr_retired:NBOGUSNTAG"]["source"] == "libpfm4"
    nothing = pmuvet("list", "events", "--cpu", "zen5", "nothing")
    assert (nothing.status, nothing.stdout, "no event that matches" in nothing.stderr) == (0, "", True)


@pytest.mark.parametrize("arguments", ["events", "kernels --cpu zen5", "events --cpu z80"])
def test_a_wrong_listing_is_refused(pmuvet, arguments):
    assert pmuvet("list", *arguments.split()).status == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("document", [[NEW], {"Header": {}, "Events": [NEW]}])
def test_a_file_adds_events(tmp_path, document, encoding):
    found = encode("architectural", "new.thing:k", tables=[saved(tmp_path, document, encoding=encoding)])
    assert (found.plan_value, found.general, found.notes) == (0x210C4, (1, 2), ())


@pytest.mark.parametrize(("text", "shown"), [(None, ""), ("two\n  lines", "two lines")])
def test_a_description_is_one_line(tmp_path, text, shown):
    tables = [saved(tmp_path, [NEW | {"BriefDescription": text}])]
    assert encode("zen6", "new.thing", tables=tables).description == shown


def test_each_command_takes_a_file_and_shows_its_text_as_text(pmuvet, tmp_path):
    table = ("--cpu", "zen6", "--event-table", saved(tmp_path, [NEW]))
    assert "about [b]A?" in pmuvet("encode", *table, "new.thing").words
    assert "event NEW:THING" in pmuvet("decode", *table, "0x110c4").words
    assert "NEW.THING 0x10c4 general 1, 2 [b]A?" in pmuvet("list", "events", *table, "new").words
    assert pmuvet("period", *table, "new.thing/period=100/").status == 0


def test_a_file_corrects_a_listed_name_but_no_generic_one(tmp_path):
    tables = [saved(tmp_path, [NEW | {"EventName": "MEM_INST_RETIRED.ALL_LOADS"}])]
    assert encode("skylake", "mem_inst_retired.all_loads", tables=tables).plan_value == 0x110C4
    assert encode("skylake", "loads", tables=tables).plan_value == 0x181D0


@pytest.mark.parametrize(
    ("name", "event", "wanted", "unwanted"),
    [
        ("events.json", NEW, {"skylake", "arrowlake", "sierraforest", "zen5"}, {"e-core", "prescott"}),
        ("cache.json", NEW | {"Unit": "cpu_atom"}, {"e-core", "sierraforest"}, {"alderlake", "skylake"}),
        ("events.json", NEW | {"EventCode": "0x1c4"}, {"zen5"}, {"skylake"}),
        ("lunarlake_skymont_core.json", NEW, {"skymont", "architectural"}, {"lunarlake", "skylake", "zen5"}),
    ],
)
def test_a_plan_gives_a_file_to_the_cores_that_it_can_be_for(tmp_path, name, event, wanted, unwanted):
    processors = with_event_files(load_processors(), [saved(tmp_path, [event], name)])
    takers = {each.name for each in processors if "NEW.THING" in each.events_table}
    assert wanted <= takers and not unwanted & takers


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not JSON"),
        ('{"Events": 3}', "not a list of events"),
        ('[{"MetricName": "ipc"}]', "no event of a core's PMU"),
        ('[{"EventName": "A"}]', "event A: it has no EventCode"),
        ('[{"EventName": "A", "EventCode": "c4h"}]', "not a number"),
        ('[{"EventName": "A", "EventCode": "1", "CounterMask": "256"}]', "does not fit in 8 bits"),
        ('[{"EventName": "A B", "EventCode": "1"}]', "a name has only"),
        ('[{"EventName": "A", "EventCode": "0x1c4"}]', "none of its events is for skylake"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, cause):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(UsageError, match=rf"bad\.json: .*{cause}"):
        encode("skylake", "cycles", tables=[tmp_path / "bad.json"])


def test_a_makers_file_under_any_name_is_kept_from_processors_with_other_codes(tmp_path):
    skylake = next(each for each in load_processors() if each.name == "skylake").events_table
    own = [
        {"EventName": each.name, "EventCode": hex(each.codes[0]), "UMask": hex(each.umasks[0])}
        for name, each in skylake.items()
        if name.startswith(("L2_RQSTS", "MEM_INST_RETIRED"))
    ]
    processors = with_event_files(load_processors(), [saved(tmp_path, [*own, NEW], "cache.json")])
    takers = {each.name for each in processors if "NEW.THING" in each.events_table}
    assert "skylake" in takers and not {"haswell", "icelake", "zen4"} & takers
