"""A real labgrid coordinator and exporter on loopback, with simulated machines behind them."""

import json
import subprocess
import sys
from pathlib import Path

from fleets import services
from fleets.sticks import write_stick

PLACES = {"left": "skylake", "right": "zen4", "unplugged": "dead"}
_PROGRAMS = Path(sys.executable).parent


def client(env, *arguments, check=True):
    command = [_PROGRAMS / "labgrid-client", "-x", env["LG_COORDINATOR"], *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=check, timeout=120).stdout


def start(folder):
    """Gives the environment that reaches it."""
    coordinator, switch, *consoles = services.free_ports(2 + len(PLACES))
    env = {"LG_COORDINATOR": f"127.0.0.1:{coordinator}"}
    write_stick(folder)
    resources = {
        name: {
            "NetworkSerialPort": {"host": "127.0.0.1", "port": port, "protocol": "raw"},
            "NetworkPowerPort": {
                "model": "rest",
                "host": f"http://127.0.0.1:{switch}/{{index}}",
                "index": index,
            },
        }
        for index, (name, port) in enumerate(zip(PLACES, consoles, strict=True))
    }
    places = {
        name: {
            "tags": {"rack": "one", "state": "broken" if cpu == "dead" else "good"},
            "matches": [{"exporter": "*", "group": name, "cls": "*"}],
        }
        for name, cpu in PLACES.items()
    }
    # JSON is YAML too. The coordinator reads its places from its working folder.
    (folder / "exporter.yaml").write_text(json.dumps(resources, indent=1))
    (folder / "places.yaml").write_text(json.dumps(places, indent=1))
    machines = [f"{cpu}:{port}" for cpu, port in zip(PLACES.values(), consoles, strict=True)]
    bench = [sys.executable, "-m", "fleets.bench_of_machines", folder, switch, *machines]
    services.start(folder, "machines", bench, {"PYTHONPATH": str(Path(__file__).parents[1])})
    listen = ["env", "-C", folder, _PROGRAMS / "labgrid-coordinator", "-l", env["LG_COORDINATOR"]]
    services.start(folder, "coordinator", listen)
    services.until(lambda: "ready" in (folder / "coordinator.log").read_text(), "the coordinator's start")
    export = [
        _PROGRAMS / "labgrid-exporter",
        "-c",
        env["LG_COORDINATOR"],
        "-n",
        "bench",
        "--hostname=127.0.0.1",
    ]
    services.start(folder, "exporter", [*export, folder / "exporter.yaml"])
    services.until(
        lambda: client(env, "resources", check=False).count("Port") == 2 * len(PLACES), "the export"
    )
    (folder / "lab.toml").write_text(
        '[machines.rack]\nlabgrid = "rack=one state=good"\nonly = "exact-count"\n'
    )
    return env
