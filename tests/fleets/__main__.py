"""`make labgrid-up` and its kin. Arguments: `labgrid` or `slurm`, `up` or `down`, and the folder."""

import shutil
import sys
from pathlib import Path

from fleets import labgrid_lab, services, slurm_cluster

engine, action, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3]).absolute()
if folder.exists():
    services.stop(folder)
    shutil.rmtree(folder)
if action == "up":
    folder.mkdir(parents=True)
    try:
        env = {"labgrid": labgrid_lab, "slurm": slurm_cluster}[engine].start(folder)
    except BaseException:
        services.stop(folder)
        raise
    settings = " ".join(f"{name}={value}" for name, value in env.items())
    print("It is up, with simulated machines. Try:")
    print(f"  {settings} .venv/bin/pmuvet lab {folder}/lab.toml -o out/{engine}")
