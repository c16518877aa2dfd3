"""`pmuvet bundle`."""

import os
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from pmuvet.base.errors import UsageError, printable, writing
from pmuvet.image.replace import replace_file
from pmuvet.report.folder.bundling import (
    HOW_TO_CONTRIBUTE,
    LISTING,
    current_records,
    describe_contents,
    holds_only,
    is_bundle,
)
from pmuvet.report.folder.files import refuse_to_overwrite
from pmuvet.report.folder.record_files import log_files, zipped
from pmuvet.report.words import machine
from pmuvet.run.judging import report_on_records

_SIMULATED = (
    "This run is simulated, so it says nothing about a real chip, and results/hardware does not take it."
)


def bundle(
    source: Annotated[Path, typer.Argument(metavar="DIR")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The zip file to write.")],
) -> None:
    """Pack a run, a lab's report or a log into one zip file to send on, with only pmuvet's records."""
    refuse_to_overwrite([output], [source], "bundle", "file")
    if os.path.lexists(output) and not is_bundle(output):
        raise UsageError(f"{output} exists and is not a bundle as pmuvet wrote it; choose another file")
    if not output.parent.is_dir():
        raise UsageError(f"there is no folder {output.parent}")
    logs = log_files(current_records(source))
    if not any(log.lines for log in logs.values()):
        raise UsageError(f"{source} holds no record of pmuvet's")
    if output.exists() and not holds_only(output, logs):
        raise UsageError(
            f"{output} is the bundle of another run, whose records would be lost; choose another file"
        )
    with writing(output), tempfile.TemporaryDirectory(prefix="pmuvet-") as scratch:
        folder = Path(scratch, "bundle")
        runs = report_on_records(logs, folder)
        names = sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())
        files = {name: (folder / name).read_bytes() for name in (*logs, *names)}
        is_simulated = all(machine.source(run.boot) == "simulated" for run in runs if run.boot.machine)
        notes = [_SIMULATED] if is_simulated and any(run.boot.machine for run in runs) else []
        lines = [*describe_contents(files, logs), "", *notes, *HOW_TO_CONTRIBUTE.splitlines()]
        files[LISTING] = "".join(f"{line}\n" for line in ("This bundle holds:", *lines)).encode()
        draft = Path(scratch, "bundle.zip")
        draft.write_bytes(zipped(files.items()))
        replace_file(draft, output)
    for line in f"{output} holds:", *lines:
        print(printable(line))
