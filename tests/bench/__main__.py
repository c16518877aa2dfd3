"""`make bench`: prints the table of docs/speed.md, and exits with 1 if a target is missed.

Arguments name the parts to run.
"""

import sys
import tempfile
from pathlib import Path

from bench import counts, metrics, programs, reports, surveys, times

PARTS = {
    part.__name__: part
    for part in (
        counts.intrusion,
        counts.serial_bytes,
        counts.under_linux,
        surveys.survey_bytes,
        programs.program_bytes,
        programs.program_times,
        metrics.metric_figures,
        times.boots,
        times.under_kvm,
        times.short_commands,
        times.loop,
        times.reports,
        reports.formulas,
        reports.large_surveys,
        reports.fleet,
    )
}

met = True
print("| Figure | Baseline | pmuvet | At most |\n|---|---|---|---|")
with tempfile.TemporaryDirectory() as folder:
    for name in sys.argv[1:] or PARTS:
        for figure in PARTS[name](Path(folder)):
            print(figure.row(), flush=True)
            met &= figure.is_met
sys.exit(not met)
