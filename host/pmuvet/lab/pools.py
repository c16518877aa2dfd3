"""Turns a set of labgrid's places or of Slurm's nodes into one machine for each."""

import re
from dataclasses import replace

from pmuvet.lab.engine import EngineFailed
from pmuvet.lab.lease import ENGINES
from pmuvet.lab.machine_command import Machine
from pmuvet.log.model import Problem


def machines_of(pool: Machine, stem: str = "") -> list[Machine]:
    """Their names begin with `stem`. An engine that does not answer gives one machine, which says so."""
    if not (lease := pool.lease):
        return [pool]
    try:
        members = ENGINES[lease.engine].members(lease)
    except EngineFailed as error:
        return [
            replace(pool, obstacle=Problem(None, f"{lease.engine} did not list its machines", str(error)))
        ]
    return [
        replace(pool, name=stem + re.sub(r"[^A-Za-z0-9_-]", "_", each), lease=lease._replace(member=each))
        for each in members
    ]
