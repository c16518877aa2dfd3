"""Debian's slurmctld and a slurmd for each of some nodes, all on this machine's loopback."""

import getpass
import os
import shlex
import socket
import subprocess

from fleets import services
from fleets.sticks import qemu_command, write_stick

NODES = ("n1", "n2", "n3", "n4", "n5")
_CONFIGURATION = """\
ClusterName=pmuvet
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/linear
SlurmdParameters=config_overrides
ReturnToService=2
{nodes}
PartitionName=all Nodes=ALL Default=YES
PartitionName=pair Nodes=n1,n2
"""


def slurm(env, *command):
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | env, timeout=120).stdout


def start(folder):
    """Gives the environment that reaches it."""
    port, *ports = services.free_ports(1 + len(NODES))
    host = socket.gethostname().partition(".")[0]
    nodes = "\n".join(
        f"NodeName={name} NodeHostname={host} NodeAddr=127.0.0.1 Port={own} CPUs=1"
        for name, own in zip(NODES, ports, strict=True)
    )
    text = _CONFIGURATION.format(host=host, port=port, user=getpass.getuser(), folder=folder, nodes=nodes)
    (folder / "slurm.conf").write_text(text)
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    _write_simulated(folder)
    env = {"SLURM_CONF": f"{folder}/slurm.conf"}
    files = [f"--{each}-file={folder}/munge.{each}" for each in ("key", "pid", "seed")]
    services.start(
        folder, "munge", ["/usr/sbin/munged", "-F", "--force", f"--socket={folder}/munge.socket", *files]
    )
    services.until((folder / "munge.socket").exists, "munge's start")
    services.start(folder, "slurmctld", ["/usr/sbin/slurmctld", "-D", "-c"], env)
    for name in NODES:
        services.start(folder, name, ["/usr/sbin/slurmd", "-D", "-N", name], env)
    services.until(
        lambda: slurm(env, "sinfo", "-hNp", "all", "-o%T").split() == ["idle"] * len(NODES),
        "the nodes' start",
    )
    keys = f'slurm = "all"\nprefix = "{folder}/simulated"\nonly = "exact-count"'
    (folder / "lab.toml").write_text(f"[machines.node]\n{keys}\n")
    return env


def _write_simulated(folder):
    """This machine may have no PMU. As a lab file's `prefix`, the script runs a simulated one instead."""
    write_stick(folder)
    (folder / "simulated").write_text(f"#!/bin/sh\nexec {shlex.join(qemu_command(folder, 'skylake'))}\n")
    (folder / "simulated").chmod(0o755)
