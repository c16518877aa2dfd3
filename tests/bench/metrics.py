"""The figures of `metrics`, on the installed perf's table for Sapphire Rapids."""

import functools
import json
from pathlib import Path

from bench.counts import WIRE
from bench.figure import Figure
from bench.times import PMUVET, medians, seconds

from pmuvet.metrics.local_tables import installed_tables
from pmuvet.processors.catalogue import find_processor

STANDARD_LOG = Path(__file__).parents[2] / "results/simulated/graniterapids"


def metric_figures(folder):
    metrics = installed_tables([find_processor("sapphirerapids")])[0].metrics
    rows = [{"MetricName": each.name, "MetricExpr": each.formula} for each in metrics]
    (folder / "table.json").write_text(json.dumps(rows))
    # Only the figures matter here, and perf's table may have a wrong formula.
    (folder / "expect.toml").write_text('metrics = "violated"')
    command = *PMUVET, "metrics", f"--metric-table={folder}/table.json", f"--expect={folder}/expect.toml"
    both = (
        functools.partial(seconds, *PMUVET, "report", STANDARD_LOG, "-o", folder / "report"),
        functools.partial(seconds, *command, "--cpu=sapphirerapids", "-o", folder / "paper"),
    )
    yield Figure(f"{len(rows)} metrics on paper", "s", *medians(*both), 3)
    seconds(
        *command, "--sim=graniterapids", "--boot=bios", "--inject=all-events=1", "-o", folder / "measured"
    )
    yield Figure(
        "The same, measured", "bytes", WIRE, (folder / "measured/serial.log").stat().st_size, 120 * WIRE
    )
