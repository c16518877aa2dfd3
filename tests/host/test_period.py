import json

import pytest


@pytest.mark.parametrize(
    ("cpu", "event", "period", "limit", "first"),
    [
        ("nehalem", "instructions", 32, "nhm", 32),
        ("westmere", "instructions", 2, "none", 2),
        ("haswell", "branches", 33, "hsw", 33),
        ("broadwell", "INST_RETIRED:ALL", 1000, "bdw", 960),
        ("broadwell", "0x1c0", 2000003, "bdw", 2000000),
        ("broadwell", "cycles:ppp", 1000, "bdw", 960),
        ("broadwell", "instructions", 100, "none", 100),
        ("alderlake", "instructions:pp", 100, "none", 100),
        ("sapphirerapids", "instructions:uppp", 129, "glc", 129),
        ("core2", "instructions", 2**32, "none", 2**31 - 1),
    ],
)
def test_limits(pmuvet, cpu, event, period, limit, first):
    result = json.loads(pmuvet("period", "--cpu", cpu, event, str(period), "--json").stdout)
    assert (result["limit"], result["programmed"][0]) == (limit, first)


@pytest.mark.parametrize(
    ("cpu", "event", "period"),
    [
        ("broadwell", "r01c0", 127),
        ("haswell", "r01c0", 127),
        ("haswell", "r00c0", 31),
        ("alderlake", "r00c4:ppp", 127),
    ],
)
def test_what_linux_refuses_is_refused(pmuvet, cpu, event, period):
    result = pmuvet("period", "--cpu", cpu, event, str(period))
    assert (result.status, "Linux refuses" in result.stderr) == (2, True)
    assert pmuvet("period", "--cpu", cpu, event, str(period + 1)).status == 0


def test_a_forced_period_drifts_and_branch_sampling_does_not(pmuvet):
    forced = pmuvet("period", "--cpu", "broadwell", "r01c0", "100", "--force", "--samples", "3", "--json")
    assert json.loads(forced.stdout)["errors"] == [28, 56, 84]
    held = json.loads(pmuvet("period", "--cpu", "zen4", "r00c4", "100", "--brs", "--json").stdout)
    assert (held["programmed"][0], set(held["errors"])) == (84, {0})


@pytest.mark.parametrize("time", ["soon", "0", "-5s", "1e99h"])
def test_a_bad_soak_time_is_refused(pmuvet, tmp_path, time):
    result = pmuvet("image", f"--soak={time}", output=tmp_path / "stick.img")
    assert (result.status, "bad time" in result.stderr) == (2, True)
