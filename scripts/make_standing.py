"""Works out each check's standing from the logs in results/, for the package and for the manual."""

import functools
import json
from collections.abc import Iterable
from pathlib import Path

from stored import RESULTS

from pmuvet.image.logs import find_streams
from pmuvet.judge.model import Run
from pmuvet.judge.pipeline import judge
from pmuvet.log.reader import read_log
from pmuvet.report.words.standing import Standing, gather


@functools.cache
def stored_runs(folder: Path) -> list[Run]:
    return [judge(boot, log.name) for log in find_streams(folder) for boot in read_log(log.chunks)]


def standing_text(results: Path = RESULTS) -> str:
    """With a line for each run, so that a new result is a small change."""
    folders = (log.parent for log in results.glob("*/*/serial.log.gz"))
    data = gather({folder.relative_to(results).as_posix(): stored_runs(folder) for folder in folders})
    real = ",\n".join(map(json.dumps, data["real"]))
    return f'{{"simulated": {json.dumps(data["simulated"])},\n"real": [\n{real}\n]}}\n'


def in_brief(standing: Standing | None) -> str:
    """For a table's cell: `real chips: holds on 2; hypervisors: holds on 6, violated on 2`."""
    if not standing or not standing.seen:
        return "simulator only" if standing else "no stored result"
    chips = _tally((each.verdict, each.chip) for each in standing.seen if each.chip)
    guests = _tally((each.verdict, each.result) for each in standing.seen if not each.chip)
    parts = {"real chips": chips, "hypervisors": guests}
    return "; ".join(f"{name}: {tally}" for name, tally in parts.items() if tally)


def _tally(verdicts: Iterable[tuple[str, str]]) -> str:
    names = [verdict for verdict, _ in sorted(set(verdicts))]
    return ", ".join(f"{name.replace('_', ' ')} on {names.count(name)}" for name in dict.fromkeys(names))
