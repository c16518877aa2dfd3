"""`pmuvet lab` on Debian's slurmctld and slurmd."""

import json
import os
import signal
import subprocess

import pytest
from command import COMMAND
from fleets import services, slurm_cluster
from fleets.slurm_cluster import slurm


@pytest.fixture(scope="module")
def cluster(emulator, tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    try:
        yield folder, slurm_cluster.start(folder)
    finally:
        services.stop(folder)


def write_lab(folder, partition, script, keys=""):
    """The script stands before the runner on each node."""
    (folder / "prefix").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "prefix").chmod(0o755)
    keys = f'slurm = "{partition}"\nprefix = "{folder}/prefix"\nonly = "wrap"\n{keys}'
    (folder / "lab.toml").write_text(f"[machines.node]\n{keys}")
    return folder / "lab.toml"


def await_empty_queue(env):
    services.until(lambda: not slurm(env, "squeue", "--noheader"), "the end of every job")


def test_each_node_runs_the_linux_runner(cluster, pmuvet, tmp_path):
    _, env = cluster
    result = pmuvet("lab", "--slurm=pair", "--only=exact-count", output=tmp_path, env=env)
    assert [(run["name"], run["runner"]) for run in result.runs] == [("n1", "linux"), ("n2", "linux")]
    # This machine may have a PMU or not. Either way the runner got the plan, and its log came back whole.
    for run in result.runs:
        assert run["run_id"] and b" end status=" in (tmp_path / run["name"] / "serial.log").read_bytes()
        assert run["complete"] or f"{run['name']}: " in result.words.partition("Needs attention")[2]
    await_empty_queue(env)


def test_a_node_that_dies_or_is_busy_or_drained_loses_no_other_result(cluster, pmuvet, tmp_path):
    folder, env = cluster
    script = (
        f'echo "$1" >>{tmp_path}/copies; [ $SLURMD_NODENAME != n2 ] || kill -9 $$; exec {folder}/simulated'
    )
    file = write_lab(tmp_path, "all", script, "wait = 10")
    job = slurm(env, "sbatch", "--parsable", "-wn3", "--exclusive", "-o/dev/null", "--wrap=sleep 600").strip()
    services.until(lambda: "RUNNING" in slurm(env, "squeue", "-ho%T", "-j", job), "the other job's start")
    slurm(env, "scontrol", "update", "NodeName=n4", "State=drain", "Reason=test")
    try:
        first = pmuvet("lab", file, output=tmp_path / "out", env=env)
    finally:
        slurm(env, "scancel", job)
        slurm(env, "scontrol", "update", "NodeName=n4", "State=resume")
    assert (first.status, [run["status"] for run in first.runs]) == (3, [0, 3, 3, 3, 0])
    attention = first.words.partition("Needs attention")[2]
    assert "node-n2: " in attention and "node-n3: the machine was busy" in attention
    assert "node-n4: slurm could not give the machine (Slurm gives the node n4 as drain" in attention
    assert "To run only the 3 machines with no result, add --resume." in first.words
    copies = (tmp_path / "copies").read_text().split()
    assert len(copies) == 3 and not any(map(os.path.exists, copies))
    await_empty_queue(env)


def test_an_interrupted_fleet_frees_its_nodes_and_resumes(cluster, pmuvet, tmp_path):
    folder, env = cluster
    hang = f"[ $SLURMD_NODENAME != n2 ] || ! mkdir {tmp_path}/once || exec sleep 600"
    file = write_lab(tmp_path, "pair", f"{hang}; exec {folder}/simulated")
    command = ["env", "--default-signal=INT", COMMAND, "lab", file, "--jobs=1", "-o", tmp_path / "out"]
    with subprocess.Popen(command, env=os.environ | env) as process:
        services.until((tmp_path / "once").exists, "the second node's start")
        process.send_signal(signal.SIGINT)
    done, cut = json.loads((tmp_path / "out/report.json").read_text())["runs"]
    assert (process.returncode, done["status"], cut["status"]) == (3, 0, 3)
    await_empty_queue(env)
    resumed = pmuvet("lab", file, "--resume", output=tmp_path / "out", env=env)
    assert (resumed.status, resumed.runs[0]["boot"]) == (0, done["boot"])


def test_an_unknown_partition_is_refused(cluster, pmuvet, tmp_path):
    result = pmuvet("lab", "--slurm=pear", output=tmp_path, env=cluster[1])
    assert result.status == 2 and "choose from: all, pair" in result.stderr
