"""`pmuvet lab` on a real coordinator and exporter."""

import signal
import subprocess

import pytest
from command import COMMAND
from fleets import labgrid_lab, services
from fleets.labgrid_lab import client


@pytest.fixture(scope="module")
def lab(emulator, tmp_path_factory):
    folder = tmp_path_factory.mktemp("labgrid")
    try:
        yield folder, labgrid_lab.start(folder)
    finally:
        services.stop(folder)


def write_lab(folder, tags, keys=""):
    (folder / "lab.toml").write_text(f'[machines.rack]\nlabgrid = "{tags}"\nonly = "wrap"\n{keys}')
    return folder / "lab.toml"


def assert_all_is_given_back(folder, env):
    assert (client(env, "places", "--acquired"), client(env, "reservations")) == ("", "")
    assert {each.read_text() for each in folder.glob("outlet-*")} == {"off"}


def test_a_busy_place_is_named_and_left_alone_and_resumed(lab, pmuvet, tmp_path):
    folder, env = lab
    file = write_lab(tmp_path, "rack=one state=good", "wait = 2")
    client(env, "-p", "right", "acquire")
    first = pmuvet("lab", file, output=tmp_path / "out", env=env)
    assert client(env, "places", "--acquired").split() == ["right"]
    client(env, "-p", "right", "release")
    left, right = first.runs
    assert (first.status, left["name"], left["status"], left["cpu"]["name"]) == (3, "rack-left", 0, "skylake")
    assert [each["text"] for each in right["problems"]] == ["the machine was busy"]
    assert "rack-right: the machine was busy (the place right is held by" in first.words

    second = pmuvet("lab", file, "--resume", output=tmp_path / "out", env=env)
    assert (second.status, [run["cpu"]["name"] for run in second.runs]) == (0, ["skylake", "zen4"])
    assert second.runs[0]["boot"] == left["boot"]
    assert_all_is_given_back(folder, env)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda each: each.name)
def test_an_interrupted_run_powers_its_place_off_and_releases_it(lab, tmp_path, ending):
    folder, env = lab
    file = write_lab(tmp_path, "state=broken", f'coordinator = "{env["LG_COORDINATOR"]}"')
    command = ["env", "--default-signal=INT,HUP", COMMAND, "lab", file, "-o", tmp_path / "out"]
    with subprocess.Popen(command) as process:
        outlet = folder / "outlet-2"
        services.until(lambda: outlet.exists() and outlet.read_text() == "on", "the power-on")
        assert client(env, "places", "--acquired").split() == ["unplugged"]
        process.send_signal(ending)
    assert process.returncode == 3
    assert_all_is_given_back(folder, env)


@pytest.mark.parametrize(
    ("tags", "cause"), [("rack=two", "none of the coordinator's 3 places"), ("skylake", "write KEY=VALUE")]
)
def test_tags_that_name_nothing_are_refused(lab, pmuvet, tmp_path, tags, cause):
    result = pmuvet("lab", write_lab(tmp_path, tags), output=tmp_path / "out", env=lab[1])
    assert result.status == 2 and "lab.toml:2" in result.stderr and cause in result.stderr
